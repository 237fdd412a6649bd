import io
import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from distributed_mt.data.readers import as_data, read_data
from distributed_mt.errors import InputError

NAN = np.nan


@pytest.mark.parametrize("content", ["1,-1\n-1,-1\n", "+1.0 −1\n−1 -1e0\n"])
def test_signs_in_text_are_spins(read, content):
    assert np.asarray(read(content)).tolist() == [[1, -1], [-1, -1]]


def test_small_whole_numbers_need_a_word_from_the_user(read):
    with pytest.raises(InputError, match=r"line 1, column 1 .*max_value.*visible='categorical'"):
        read("0,2\n2,1\n")
    assert read("0,2\n2,1\n", visible="categorical").alphabet == ("0", "1", "2")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a,b,c\n1,,\n0,NA,\n?,1,0\n", [[1, NAN, NAN], [0, NAN, NAN], [NAN, 1, 0]]),
        ("1,,\n0,,\n1,1,0\n", [[1, NAN, NAN], [0, NAN, NAN], [1, 1, 0]]),
        (",1,,0,\n", [[NAN, 1, NAN, 0, NAN]]),
        ("NA,,\n1,1,0\n", [[NAN, NAN, NAN], [1, 1, 0]]),
        ("a,b\nNA,1\nNA,0\nNA,1\n", [[NAN, 1], [NAN, 0], [NAN, 1]]),
    ],
)
def test_gaps_keep_their_places(read, content, expected):
    assert_array_equal(np.asarray(read(content, missing="keep")), expected)


def test_gaps_are_filled_before_scaling_and_never_hide_a_typo(read):
    assert np.asarray(read("4,\n0,2\n", missing=1, max_value=4)).tolist() == [[1, 0.25], [0, 0.5]]
    with pytest.raises(InputError, match=r"line 3, column 1 .*'l' is not a number"):
        read("1,\n0,1\n0,l\n", missing="drop")


@pytest.mark.parametrize("key", ["n", 2, "-2"])
def test_a_column_of_weights_is_neither_scaled_nor_a_unit(read, key):
    content = "who,a,n,b\nann,255,300,0\nbob,0,,0\ncy,0,0,255\n"
    data = read(content, weight_column=key, max_value=255, missing="drop")
    assert (data.columns, data.weights.tolist()) == (("a", "b"), [300, 0])
    assert np.asarray(data).tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a,n\n0,1\n1,-2\n", {}, "line 3, column 'n': -2 is not a weight"),
        ("a,n\n0,1\n1,\n", {"missing": 0}, "line 3, column 'n': nan is not a weight"),
        ("a;n\n0;1,200\n", {}, "decimals or thousands"),
        ("a,b\n0,1\n", {}, "no column 'n' of weights"),
        ("a,n\n0,x\n", {}, "not one column of numbers"),
    ],
)
def test_unusable_weights_are_refused(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, weight_column="n", **options)


@pytest.mark.parametrize(
    "load",
    [
        lambda read: read(
            "0,3,1\n,1,2\n", alphabet="xy", missing=0, weight_column=1, drop_columns=2
        ),
        lambda read: as_data(read("0,1\n"), visible="spin"),
        lambda read: read("0,1\n", image_shape=np.array([1, 2])).with_weights([2]),
    ],
)
def test_the_origin_survives_json_and_reads_the_same_data(read, load):
    data = load(read)
    again = read_data(**json.loads(json.dumps(data._origin)))
    # A run records the kind of unit beside the origin.
    assert as_data(again, visible=data.visible).fingerprint() == data.fingerprint()


def test_tables_in_memory_take_options_and_a_label_gets_only_a_notice(caplog):
    frame = pd.DataFrame({"a": [0, 1], "label": [1, 1]})
    assert as_data(frame).columns == ("a", "label")
    assert "may be a label" in caplog.text
    assert read_data(frame, drop_columns="label")._origin is None
    assert np.asarray(read_data(np.array([[0, 4]]), max_value=4)).tolist() == [[0, 1]]


def test_nucleotides_get_the_same_states_in_every_format():
    rows = ["ACG", "TTA"]
    frame = pd.DataFrame(map(list, rows))
    assert as_data(frame).fingerprint() == as_data(rows).fingerprint()


