import datetime
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distributed_mt.data.readers import read_data
from distributed_mt.errors import InputError


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table.pq"


@pytest.fixture
def read(path):
    def read(columns, metadata=None, **options):
        pq.write_table(pa.table(columns, metadata=metadata), path, row_group_size=700)
        return read_data(path, **options)

    return read


def test_each_column_is_a_named_unit_whatever_its_type(read):
    categories = pa.array(["TRUE", "false"]).dictionary_encode()
    data = read({"a": [True, False], "b": [0, 1], "c": [0.5, 0.25], "d": categories})
    assert data.columns == ("a", "b", "c", "d")
    assert np.asarray(data).tolist() == [[1, 0, 0.5, 1], [0, 1, 0.25, 0]]


@pytest.mark.parametrize(
    "kind", [pa.list_(pa.uint8()), pa.large_list(pa.float32()), pa.list_(pa.int64(), 5)], ids=str
)
def test_one_column_of_lists_holds_whole_rows(read, kind):
    values = np.random.default_rng(0).integers(0, 2, (2500, 5))
    data = read({"state": pa.array(values.tolist(), kind)})
    np.testing.assert_array_equal(np.asarray(data), values)
    assert data.columns is None


def test_an_index_text_and_dates_are_set_aside_with_notices(read, caplog):
    days = [datetime.date(2024, 1, day) for day in (1, 2)]
    columns = {"who": ["Ann", "Bob"], "when": days, "a": [0, 1], "__index_level_0__": [1, 0]}
    data = read(columns, {"pandas": json.dumps({"index_columns": ["__index_level_0__"]})})
    assert data.columns == ("a",)
    assert len(caplog.messages) == 3
    assert "row index: column '__index_level_0__'" in caplog.text


def test_a_label_beside_lists_must_be_dropped(read):
    columns = {"pixels": [[0, 255], [255, 255]], "digit": [3, 4]}
    with pytest.raises(InputError, match="drop_columns='digit'"):
        read(columns, max_value=255)
    data = read(columns, max_value=255, drop_columns="digit")
    assert np.asarray(data).tolist() == [[0, 1], [1, 1]]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"a": [True] * 2000 + [None]}, "row 2000 .*column 'a': the value is missing"),
        ({"a": ["0", "one"]}, "row 1 .*column 'a': 'one' is not a number"),
        ({"a": [0, 1], "b": [1, 9]}, "row 1 .*column 'b': 9 is outside"),
        ({"a": [0, 1], "label": [1, 0]}, "may be a label"),
        ({"a": [[0, 1], [1]]}, "row 1 .*expected 2 values but found 1"),
        ({"a": [[0, 1], None]}, "row 1 .*expected 2 values but found 0"),
        ({"a": [[0, 1], [1, None]]}, "row 1 .*column 1 .*missing"),
        ({"a": [{"bytes": b"png"}]}, "column 'a' holds struct"),
        ({"a": ["Ann", "Bob"]}, "no column of numbers"),
        ({"a": pa.array([], pa.int8())}, "no values"),
    ],
)
def test_doubtful_tables_are_refused_with_the_place(read, columns, message):
    with pytest.raises(InputError, match=message):
        read(columns)


def test_a_truncated_file_is_refused(read, path):
    read({"a": [0, 1]})
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="truncated or damaged"):
        read_data(path)


def test_a_key_that_the_parts_also_hold_is_no_unit(tmp_path, caplog):
    frame = pytest.importorskip("polars").DataFrame({"fold": [0, 1], "a": [1, 0], "b": [1, 1]})
    frame.write_parquet(tmp_path / "parts", partition_by="fold")
    assert read_data(tmp_path / "parts", drop_columns="").columns == ("fold", "a", "b")
    assert not caplog.text
    assert read_data(tmp_path / "parts").columns == ("a", "b")
    assert "set aside as keys in folder names: 'fold'" in caplog.text
    assert read_data(tmp_path / "parts", drop_columns="fold").columns == ("a", "b")
    assert read_data(tmp_path / "parts", weight_column="fold").weights.tolist() == [0, 1]
