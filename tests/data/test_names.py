"""The names of rows, and an alignment's focus, from reading to writing."""

import numpy as np
import pandas as pd
import pytest

import distributed_mt as dmt
from distributed_mt.data.focus import Focus
from distributed_mt.errors import InputError

A2M = ">P1/24-30 a protein\nhpMKeLE\n>P2\n..MX.LD\n>P3\n.aW-gLE\n"
FOCUS = Focus("P1/24-30 a protein", "hpMKeLE", (2, 3, 5, 6))


@pytest.fixture
def file(tmp_path):
    def file(text):
        (tmp_path / "file").write_text(text)
        return tmp_path / "file"

    return file


@pytest.mark.parametrize(
    ("text", "options", "names"),
    [
        ("who,a,b\nAnn,0,1\nBo,1,1\n", {}, ("Ann", "Bo")),
        ("who,a,b\nAnn,0,1\nBo,1,1\n", {"drop_columns": "who"}, ("Ann", "Bo")),
        ("id,a,b\n17,0,1\n4,1,1\n", {"drop_columns": "id"}, ("17", "4")),
        ("Real HG1 0 1\nReal HG2 1 1\n", {}, ("HG1", "HG2")),
        ('"a" "b"\n"3" 0 1\n"8" 1 1\n', {}, ("3", "8")),
        ("s1\ts2\n1\tA\tC\n2\tG\tT\n", {}, ("1", "2")),
        ("who,a,b\nAnn,0,1\nCy,,1\nBo,1,1\n", {"missing": "drop"}, ("Ann", "Bo")),
        (",a,b\n0,0,1\n1,1,1\n", {}, None),
        ("digit,a,b\n7,0,1\n4,1,1\n", {"drop_columns": "digit"}, None),
        ("group,a,b\nEU,0,1\nEU,1,1\n", {}, None),
    ],
)
def test_a_column_that_evidently_names_the_rows_does(file, text, options, names):
    data = dmt.read_data(file(text), **options)
    assert (data.names, data.shape) == (names, (2, 2))


def test_a_text_index_names_the_rows_in_memory_and_saved(tmp_path):
    frame = pd.DataFrame({"a": [0, 1], "b": [1, 1]}, index=["x", "y"])
    frame.to_parquet(tmp_path / "frame")
    sequences = pd.Series(["ACGT", "AC-T"], frame.index)
    for source in (frame, frame.reset_index(), tmp_path / "frame", sequences):
        assert dmt.read_data(source).names == ("x", "y")


def test_titles_and_the_focus_follow_a_selection(file):
    data = dmt.read_data(file(A2M))
    assert (data.names, data.focus) == (("P1/24-30 a protein", "P2", "P3"), FOCUS)
    assert (data[[2, 1]].names, data[[2, 1]].focus) == (("P3", "P2"), FOCUS)
    fewer = dmt.read_data(file(A2M), missing="drop", drop_columns=0)
    assert (fewer.names, fewer.focus.numbers) == (("P1/24-30 a protein", "P3"), (27, 29, 30))


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet", ".fasta"])
@pytest.mark.parametrize(
    "names",
    [("0", "1", "1"), ("=1+1", 'a, "b"; c', "Total"), ("A", "C", "A"), ("NA", "", "é\tü")],
    ids=repr,
)
def test_names_are_written_and_read_back(tmp_path, suffix, names):
    letters = dmt.Data.from_array([list("ACG"), list("TTA"), list("G-C")], names=names)
    bits = dmt.Data.from_array(np.eye(3), names=names, columns=list("abc"))
    for data in [letters] if suffix == ".fasta" else [letters, bits]:
        dmt.write_data(data, path := tmp_path / f"data{suffix}", overwrite=True)
        again = dmt.read_data(path)
        assert (again.names, again.columns) == (names, data.columns)
        assert again.fingerprint() == data.fingerprint()


def model_of(data, **labels):
    weights = np.random.default_rng(0).normal(size=(data.n_units, len(data.alphabet), 2))
    zeros = np.zeros(weights.shape[:2]), np.zeros(2)
    return dmt.RBM(weights, *zeros, visible="categorical", alphabet=data.alphabet, **labels)


@pytest.mark.parametrize("written", ["hpMKeLE", "HPMKELE", "MKLE", "MaaaKLE", "..MK.LE", "mkle"])
def test_a_model_reads_a_sequence_in_its_own_columns(file, written):
    data = dmt.read_data(file(A2M))
    model = model_of(data, focus=data.focus)
    expected = model.free_energy(data)[[0, 2]]
    assert model.free_energy(written) == pytest.approx(expected[0])
    for rows in ([written, "W-LE"], file(f">a\n{written}\n>b\nW-LE*\n")):
        assert model.free_energy(rows) == pytest.approx(expected)


def test_a_model_selects_its_columns_of_an_alignment_that_was_read_whole(file):
    data = dmt.read_data(file(A2M))
    model, whole = model_of(data, focus=data.focus), dmt.read_data(["HPMKELE"])
    assert model.free_energy(whole) == pytest.approx(model.free_energy(data[:1]))
    with pytest.raises(InputError, match=r"sequence 1 .*5 columns.*4 sites, or 7"):
        model.free_energy(["MKLE", "MKELE"])


def test_a_model_with_no_focus_still_skips_insertions():
    model = model_of(dmt.read_data(["MKLE"]))
    assert model.free_energy("MKggLE") == model.free_energy("MKLE")


def test_a_model_scores_the_first_record_of_a_real_alignment(shared_data):
    data = dmt.read_data(shared_data / "proteins" / "BLAT_ECOLX.a2m.gz")
    model, record = model_of(data, focus=data.focus), data.focus.record
    assert (data.names[0], len(record), data.focus.numbers[0]) == ("BLAT_ECOLX/24-286", 263, 29)
    expected = model.free_energy(data[:1])[0]
    assert model.free_energy(record) == model.free_energy(record.upper()) == expected
