import io

import numpy as np
import pandas as pd
import pytest
import scipy.io

from distributed_mt.data.readers import as_data, read_data
from distributed_mt.errors import InputError

NAN = np.nan


@pytest.fixture(params=["text", "frame"])
def read_either(request, read):
    if request.param == "text":
        return read
    return lambda content, **options: read_data(pd.read_csv(io.StringIO(content)), **options)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a,b\n1,0\n,\n\n0,1\n", [[1, 0], [NAN, NAN], [0, 1]]),
        ("Title,\n,\na,b\n,\n0,1\n,\n", [[NAN, NAN], [0, 1], [NAN, NAN]]),
        ("\t\n1\t0\n", [[NAN, NAN], [1, 0]]),
        ('a\n1\n""\n0\n', [[1], [NAN], [0]]),
        ("s1,s2\nA,C\n,\nG,T\n", [[0, 1], [-1, -1], [2, 3]]),
    ],
    ids=repr,
)
def test_a_row_of_empty_cells_is_kept_with_the_other_gaps(read, content, expected):
    np.testing.assert_array_equal(read(content, missing="keep"), expected)


@pytest.mark.parametrize(
    "content",
    [
        "name,a,b,c,d,e\nx1,1,,,,\nx2,0,,,,\nx3,0,1,,,\n",
        "name,a,b,c,d,e\n,1,0,0,0,1\n,0,0,1,1,\n",
    ],
)
def test_identifiers_are_found_among_gaps(read, content):
    assert read(content, missing="keep").columns == tuple("abcde")


@pytest.mark.parametrize("rows", [["0,1", "1,1", "1,0", "0,0"], ["A,C", "G,T", "A,T", "G,C"]])
def test_a_number_among_identifiers_is_one_of_them(read_either, rows):
    lines = map(",".join, zip(["1001", "HG02", "HG03", "HG04"], rows, strict=True))
    data = read_either("\n".join(["who,s1,s2", *lines]))
    assert (data.columns, len(data)) == (("s1", "s2"), 4)


@pytest.mark.parametrize("rows", [["0,1", "1,1", "1,0", "0,0"], ["A,C", "G,T", "A,T", "G,C"]])
@pytest.mark.parametrize("at", [0, 2])
def test_a_phrase_that_starts_with_a_number_is_one_of_the_identifiers(read_either, rows, at):
    names = ["Anna", "Ben", "Cleo"]
    names.insert(at, '"20 ℃, 7 µm"')
    data = read_either("\n".join(["who,s1,s2", *map(",".join, zip(names, rows, strict=True))]))
    assert (data.columns, len(data)) == (("s1", "s2"), 4)


@pytest.mark.parametrize(
    "cells",
    [
        ["0", "1 x", "1", "0"],
        ["1", "none yet", "lost", "lost", "0 or 1"],
        ["0.2 kg", "0.7 kg", "1 kg", "lost"],
        ["lost", "lost", "0 1"],
        ["lost", "lost", "50%"],
    ],
    ids=" / ".join,
)
def test_a_column_that_may_be_meant_as_numbers_is_not_set_aside_for_its_phrases(read_either, cells):
    with pytest.raises(InputError, match=r"column 'dose'.* is not a number"):
        read_either("\n".join(["s1,dose,s2", *(f"0,{cell},1" for cell in cells)]))


def test_unknown_residues_in_a_table_are_missing_only_on_request(read_either):
    content = "s1,s2,s3\nA,N,C\nG,T,R\n"
    data = read_either(content, alphabet="ACGT-", missing="keep")
    assert np.asarray(data).tolist() == [[0, -1, 1], [2, 3, -1]]
    converted = as_data(read_either(content), alphabet="ACGT-", missing="keep")
    assert converted.fingerprint() == data.fingerprint()
    with pytest.raises(InputError, match="'N' is not in the alphabet"):
        read_either(content, alphabet="ACGT-")
    with pytest.raises(InputError, match="'E' is not in the alphabet"):
        read_either(content.replace("R", "E"), alphabet="ACGT-", missing="keep")


@pytest.mark.parametrize("options", [{}, {"visible": "categorical"}, {"alphabet": "ACDEFK-"}])
@pytest.mark.parametrize(
    "content",
    [
        "name,sequence\ns1,ACDEF\ns2,ACD-F\n",
        "name,sequence,fitness\ns1,ACDEF,0.5\ns2,ACD-F,0.25\n",
    ],
)
def test_whole_sequences_in_cells_are_refused_as_such(read_either, content, options):
    with pytest.raises(InputError, match="FASTA, or in Python pass the column"):
        read_either(content, **options)


def test_barcodes_are_identifiers_and_sequences_can_be_dropped(read_either):
    assert read_either("cell,a,b\nACGTACGT,0,1\nTTGTACGA,1,1\n").columns == ("a", "b")
    content = "sequence,fitness\nACDEF,0.5\nACD-F,0.25\n"
    assert read_either(content, drop_columns="sequence").columns == ("fitness",)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("@r1\nACGT\n+\nIIII\n", "FASTQ"),
        ("1 rs1 0 500 A G\n1 rs2 0 900 C T\n".replace(" ", "\t"), ".bim; give the .bed"),
        ("f p1 0 0 1 -9\nf p2 0 0 2 -9\n", ".fam or .bim"),
        ("1 1 0 0 1 -9 0 0 A G\n2 2 0 0 2 -9 C C A A\n", "--make-bed"),
        ("site,p1,p2\nrs1,0/1,1/1\nrs2,./.,0/0\n", "unphased calls"),
        ("0|1\n1|1\n0/1\n", "line 3"),
        ("1 1:0.5 3:1\n", "libsvm"),
        (b"\x6c\x1b\x10", ".pgen"),
        (b"\x89PNG\r\n", "picture"),
        ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("0,1\n9,0\n", "missing_values=9"),
        ("0,1\n-1,0\n", "missing_values=-1"),
        ("0101\n0011\n1100\n", "string of digits"),
        ("a,b\n0,2\n2,1\n", "max_value=2,"),
        ("0," * 63 + "254\n", "max_value=255"),
    ],
    ids=lambda value: repr(value[:16]),
)
def test_a_refusal_says_what_the_file_is(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_reading_options_are_said_to_belong_to_read_data():
    frame = pd.DataFrame({"a": [0, 1], "who": [NAN, NAN]})
    with pytest.raises(InputError, match=r"drop_columns='who' .* go to dmt.read_data") as refusal:
        as_data(frame)
    assert "keep" not in str(refusal.value)
    with pytest.raises(InputError, match="missing='keep'"):
        read_data(frame)


@pytest.mark.parametrize("variable", [None, "s", "s.X", "X"])
def test_a_struct_is_not_offered_as_a_variable(tmp_path, variable):
    scipy.io.savemat(tmp_path / "s.mat", {"s": {"X": np.eye(3)}})
    with pytest.raises(InputError, match=r"no table.*structs are not read.*X = s.FIELD"):
        read_data(tmp_path / "s.mat", variable=variable)
