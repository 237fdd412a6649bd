import sys

import numpy as np
import pytest

from distributed_mt.errors import InputError

ROWS = ["MKVLAAGIVWHE", "MRVL-AGIVWHD"]
NEXUS = """#NEXUS
begin data;
  dimensions ntax=2 nchar=12;
  format datatype=protein gap=- matchchar=. interleave;
  matrix
    one MKVLAA [a comment]
    two .R..-.

    one GIVWHE
    two .....D
  ;
end;
"""
STOCKHOLM = """# STOCKHOLM 1.0
#=GS one DE A protein
one         MKVL...AA
two         MRVLgd.-A
#=GR two SS CCCC...HH
#=GC RF     xxxx...xx

one         GIVWHE
two         GIVWHD
#=GR two SS HHHHHH
#=GC RF     xxxxxx
//
"""
FORMS = {
    "Stockholm with insertions": STOCKHOLM,
    "Stockholm from jackhmmer": STOCKHOLM.replace("L...", "L---").replace("gd.", "gd-"),
    "Stockholm with insertions that only RF marks": STOCKHOLM.replace("L...", "L---").replace(
        "gd.", "GD-"
    ),
    "Stockholm from Pfam": STOCKHOLM.replace(
        "1.0\n", "1.0\n#=GF CC\n#=GF RA   Müller A;\n# a comment\n"
    ).replace("two         ", "two\t")
    + "\n# the end\n",
    "Stockholm seed": "# STOCKHOLM 1.0\none MKVLAAGIVWHE\ntwo MRVL.AGIVWHD\n//\n",
    "Clustal": "CLUSTAL W (1.83)\n\none  MKVLAA 6\ntwo  MRVL-A 5\n     *:** *\n\n"
    "one  GIVWHE 12\ntwo  GIVWHD 11\n",
    "T-Coffee": "CLUSTAL FORMAT for T-COFFEE\n\none  MKVLAAGIVWHE\ntwo  MRVL-AGIVWHD\n",
    "MUSCLE": "MUSCLE (3.8) multiple sequence alignment\n\none  MKVLAAGIVWHE\ntwo  MRVL-AGIVWHD\n",
    "PHYLIP": " 2 12\none       MKVLAAGIVW HE\ntwo       MRVL-AGIVW HD\n",
    "PHYLIP interleaved": "2 12 I\none MKVLAA\ntwo MRVL-A\n\nGIVWHE\nGIVWHD\n",
    "PHYLIP sequential": "2 12\none       MKVLAA\nGIVWHE\ntwo       MRVL-A\nGIVWHD\n",
    "PHYLIP from PAML": "  2  12\n\none\nMKV LAA GIV WHE\ntwo\nMRV L-A\nGIV WHD\n",
    "NEXUS": NEXUS,
    "PIR": ">P1;one\nthe first\nMKVLAAGIVWHE*\n>P1;two\nthe other\nMRVL-AGIVWHD*\n",
    "MSF": "PileUp\n\n MSF: 12 Type: P Check: 0 ..\n\n Name: one Len: 12 Check: 0 Weight: 1\n"
    " Name: two Len: 12 Check: 0 Weight: 1\n\n//\n\none MKVLAAGIVW HE\ntwo MRVL.AGIVW HD\n",
    "A3M": "#A3M#\n>sa_pred\nAABB\n>sa_conf\n9876\n>one\nMKVLAAGIVWHE\n>two\nMRVLgd-AGIVWHD\n",
}


def letters(data):
    return ["".join(row) for row in np.array(data.alphabet)[np.asarray(data)]]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("mark", "ending"), [("", "\n"), ("\ufeff", "\r\n")], ids=repr)
def test_every_format_gives_the_same_alignment(read, form, mark, ending):
    data = read(mark + FORMS[form].replace("\n", ending))
    assert (letters(data), data.names) == (ROWS, ("one", "two"))
    assert data.focus.numbers == tuple(range(1, 13))


@pytest.mark.parametrize("start", ["", "sequence\n", "# a family\n"])
def test_a_sequence_on_each_line_is_an_alignment_but_a_word_is_not(read, start):
    assert letters(read(start + "\n".join(ROWS))) == ROWS
    assert read("HIGH\nNONE\n" * 3).alphabet == ("HIGH", "NONE")


@pytest.mark.parametrize(
    "form",
    [
        "0102\n2?10\n",
        "#NEXUS\nbegin data;\ndimensions ntax=2 nchar=4;\n"
        'format datatype=standard symbols="012" missing=?;\nmatrix\na 0102\nb 2?10\n;\nend;\n',
    ],
    ids=["lines", "NEXUS"],
)
def test_characters_may_be_digits_of_a_given_alphabet(read, form):
    data = read(form, alphabet="012", missing="keep")
    assert np.asarray(data).tolist() == [[0, 1, 0, 2], [2, -1, 1, 0]]


def test_msf_needs_no_banner(read):
    assert letters(read(FORMS["MSF"].removeprefix("PileUp"))) == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (STOCKHOLM[:-3], "ends in //"),
        (STOCKHOLM * 2, "2 whole alignments"),
        (FORMS["PHYLIP"].replace("12", "13"), "13 sites"),
        (FORMS["Clustal"].replace("GIVWHD 11", "GIV"), "damaged"),
        (FORMS["MSF"].replace(" HD", ""), "damaged"),
        (NEXUS[:-30], "no whole matrix"),
        ("CLUSTAL format alignment by MAFFT FFT-NS-2 (v7.505)\n\n", "no sequences"),
    ],
    ids=range(7),
)
def test_an_incomplete_or_double_alignment_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_the_extra_is_named(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "Bio.AlignIO", None)
    with pytest.raises(InputError, match=r"distributed-mt\[alignments\]"):
        read(FORMS["PHYLIP"])
