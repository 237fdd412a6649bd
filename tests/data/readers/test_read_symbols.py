import numpy as np
import pytest

from distributed_mt.errors import InputError

ROWS = ["ACG", "TTA", "C-G", "GAT"]
STATES = [["ACGT-".index(letter) for letter in row] for row in ROWS]


def table(delimiter=",", start=lambda at: []):
    return "".join(delimiter.join([*start(at), *row]) + "\n" for at, row in enumerate(ROWS))


@pytest.mark.parametrize(
    "options", [{}, {"visible": "categorical"}, {"alphabet": "ACGT-"}], ids=str
)
@pytest.mark.parametrize(
    ("content", "names"),
    [
        (table(), None),
        (table("\t").lower(), None),
        ("Reads of the first run\n" + table(" "), None),
        (table(";", lambda at: [f"sample {at}"]), None),
        (table(" ", lambda at: ["Real", f"HG{at}"]), None),
        ("s1,s2,s3\n" + table(), "s1 s2 s3"),
        ("Exported;2024\n\ns1;s2;s3\n" + table(";"), "s1 s2 s3"),
        ("x,y,z\n" + table(), "x y z"),
        ("0,1,2\n" + table(), "0 1 2"),
        (",0,1,2\n" + table(",", lambda at: [str(at)]), "0 1 2"),
        ("id,s1,s2,s3\n" + table(",", lambda at: [f"r{at}"]), "s1 s2 s3"),
        ('"s1" "s2" "s3"\n' + table(" ", lambda at: [f'"r{at}"']), "s1 s2 s3"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_spellings_of_a_table_of_symbols_agree(read, content, names, options):
    data = read(content, **options)
    assert (data.alphabet, np.asarray(data).tolist()) == (tuple("ACGT-"), STATES)
    assert data.columns == (names and tuple(names.split()))


def test_words_are_sorted_and_a_late_one_counts(read):
    data = read("a,b\n" + "low,none\nnone,low\n" * 80 + "high,low\n")
    assert data.alphabet == ("high", "low", "none")
    assert np.asarray(data)[-2:].tolist() == [[2, 1], [0, 1]]


def test_truths_among_words_are_states_on_request(read):
    content = "a,b\n" + "yes,no\nno,maybe\nyes,no\nno,yes\n"
    with pytest.raises(InputError, match="visible='categorical'"):
        read(content)
    assert read(content, visible="categorical").alphabet == ("maybe", "no", "yes")


def test_numbers_beside_words_stay_the_units(read):
    assert read("A,C,1\nA,G,0\nC,G,1\n").shape == (3, 1)
    data = read("ann,EU,0,2\nbob,EU,1,0\n", visible="categorical")
    assert np.asarray(data).tolist() == [[0, 2], [1, 0]]


def test_symbols_take_gaps_and_weights(read):
    data = read("s1,w,s2\nA,2.5,?\n,0,C\nG,1,\n", missing="keep", weight_column="w")
    assert np.asarray(data).tolist() == [[0, -1], [-1, 1], [2, -1]]
    assert (data.weights.tolist(), data.columns) == ([2.5, 0, 1], ("s1", "s2"))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (table() + "A,,C\n", {}, "line 5, column 1 .*missing='drop'"),
        (table() * 2 + "A,C\n", {}, "line 9: expected 3 cells but found 2"),
        (table() * 30 + "A,7,C\n", {}, "line 121, column 1 .*number among symbols"),
        (table(), {"alphabet": "ACGT"}, "line 3, column 1 .*'-' is not in the alphabet"),
        ("A,B,C\n" + table(), {}, "line 1: .*header=True.*header=False"),
        ("id,a,b,c\n" + table(",", lambda at: [str(at)]), {}, "drop_columns='id'"),
        ("a,b\n" + "low,high\nhigh,low\n" * 3 + "LOW,high\n", {}, "both 'LOW' and 'low'"),
        ("s1,ACGTACGT\ns2,ACGTACGA\ns3,ACGTACGA\n", {}, "FASTA"),
        ("Dear reader\nthis is\njust prose\n", {}, "no rows of numbers"),
        ("0,1,2\n2,1,0\n", {"visible": "categorical"}, "header=False"),
        (table(), {"visible": "binary"}, "no rows of numbers"),
    ],
    ids=lambda value: repr(value)[-24:],
)
def test_doubtful_symbols_are_refused_with_the_place(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)
