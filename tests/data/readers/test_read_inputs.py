"""One small file of each kind that users hold, against three that give the right values."""

from pathlib import Path

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.errors import InputError

FOLDER = Path(__file__).parents[2] / "fixtures" / "inputs"
GENOTYPES = np.loadtxt(FOLDER / "right_genotypes.txt")
BITS = np.loadtxt(FOLDER / "table.csv", delimiter=",", skiprows=1, usecols=range(1, 6))
FAMILY = [
    ["ACDEFGHIKLMNPQRSTVWY-".index(letter) for letter in row]
    for row in (FOLDER / "family.fasta").read_text().split()[1::2]
]
STATES = {"visible": "categorical"}


def read(name, **options):
    return dmt.read_data(FOLDER / name, **options)


def numbered(prefix, count, start=0):
    return tuple(f"{prefix}{at + start}" for at in range(count))


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("plink.raw", STATES, GENOTYPES),
        ("plink.raw", {}, GENOTYPES),
        ("plink.raw", {"max_value": 2}, GENOTYPES / 2),
        ("genotypes.bed", {}, GENOTYPES),
        ("vcftools.012", STATES | {"drop_columns": 0}, GENOTYPES),
        ("r_write_table_geno.txt", STATES, GENOTYPES),
        (
            "missing_as_9.lfmm",
            STATES | {"missing_values": [9], "missing": "drop"},
            np.delete(GENOTYPES, [2, 7], axis=0),
        ),
        ("table.mtx", STATES, BITS),
        ("colabfold.a3m", {}, FAMILY),
        ("nul_between.a3m", {}, FAMILY * 2),
        ("family.sto", {}, FAMILY),
        ("family_clustal.aln", {}, FAMILY),
        ("psicov.aln", {}, FAMILY),
        (
            "star_symbol.fasta",
            {"alphabet": "+-*"},
            [[0, 1, 2, 1, 0, 2], [2, 0, 1, 1, 0, 1], [1, 0, 2, 0, 1, 0]],
        ),
        ("excel_cp1252.csv", {"encoding": "cp1252"}, BITS),
        ("excel_unicode_text.txt", {"encoding": "utf-16"}, BITS),
        ("table.xlsx", {}, BITS),
        ("samples.h5", {}, BITS),
        ("table.csv.bz2", {}, BITS),
        ("table.csv.zst", {}, BITS),
        ("table.csv.zip", {}, BITS),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_gives_its_right_values(name, options, expected):
    np.testing.assert_array_equal(read(name, **options), expected)


@pytest.mark.parametrize(
    ("name", "columns", "names"),
    [
        ("plink.raw", ("rs1_A", "rs2_C", "rs3_G", "rs4_T", "rs5_A"), numbered("p", 12)),
        ("genotypes.bed", numbered("rs", 5, 1), numbered("p", 12)),
        ("r_write_table_geno.txt", numbered("V", 5, 1), numbered("", 12, 1)),
        ("table.csv.zip", tuple("abcde"), numbered("s", 12)),
        ("family_clustal.aln", None, numbered("s", 6)),
    ],
)
def test_a_file_gives_its_names(name, columns, names):
    data = read(name, **STATES)
    assert (data.columns, data.names) == (columns, names)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("plink.ped", {"max_value": 2}, "PLINK.*plink --file NAME --make-bed"),
        ("vcftools.012", STATES, "counts the rows; leave it out with drop_columns=0"),
        ("genotypes.geno", {}, "string of digits"),
        ("genotypes.geno", STATES, "string of digits"),
        ("gt_matrix.tsv", {}, r"phased .* 0\|1"),
        ("one_hot.npy", STATES, r"argmax\(axis=2\)"),
        ("star_symbol.fasta", {}, "alphabet="),
        ("excel_cp1252.csv", {}, "encoding="),
        ("excel_unicode_text.txt", {}, "encoding="),
        ("onehot.libsvm", {}, "libsvm"),
        ("ring.gset", {}, "edge list.*dmt.Ising"),
        ("tiny.qubo", {}, "edge list.*dmt.Ising"),
    ],
)
def test_a_refusal_names_what_the_file_is(name, options, message):
    with pytest.raises(InputError, match=message):
        read(name, **options)


def test_phased_calls_are_haplotypes():
    calls = np.loadtxt(FOLDER / "gt_matrix.tsv", str)
    expected = [[int(call[at]) for call in sample] for sample in calls.T for at in (0, 2)]
    data = read("phased.vcf")
    assert (np.asarray(data).tolist(), data.shape) == (expected, (8, 6))
    assert (data.columns, data.names[:3]) == (numbered("rs", 6), ("p1_1", "p1_2", "p2_1"))


def test_states_that_never_occur_get_a_notice(caplog):
    read("missing_as_9.lfmm", **STATES)
    assert "3 to 8 never occur; if 9 marks a missing value, give missing_values=9" in caplog.text


def test_blocks_of_msf_are_joined():
    data = read("family.msf")
    first = "".join(np.array(data.alphabet)[np.asarray(data)[0]])
    assert (data.shape, first) == ((6, 99), ("MKVLAAGIVWHE" * 9)[:99])


def test_held_out_sequences_follow_the_models_columns():
    model = dmt.train(
        FOLDER / "train.a2m", n_hidden=2, epochs=1, method="pcd", progress=False
    ).model
    assert np.asarray(read("heldout.a2m", focus=model.focus)).tolist() == FAMILY[2:4]
    scores = model.free_energy(FOLDER / "heldout.a2m")
    np.testing.assert_array_equal(scores, model.free_energy(FAMILY[2:4]))
