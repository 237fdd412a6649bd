import gzip

import numpy as np
import pytest

from distributed_mt.data import CHUNK_VALUES, Data
from distributed_mt.data.readers import read_data
from distributed_mt.errors import InputError

VALUES = np.float32([[0, 0.5, 1], [1, 0.25, 0]])
NAMES = ("a", "b", "c")


@pytest.mark.parametrize(
    "content",
    [
        "0,0.5,1\n1,0.25,0",
        "0\t0.5\t1\n1\t0.25\t0\n",
        "0;0,5;1\n1;0,25;0\n",
        "0|0.5|1\n1|0.25|0\n",
        "  0   .5  1 \n  1 25e-2  0\n",
        "0 0,5 1\n1 0,25 0\n",
        "0 , 0.5 , 1\n1 , 0.25 , 0\n",
        '"0","0,5","1"\n"1","0,25","0"\n',
        "\ufeff0,0.5,1\r\n1,0.25,0\r\n",
        "0,0.5,1\r1,0.25,0\r",
        "\n0,0.5,1\n,,\n \n1,0.25,0\n\n",
        "0,0.5,1,\n1,0.25,0,\n",
        "false,0.5,TRUE\nTrue,0.25,no\n",
        "Results for 2024\n0,0.5,1\n1,0.25,0\n",
        gzip.compress(b"0,0.5,1\n1,0.25,0\n", mtime=0),
    ],
)
def test_spellings_of_a_headerless_table_agree(read, content):
    data = read(content)
    np.testing.assert_array_equal(np.asarray(data), VALUES)
    assert data.columns is None


@pytest.mark.parametrize(
    "content",
    [
        "a,b,c\n0,0.5,1\n1,0.25,0\n",
        "a, b, c\n0, 0.5, 1\n1, 0.25, 0\n",
        "Survey;;\nExported;2024\n\na;b;c\n0;0,5;1\n1;0,25;0\n",
        "# a b c\n0 0.5 1\n1 0.25 0\n",
        "# a,b,c\n0,0.5,1\n1,0.25,0\n",
        ",a,b,c\n0,0,0.5,1\n1,1,0.25,0\n",
        ",a,b,c\n,0,0.5,1\n,1,0.25,0\n",
        '"a" "b" "c"\n"first one" 0 0.5 1\n"second" 1 0.25 0\n',
        "id\ta\tb\tc\nsample 1\t0\t0.5\t1\nsample 2\t1\t0.25\t0\n",
        'a,b,c,note\n0,0.5,1,"two,\nlines"\n1,0.25,0,\n',
        "day,a,b,c\n2024-01-30,0,0.5,1\n2024-01-31,1,0.25,0\n",
    ],
)
def test_spellings_of_a_table_with_names_agree(read, content):
    data = read(content)
    np.testing.assert_array_equal(np.asarray(data), VALUES)
    assert data.columns == NAMES


@pytest.mark.parametrize(
    ("content", "shape"), [("1", (1, 1)), ("x\n0\n1", (2, 1)), ("0,1", (1, 2))]
)
def test_the_smallest_tables_are_read(read, content, shape):
    assert read(content).shape == shape


def test_whatever_is_set_aside_gets_a_notice(read, caplog):
    read("Survey\n,who,a,b\n0,Ann,0,1\n1,Bob,1,1\n")
    assert [message.split("set aside as ")[1] for message in caplog.messages] == [
        "a title: line 1",
        "a saved row index: column 0 (counting from 0)",
        "text: column 'who'",
    ]


def test_numbered_columns_are_a_header_where_they_cannot_be_values(read):
    assert read(",0,1,2\n0,0,0.5,1\n1,1,0.25,0\n").columns == ("0", "1", "2")


