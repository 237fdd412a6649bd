import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse

from distributed_mt.data.readers import read_data
from distributed_mt.errors import InputError

from .array_files import ipc, mat, parquet, saved

BITS = np.random.default_rng(0).integers(0, 2, (5, 3)).astype(float)
SPARSE = scipy.sparse.csc_array(BITS)
TABLE = pa.table({"id": list("abcde"), "state": BITS.tolist()})

# Each file, and whether checksums cover its values.
FILES = {
    "npz": (saved(np.savez_compressed, x=BITS), True),
    "sparse npz": (saved(scipy.sparse.save_npz, SPARSE), True),
    "mat 4": (mat("4", x=BITS), False),
    "mat 5": (mat("5", x=BITS), False),
    "sparse mat 5": (mat("5", x=SPARSE), False),
    "mat 7": (mat("7", x=BITS), True),
    "sparse mat 7": (mat("7", x=SPARSE), True),
    "parquet": (parquet(TABLE), False),
    "arrow file": (ipc(TABLE, compression="zstd"), False),
    "arrow stream": (ipc(TABLE, pa.ipc.new_stream), False),
}


@pytest.mark.parametrize("form", FILES)
def test_cut_files_are_refused_and_changed_ones_never_crash(tmp_path, form):
    content, has_checksums = FILES[form]

    def outcome(content):
        (tmp_path / "file").write_bytes(content)
        try:
            return np.asarray(read_data(tmp_path / "file")).tolist()
        except InputError:
            return "refused"

    assert outcome(content) == BITS.tolist()
    for at in np.random.default_rng(0).permutation(len(content))[: 25 if "mat" in form else 120]:
        assert outcome(content[:at]) == "refused"
        changed = outcome(content[:at] + bytes([content[at] ^ 0xFF]) + content[at + 1 :])
        assert not has_checksums or changed in ("refused", BITS.tolist())


def test_a_parquet_footer_that_claims_more_rows_is_refused_before_any_are_read(tmp_path):
    content = parquet(pa.table({"a": [9] * 21}))  # reading a 9 would raise another error
    (tmp_path / "file").write_bytes(content.replace(b"\x16\x2a\x19\x1c", b"\x16\x7e\x19\x1c"))
    with pytest.raises(InputError, match="claims 63 rows but holds 21"):
        read_data(tmp_path / "file")