@pytest.mark.parametrize("codes", [[9, -1, "miss"], ("9", "-1.0", "miss")], ids=str)
def test_codes_are_missing_among_the_units_alone(read, codes):
    content = "id,a,w,b\n9,9,9,1\n4,miss,1,-1\n5,0,2,1\n"
    options = {"drop_columns": "id", "weight_column": "w", "missing": "keep"}
    frame = pd.read_csv(io.StringIO(content))
    for load in (partial(read, content), partial(read_data, frame)):
        data = load(missing_values=codes, **options)
        assert_array_equal(data, [[NAN, 1], [NAN, NAN], [0, 1]])
        assert (data.names, data.weights.tolist()) == (("9", "4", "5"), [9, 1, 2])


@pytest.mark.parametrize("code", [0, "Z"])
def test_codes_are_missing_among_symbols_and_in_sequences(read, code):
    rows = ["ACG", f"T{code}A", f"{code}CT"]
    table = "".join(",".join(row) + "\n" for row in rows)
    for load in (
        partial(read, table),
        partial(read_data, pd.DataFrame(map(list, rows))),
        partial(read_data, rows),
    ):
        data = load(missing_values=code, missing="keep")
        assert np.asarray(data).tolist() == [[0, 1, 2], [3, -1, 0], [-1, 1, 3]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "cp1252"])
def test_every_kind_of_text_takes_an_encoding(read, encoding):
    mark = "\ufeff" * (encoding in ("utf-8", "utf-16-be"))
    for text in ("who,a\né,1\n", ">é\nACGT\n", "# STOCKHOLM 1.0\né ACGT\n//\n"):
        assert read((mark + text).encode(encoding), encoding=encoding).names == ("é",)


@pytest.mark.parametrize("option", [{"encoding": "klingon"}, {"missing_values": [None]}], ids=str)
def test_an_unknown_encoding_or_code_is_refused(read, option):
    with pytest.raises(InputError, match=f"{next(iter(option))}=.* is not"):
        read("0,1\n", **option)


@pytest.mark.parametrize(("n_rows", "at", "start"), [(4, 0, 0), (200, 0, 1), (12, 2, 50)])
def test_a_column_that_counts_the_rows_is_refused_unless_it_is_vouched_for(read, n_rows, at, start):
    table = np.insert(np.ones((n_rows, 3), int), at, np.arange(n_rows) + start, axis=1)
    content = "".join(" ".join(map(str, row)) + "\n" for row in table)
    for options in ({"visible": "categorical"}, {"visible": "gaussian"}, {"max_value": 255}):
        with pytest.raises(InputError, match=f"counts the rows; .*drop_columns={at}"):
            read(content, **options)
    assert_array_equal(read(content, visible="gaussian", drop_columns=""), table)


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ('"a" "b"\n"7" 0 1\n"3" 1 1\n"3.1" 1 0\n"2" 0 0\n', ("7", "3", "3.1", "2")),
        ('"1";"2"\n"1";0;1\n"2";1;1\n"3";1;0\n"4";0;0\n', tuple("1234")),
        ("a\tb\n0\t0\t1\n1\t1\t1\n2\t1\t0\n3\t0\t0\n", None),
    ],
    ids=["resampled in R", "numbered in R", "pandas"],
)
def test_a_header_that_is_one_name_short_has_row_names_below_it(read, content, names):
    data = read(content, visible="categorical")
    assert (np.asarray(data).tolist(), data.names) == ([[0, 1], [1, 1], [1, 0], [0, 0]], names)
    assert len(data.columns) == 2


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("#mega\n!Title x;\n#a\nACGT\n", "MEGA"),
        ("ms 2 1\n1 2 3\n\n//\nsegsites: 2\npositions: 0.1 0.2\n01\n11\n", "ms"),
        ("@relation x\n@attribute a {0,1}\n@data\n0\n1\n", "ARFF"),
        ("rs#\talleles\tchrom\ns1\tA/G\t1\n", "HapMap"),
        ("1 rs1 100 A G 0 1 0 0\n1 rs2 200 C T 1 1 0 0\n", "haps"),
        ("%%matrixmarket matrix coordinate\n2 3 1\n1 1 1\n", "Matrix Market"),
        ("3\t2\n1\t2\t1\n2\t3\t-1\n", "edge list"),
        ("3 3\n0 1 0\n1 1 0\n0 0 1\n", "expected 3 cells"),
    ],
)
def test_a_format_that_is_not_read_is_named(read, content, name):
    with pytest.raises(InputError, match=rf"\b{name}\b"):
        read(content, visible="categorical")