def test_numbered_columns_that_could_be_values_need_the_header_option(read):
    content = "0,1,2\n9,0,255\n"
    with pytest.raises(InputError, match=r"header=True.*header=False"):
        read(content, max_value=255)
    assert len(read(content, max_value=255, header=True)) == 1
    assert len(read(content, max_value=255, header=False)) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n0,1\n\n,1\n", "line 4, column 'a': the value is missing"),
        ("0,1\n1,\n0,0\n", "line 2, column 1 .*missing"),
        ("NA,NA\n0,1\n", "line 1, column 0 .*missing"),
        ("a,b\nNA,1\nNA,0\n", "line 2, column 'a'.*drop_columns='a'"),
        ("a,b\n50%,1\n20%,0\n", "line 2, column 'a': '50%' is not a number"),
        ("O,1,1\n0,1,0\n1,1,0\n", "line 1, column 0 .*'O' is not a number.*header=True"),
        ("0,1\n0,1,1\n1,1\n", "line 2: expected 2 cells but found 3"),
        ("0,1\n0,1,1\n1,1,0\n", "line 1: expected 3 cells but found 2"),
        ("0 1\t1\n1 0\t0\n", "line 1, column 0 .*'0 1' is not a number"),
        ("a,b\n0,1,1\n", "line 1: there are 2 names for 3 columns"),
        ("a,b,1\n0,1,1\n0,0,1\n", "line 1: this mixes words and numbers"),
        ("a,b\n0,1\na,b\n1,1\n", "line 3, column 'a': 'a' is not a number"),
        ('x,0,1\n"y,1,1\nz,0,0\n', "line 2: a quotation mark"),
        ("0,255\n128,3\n", r"line 1, column 1 .*255 is outside \[0, 1\].*max_value=255"),
        ("a,b,digit\n0,1,0\n1,1,7\n", "line 3, column 'digit'.*label.*drop_columns='digit'"),
        ("1583,1611\n0,1\n", "line 1.*header=True"),
        ("0,-1\n", "line 1, column 1 .*spins"),
        ("a,b,Class\n0,1,1\n", "column 'Class' may be a label"),
        ("x,0,1\ny,1,0\nTotal,1,1\n", "line 3: 'Total' looks like a summary"),
        (",0,1\n" * 150 + "1,0,1\n", "line 151: column 0 .*rows above it has none"),
        ("a,b\n", "no rows of numbers"),
        ("\n\n", "no rows of numbers"),
        ("é,b\n0,1\n".encode("latin-1"), "encoding='cp1252'"),
        ("0,1\n".encode("utf-16"), "encoding='cp1252'"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_doubtful_text_is_refused_with_the_place_and_the_fix(read, content, message):
    with pytest.raises(InputError, match=message) as refusal:
        read(content)
    assert "\n" not in str(refusal.value)


def test_a_comma_that_may_mark_thousands_is_refused(read):
    assert np.asarray(read("1,000;0\n"))[0, 0] == 1
    with pytest.raises(InputError, match="decimals or thousands"):
        read("1,000;0\n", max_value=1000)


@pytest.mark.parametrize("key", ["label", ["label"], 0, "0", -3, np.array([0])])
def test_columns_are_dropped_by_name_or_position(read, key):
    data = read("label,a,b\n7,0,255\n,51,0\n", drop_columns=key, max_value=255)
    assert data.columns == ("a", "b")
    np.testing.assert_array_equal(np.asarray(data), np.float32([[0, 1], [0.2, 0]]))


@pytest.mark.parametrize("nothing", ["", []])
def test_dropping_nothing_keeps_a_label(read, nothing):
    assert read("a,label\n0,1\n", drop_columns=nothing).columns == ("a", "label")


def test_a_column_beside_a_square_image_may_be_a_label(read):
    content = "7" + ",200" * 64
    with pytest.raises(InputError, match=r"8 × 8 image.*drop_columns=0 or drop_columns=64"):
        read(content, max_value=255)
    assert read(content, max_value=255, drop_columns=0, image_shape=(8, 8)).image_shape == (8, 8)


def test_values_and_line_numbers_hold_across_blocks(read):
    levels = np.random.default_rng(0).integers(0, 256, (CHUNK_VALUES // 20, 50))
    content = "".join(",".join(map(str, row)) + "\n" for row in levels.tolist())
    assert read(content, max_value=255).fingerprint() == Data.from_array(levels / 255).fingerprint()
    with pytest.raises(InputError, match=f"line {len(levels) + 2}, column 49 "):
        read(content + "\n" + "0," * 49 + "256\n", max_value=255)


def test_density_benchmarks_are_read_as_they_are(shared_data):
    path = shared_data / "density" / "nltcs.test.data"
    np.testing.assert_array_equal(np.asarray(read_data(path)), np.loadtxt(path, delimiter=","))


def test_genomes_are_read_without_their_identifiers(shared_data):
    data = read_data(shared_data / "genomes" / "805_SNP_1000G_real.hapt.gz")
    assert (data.shape, data.is_binary) == ((5008, 805), True)
