"""The commands that write tables, and those that go with them."""

import csv
import io
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image

import distributed_mt as dmt
from distributed_mt.cli import main
from tests import oracles, quadrature

ALIGNMENT = '>wild/24-31\nmACDEFGH\n>=1+1\n.ACDEFG-\n>a,"b"\n.CCDEYGH\n>d\n.CCWEYGH\n'
QUICK = ["--n-hidden", "3", "--epochs", "2", "--method", "pcd"]
GIBBS = ["--method", "gibbs", "--n-chains", "8", "--n-draws", "5", "--warmup", "0"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("analysis")
    (folder / "family.a2m").write_text(ALIGNMENT)
    arguments = ["train", str(folder / "family.a2m"), *QUICK, "--reweight", "0.8"]
    assert main([*arguments, "--out", str(folder / "run")]) == 0
    return folder


@pytest.fixture(autouse=True)
def beside_the_run(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("run", "family.a2m"):
        Path(name).symlink_to(folder / name)


@pytest.fixture
def printed(capsys):
    def run(*arguments):
        capsys.readouterr()
        assert main(arguments) == 0
        return list(csv.DictReader(io.StringIO(capsys.readouterr().out)))

    return run


def numbers(rows, column):
    return [float(row[column]) for row in rows]


def test_contacts_are_ranked_in_residue_numbers_over_the_run_s_weighted_rows(printed):
    data = dmt.read_data("family.a2m")
    scores = dmt.analysis.contacts("run", data.with_weights(dmt.similarity_weights(data)))
    rows = printed("contacts", "run")
    assert {(x["site_1"], x["site_2"]) for x in rows} == {("25", "30"), ("25", "31"), ("26", "31")}
    expected = [scores[int(x["site_1"]) - 25, int(x["site_2"]) - 25] for x in rows]
    assert numbers(rows, "score") == expected == sorted(expected, reverse=True)

    rows = printed("contacts", "run/model.npz", "--no-gaps", "family.a2m", "--min-separation", "1")
    scores = dmt.analysis.contacts("run", data, gaps=False)
    assert sorted(numbers(rows, "score")) == sorted(scores[np.triu_indices(7, 1)])


def test_couplings_list_each_pair_of_sites_once_in_every_format(printed, as_json):
    expected, states = dmt.analysis.couplings("run", "family.a2m"), dmt.load("run").model.alphabet
    rows = printed("couplings", "run", "family.a2m")
    assert len(rows) == 21 * 21**2
    for row in rows[::97]:
        sites = int(row["site_1"]) - 25, int(row["site_2"]) - 25
        at = (*sites, states.index(row["state_1"]), states.index(row["state_2"]))
        assert float(row["coupling"]) == expected[at]
    for name in ("j.parquet", "j.tsv"):
        assert as_json("couplings", "run", "family.a2m", "--out", name)["out"] == name
    assert pq.read_table("j.parquet")["coupling"].to_pylist() == numbers(rows, "coupling")
    assert list(csv.DictReader(Path("j.tsv").read_text().splitlines(), delimiter="\t")) == rows


def test_names_stay_text_that_a_spreadsheet_does_not_evaluate(printed, as_json):
    rows = printed("score", "run", "family.a2m")
    assert [row["name"] for row in rows] == ["wild/24-31", "\t=1+1", 'a,"b"', "d"]
    table = as_json("score", "run", "family.a2m")["table"]
    assert table == dmt.analysis.score("run", "family.a2m").to_pylist()
    assert numbers(rows, "score") == [row["score"] for row in table]


@pytest.mark.parametrize(
    ("text", "others"),
    [
        ("A25C\n\nA25C;H31W\n", {}),
        ("\ufeffMutant\r\nA25C\r\nA25C:H31W\r\n", {}),
        ("A scan\n\nid;mutation;effect\n007;A25C;-0,5\n;A25C:H31W\n", {"id": "007"}),
        ('"mutant"\t"effect"\n"A25C"\t-0.5\n"A25C, H31W"\t1\n', {"given_effect": "-0.5"}),
    ],
)
def test_a_file_of_mutants_is_scored_and_keeps_its_other_columns(printed, text, others):
    Path("mutants.csv").write_text(text)
    rows = printed("mutation-effects", "run", "--mutations", "mutants.csv")
    listed = printed("mutation-effects", "run", "--mutations", "A25C,A25C:H31W")
    expected = dmt.analysis.mutation_effects("run", mutations=["A25C", "A25C:H31W"])["effect"]
    assert numbers(rows, "effect") == numbers(listed, "effect") == expected.to_pylist()
    assert rows[0] == rows[0] | others


@pytest.mark.filterwarnings("default::UserWarning")
def test_the_wild_type_may_be_typed_and_an_insertion_s_effect_is_left_empty(printed, capsys):
    assert printed("mutation-effects", "run", "--sequence", "mCCDEFGH")[0]["mutant"] == "C25A"
    assert main(["mutation-effects", "run", "--mutations", "M24A"]) == 0
    out, err = capsys.readouterr()
    assert out.endswith("M24A,24,M,A,\n")
    assert "dmt: warning: 1 of the 1 mutants" in err


def test_draws_are_exported_and_compared_as_a_folder_or_a_file(as_json, capsys):
    as_json("sample", "run", *GIBBS, "--out", "draws")
    assert as_json("export", "draws", "new.fasta") == {"out": "new.fasta", "rows": 40}
    found = dmt.analysis.compare("family.a2m", "draws", seed=1)
    for draws in ("draws", "new.fasta"):
        table = as_json("compare", "family.a2m", draws, "--seed", "1")["table"]
        assert table == found.table().to_pylist()
    assert main(["compare", "run", "draws", "--out", "table.csv", "--plot", "panels.png"]) == 0
    assert capsys.readouterr().out.endswith("Stored:  table.csv and panels.png\n")
    assert Path("table.csv").read_text().startswith("statistic,draws,split\nmeans_pearson,0.")
    assert np.asarray(Image.open("panels.png")).std() > 10


def test_an_alignment_gets_a_hint_at_the_preset_and_other_data_does_not(caplog):
    caplog.set_level("INFO", "distributed_mt")
    np.save("rows.npy", oracles.prototype_rows(20, 5))
    assert main(["train", "rows.npy", *QUICK]) == 0
    assert "--preset protein" not in caplog.text
    assert main(["train", "family.a2m", *QUICK]) == 0
    assert "--preset protein" in caplog.text


def test_real_values_keep_their_units_from_training_to_filling_in(as_json):
    rows = quadrature.ORIGIN + quadrature.SCALE * np.random.default_rng(0).normal(size=(60, 2))
    np.savetxt("rows.csv", rows, delimiter=",", header="mass,rate", comments="")
    units = ["--visible", "gaussian", "--hidden", "relu", "--l1-squared", "0.1"]
    as_json("train", "rows.csv", *QUICK, *units, "--out", "real")
    assert as_json("info", "real").items() >= {"visible": "2 gaussian", "hidden": "3 relu"}.items()

    design = ["--temperature", "0.5", "--clamp-hidden", "0=1.5,2=0"]
    mean = as_json("sample", "real", *GIBBS, *design)["mean"]
    options = {"method": "gibbs", "n_chains": 8, "n_draws": 5, "warmup": 0, "progress": False}
    draws = dmt.sample("real", temperature=0.5, clamp_hidden={0: 1.5, 2: 0}, **options)
    assert mean == draws.mean().tolist()

    Path("gaps.csv").write_text("mass,rate\nNA,-0.3\n")
    filled = as_json("impute", "real", "gaps.csv", "--n-draws", "50", "--warmup", "5")
    (gap,) = pq.read_table(filled["probabilities"]).to_pylist()
    assert (gap["unit"], gap["value"]) == ("mass", pytest.approx(100, abs=5))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["contacts", "run/model.npz"], "give a FILE of rows"),
        (["contacts", "run", "--min-separation", "0"], "--min-separation 0 is not valid"),
        (["contacts", "run", "--min-separation", "7"], "give a lower --min-separation"),
        (["contacts", "run", "--header"], "--header is for a FILE"),
        (["contacts", "run", "--out", "mine.csv"], "give --overwrite"),
        (["contacts", "run", "--plot", "map.csv"], "end it in one of .png"),
        (["mutation-effects", "run", "--mutations", "H25A"], "the sequence has A there"),
        (["mutation-effects", "run", "--mutations", "lost.csv"], "lost.csv does not exist"),
        (["mutation-effects", "run", "--mutations", "mine.csv"], "line 2 has more cells"),
        (["compare", "family.a2m", "run"], "sample its model first"),
        (["export", "run", "new.csv"], "has no draws"),
    ],
)
def test_bad_input_is_one_line_and_changes_nothing(capsys, arguments, message):
    Path("mine.csv").write_text(mine := "mutant,fitness\nA25C,0,5\n")
    assert main([*arguments, "--no-progress"]) == 2
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("dmt: error")) == ("", 1)
    assert message in printed.err
    assert Path("mine.csv").read_text() == mine
