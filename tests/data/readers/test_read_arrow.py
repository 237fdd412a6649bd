"""The path that Parquet, Arrow files and pyarrow tables share."""

import gzip
import json

import numpy as np
import pyarrow as pa
import pyarrow.dataset
import pytest

from distributed_mt.data.readers import read_data
from distributed_mt.errors import InputError

from .array_files import ipc, parquet

FORMS = {
    "parquet": lambda table: parquet(table, row_group_size=700),
    "feather": lambda table: ipc(table, compression="lz4"),
    "stream": lambda table: gzip.compress(ipc(table, pa.ipc.new_stream, rows=7)),
    "memory": None,
}


@pytest.fixture(params=FORMS)
def read(request, tmp_path):
    def read(columns, **options):
        table = pa.table(columns)
        if FORMS[request.param] is None:
            return read_data(table, **options)
        (tmp_path / "table").write_bytes(FORMS[request.param](table))
        return read_data(tmp_path / "table", **options)

    return read


def values(data):
    return np.asarray(data).tolist()


def test_columns_and_lists_give_the_same_rows_beside_identifiers(read, caplog):
    bits = np.random.default_rng(0).integers(0, 2, (2500, 3))
    ids = {"who": [f"row{n}" for n in range(len(bits))]}
    by_column = read(ids | dict(zip("abc", bits.T, strict=True)))
    assert (values(by_column), by_column.columns) == (bits.tolist(), ("a", "b", "c"))
    assert values(read(ids | {"state": bits.tolist()})) == bits.tolist()
    assert caplog.text.count("set aside as text: column 'who'") == 2


def test_the_alphabet_covers_a_symbol_first_seen_in_the_last_row(read):
    first = pa.array(["T", "C"] * 1500 + ["A"]).dictionary_encode()
    data = read({"id": [f"s{n}" for n in range(3001)], "a": first, "b": ["-"] * 3000 + ["G"]})
    assert (data.alphabet, data.columns) == (tuple("ACGT-"), ("a", "b"))
    assert values(data[[0, 1, 3000]]) == [[3, 4], [1, 4], [0, 2]]


def test_words_are_symbols_but_not_among_letters(read):
    words = read({"who": ["Ann", "Bo", "Cy"], "a": ["low", "high", "mid"], "b": ["low"] * 3})
    assert (words.alphabet, values(words)) == (("high", "low", "mid"), [[1, 1], [0, 1], [2, 1]])
    letters = read({"family": ["WW", "WW"], "a": ["A", "C"], "b": ["C", "C"]})
    assert (letters.alphabet, letters.columns) == (("A", "C"), ("a", "b"))


def test_a_given_alphabet_keeps_its_order_and_takes_numbers_as_positions(read):
    data = read({"id": ["s1", "s2"], "a": ["A", "T"], "b": [1, 2]}, alphabet="TGCA")
    assert (data.alphabet, values(data)) == (tuple("TGCA"), [[3, 1], [0, 2]])
    with pytest.raises(InputError, match=r"row 1 .*column 'b': 'N' is not in the alphabet"):
        read({"a": ["A", "T"], "b": ["A", "N"]}, alphabet="ACGT")


def test_categorical_numbers_and_truths_need_to_be_asked_for(read):
    data = read({"id": ["s1", "s2"], "a": [0, 2], "b": [1, 1]}, visible="categorical")
    assert (data.alphabet, values(data)) == (("0", "1", "2"), [[0, 1], [2, 1]])
    answers = {"a": ["yes", "maybe", "no"], "b": ["no", "no", "yes"]}
    assert read(answers, visible="categorical").alphabet == ("maybe", "no", "yes")
    with pytest.raises(InputError, match="drop_columns='age'"):
        read(answers | {"age": [30, 40, 50]}, visible="categorical")


def test_whole_sequences_in_cells_are_not_taken_for_symbols(read):
    with pytest.raises(InputError, match="column 'seq' seems to hold a whole sequence"):
        read({"id": ["s1", "s2", "s3"], "seq": ["ACGTACGT", "ACGTAC-T", "ACGTACGT"]})


def test_nulls_are_missing_values(read):
    symbols = {"a": ["A", None], "b": ["NA", "C"]}
    assert values(read(symbols, missing="keep")) == [[0, -1], [-1, 1]]
    with pytest.raises(InputError, match=r"row 0 .*column 'b'.*missing"):
        read(symbols)
    assert values(read({"a": [1, None, 0], "b": ["1", "0", ""]}, missing="drop")) == [[1, 1]]
    assert values(read({"a": [None, [1, None]]}, missing=0.5)) == [[0.5, 0.5], [1, 0.5]]


