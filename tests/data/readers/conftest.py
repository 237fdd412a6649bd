import pytest

from distributed_mt.data.readers import read_data


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes from a file whose name says nothing of its format."""

    def read(content, **options):
        path = tmp_path / "table.data"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_data(path, **options)

    return read
