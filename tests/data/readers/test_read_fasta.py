import gzip

import numpy as np
import pytest

from distributed_mt.data import CHUNK_VALUES
from distributed_mt.data.readers import as_data, read_data
from distributed_mt.errors import InputError


def letters(data):
    return ["".join(row) for row in np.array([*data.alphabet, "?"])[np.asarray(data)]]


@pytest.mark.parametrize(
    "content",
    [
        ">a\nMK-LE\n>b\nWWPL-\n",
        ">a one, two\nMK\n-LE\n\n>b\nWWP L-",
        "\ufeff\r\n; comment\r\n>a\r\nmk-le\r\n>b\r\nwwpl-\r\n",
        ">a\rMK.LE*\r>b\rWWPL.\r",
        ">a\nMK-LE\n>b\nwwpl.\n",
        b">caf\xe9\nMK-LE\n>b\nWWPL-\n",
        gzip.compress(b">a\nMK-LE\n>b\nWWPL-\n", mtime=0),
        ">a\nMK-..LE\n>b\nWWPgaL-\n",
        ">ss_pred\nCCHHE\n>ss_conf\n98765\n>a\nMkK-LE\n>b\nWWPgaL-\n",
    ],
    ids=lambda content: repr(content[:20]),
)
def test_spellings_of_an_alignment_agree(read, content):
    data = read(content)
    assert (letters(data), len(data.alphabet)) == (["MK-LE", "WWPL-"], 21)


def test_lower_case_among_upper_gets_a_notice_of_what_it_was_taken_for(read, caplog):
    assert letters(read(">a\nACgt\n>b\nACGT\n")) == ["ACGT", "ACGT"]
    assert letters(read(">a\nACgt\n>b\nAC\n")) == ["AC", "AC"]
    assert "read as upper case" in caplog.messages[0]
    assert "set aside as insertions" in caplog.messages[1]


@pytest.mark.parametrize(
    ("sequence", "alphabet"),
    [("AAAA", "ACGT-"), ("ACGTNRACGT", "ACGT-"), ("ACGU", "ACGU-"), ("GATTACAL", "ACDEF")],
)
def test_the_alphabet_is_a_standard_one(sequence, alphabet):
    assert "".join(as_data([sequence]).alphabet[:5]) == alphabet


def test_unknown_residues_become_gaps_or_missing(read, caplog):
    content = ">a\nMXKB\n>b\nMLKE\n"
    assert letters(read(content)) == ["M-K-", "MLKE"]
    assert "2 unknown residues (B, X)" in caplog.text
    assert letters(read(content, missing="keep")) == ["M?K?", "MLKE"]
    assert letters(read(content, missing="drop")) == ["MLKE"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (">a\nMKLE\n\n>b x\nMKL\n", {}, r"line 4 \(record 'b'\): .*3 sites.*4.*not aligned"),
        (">a\nMKLE\n>b\nMKaLE\n>c\nMaKL\n", {}, "record 'c'.*3 sites"),
        (">a\nMKLE\n>b\n", {}, "record 'b'.*0 sites"),
        (">a\nMKLE\n>b\nMK3E\n", {}, "line 3 .*column 2 .*'3' is not in the alphabet"),
        (">a\nACG-\n", {"alphabet": "ACGT"}, "column 3 .*'-'.*missing='keep'"),
        (">a\nMKLE\n", {"alphabet": "ACGT-"}, "over a quarter"),
        (">a\nMKLE\n", {"alphabet": ["up", "down"]}, "single ASCII"),
        (">a\nMKLE\n", {"visible": "spin"}, "holds symbols"),
        (">a\n>b\n", {}, "no sequences"),
    ],
)
def test_what_is_not_an_alignment_is_refused(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


def test_long_alignments_and_lists_of_strings_agree(read):
    states = np.random.default_rng(0).integers(0, 5, (CHUNK_VALUES // 100, 250))
    rows = ["".join(row) for row in np.array(list("ACGT-"))[states]]
    data = read("".join(f">r\n{row[:60]}\n{row[60:]}\n" for row in rows))
    np.testing.assert_array_equal(np.asarray(data), states)
    assert as_data(rows).fingerprint() == data.fingerprint()


def test_the_ww_alignment_is_read_as_it_is(shared_data):
    path = shared_data / "proteins" / "WW_domain_MSA.fasta"
    assert letters(read_data(path)) == path.read_text().split()[1::2]