@pytest.mark.parametrize(
    "units", [{"a": ["A", "C"], "b": ["C", "C"]}, {"a": [["A", "C"], ["C"] * 2]}]
)
def test_weights_may_stand_beside_symbols_and_lists(read, units):
    data = read({"w": [2.5, 0], "id": ["s1", "s2"]} | units, weight_column="w")
    assert (values(data), data.weights.tolist()) == ([[0, 1], [1, 1]], [2.5, 0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"transpose": True}, "transpose=True does not apply"),
        ({"variable": "a"}, "no named arrays"),
    ],
)
def test_options_for_arrays_are_refused(read, options, message):
    with pytest.raises(InputError, match=message):
        read({"a": [0, 1]}, **options)


def test_record_batches_and_datasets_are_tables():
    table = pa.table({"a": ["A", "C"], "b": ["C", "G"]})
    for source in (table.to_batches()[0], pyarrow.dataset.dataset(table)):
        assert values(read_data(source)) == [[0, 1], [1, 2]]


def test_a_stream_cut_between_batches_is_refused(tmp_path):
    (tmp_path / "cut").write_bytes(ipc(pa.table({"a": [0, 1]}), pa.ipc.new_stream, rows=1)[:-8])
    with pytest.raises(InputError, match="no end marker"):
        read_data(tmp_path / "cut")


@pytest.fixture
def folder(tmp_path):
    def folder(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            is_raw = isinstance(content, bytes)
            (tmp_path / name).write_bytes(content if is_raw else parquet(pa.table(content)))
        return tmp_path

    return folder


def test_a_folders_parts_are_joined_in_natural_order_by_column_name(folder, caplog):
    index = {"pandas": json.dumps({"index_columns": ["i"]})}
    path = folder(
        {
            "year=9/part-10.parquet": {"b": [False], "a": [0.25]},
            "year=9/part-2.parquet": {"a": [0], "b": [1]},
            "year=9/part-3.parquet": {"a": pa.array([], pa.int8()), "b": pa.array([], pa.int8())},
            "year=10/000000_0": parquet(pa.table({"i": [7], "a": [1], "b": [1]}, metadata=index)),
            "year=9/.part-2.parquet.crc": b"crc",
            "_temporary/part-0.parquet": {"a": [1], "b": [1]},
            "_SUCCESS": b"",
            "_metadata": b"PAR1",
            "README.md": b"About",
        }
    )
    data = read_data(path)
    assert (values(data), data.columns) == ([[0, 1], [0.25, 0], [1, 1]], ("a", "b"))
    assert "not Parquet: 'README.md'" in caplog.messages[0]
    assert "folder names: 'year'" in caplog.messages[1]


def test_a_folders_alphabet_covers_every_part(folder):
    data = read_data(folder({"0.parquet": {"a": ["Z"]}, "1.parquet": {"a": ["A", "C"]}}))
    assert (data.alphabet, values(data)) == (("A", "C", "Z"), [[2], [0], [1]])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"1.parquet": {"a": ["A"], "b": ["C"]}}, r"1\.parquet has the column 'b'"),
        ({"1.parquet": {"a": [1]}}, "row 2 .*symbols but this is a number"),
        ({"1.parquet": b""}, r"1\.parquet is truncated"),
        ({"_delta_log/0.json": b"{}"}, "deleted rows"),
    ],
)
def test_doubtful_folders_are_refused(folder, files, message):
    with pytest.raises(InputError, match=message):
        read_data(folder({"0.parquet": {"a": ["A", "C"]}} | files))


def test_the_facts_about_our_own_draws_are_not_units(folder, caplog):
    header = {"distributed_mt": json.dumps({"format": "distributed_mt draws", "weighted": False})}
    table = pa.table({"draw": [0], "ladder": [1], "energy": [0.5], "v": [True]}, metadata=header)
    assert read_data(folder({"part-0.parquet": parquet(table)})).columns == ("v",)
    assert "column 'draw', column 'ladder', column 'energy'" in caplog.text


def test_weighted_draws_are_read_only_with_their_weights(request):
    run = request.path.parents[2] / "fixtures" / "version-1" / "sample"
    with pytest.raises(InputError, match=r"folder of a run; give .*draws"):
        read_data(run)
    with pytest.raises(InputError, match="weight_column='weight'"):
        read_data(run / "draws")
    data = read_data(run / "draws", weight_column="weight")
    stored = pyarrow.dataset.dataset(run / "draws").to_table()
    assert data.columns == ("a", "b", "c", "d")
    assert data.weights.tolist() == stored["weight"].to_pylist()
