import json
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import distributed_mt as dmt
from distributed_mt.cli import main
from tests import oracles

QUICK = ["--n-hidden", "4", "--epochs", "1"]
ALIGNMENT = ">one\nACDE\nFG\n>two\nacd-fx\n>three\nWCDEFG\n"


@pytest.fixture
def dmt_json(capsys, tmp_path, monkeypatch):
    def run(*arguments):
        assert main([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    monkeypatch.chdir(tmp_path)
    return run


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("mnist/t10k-images-idx3-ubyte.gz", "RBM(784 visible, 4 hidden)"),
        ("density/nltcs.train.data", "RBM(16 visible, 4 hidden)"),
        ("density/dna.train.data", "RBM(180 visible, 4 hidden)"),
        ("genomes/805_SNP_1000G_real.hapt.gz", "RBM(805 visible, 4 hidden)"),
        ("proteins/WW_domain_MSA.fasta", "RBM(31 categorical visible, 4 hidden)"),
        ("neurons/Audition_Souris.mat", "RBM(158 visible, 4 hidden)"),
    ],
)
def test_real_files_train_with_no_preparation(dmt_json, shared_data, name, model):
    assert dmt_json("train", shared_data / name, *QUICK, "--out", "run")["status"] == "finished"
    assert repr(dmt.load("run").model) == model


def test_an_alignment_is_trained_on_sampled_as_fasta_and_filled_in(dmt_json):
    Path("family.fa").write_text(ALIGNMENT)
    dmt_json("train", "family.fa", "--reweight", 0.8, "--l1", 0.001, *QUICK, "--out", "run")
    run = dmt.train("family.fa", reweight=0.8, l1=0.001, n_hidden=4, epochs=1)
    assert dmt.load("run").model.fingerprint() == run.model.fingerprint()

    dmt_json("sample", "run", "--clamp", "0=W,5=-", "--n-draws", 7, "--out", "draws")
    lines = Path("draws/samples.fasta").read_text().split()
    assert {line[0] + line[5] for line in lines[1::2]} == {"W-"}
    np.testing.assert_array_equal(dmt.read_data("draws/samples.fasta"), dmt.load("draws").to_data())

    assert dmt_json("impute", "run", "family.fa", "--out", "filled")["missing"] == 1
    (gap,) = pq.read_table("filled/probabilities.parquet").to_pylist()
    assert (gap["row"], gap["unit"]) == (1, 5)
    assert gap["value"] == max("G-", key=lambda symbol: gap[f"p({symbol})"])
    assert gap["p(G)"] == dmt.impute("run", "family.fa").probabilities[1, 5, 5]
    assert Path("filled/filled.fasta").read_text().split()[3] == f"ACD-F{gap['value']}"


def test_a_table_of_spins_with_gaps_is_clamped_and_filled_under_its_names(dmt_json, capsys):
    model = oracles.random_ising(3, columns=["a", "b", "c"])
    model.save("glass.npz")
    Path("gaps.csv").write_text("a,b,c\n1,,-1\n,1,\n")
    sampled = dmt_json("sample", "glass.npz", "--clamp", "gaps.csv", "--n-draws", 50)
    assert [sampled["mean"][0][2], sampled["mean"][1][1]] == pytest.approx([-1, 1])
    assert sampled["lowest_energy"] == model.energy(sampled["lowest_state"]).tolist()
    log_z = dmt_json("evaluate", "glass.npz", "--clamp", "b=-1")["log_partition"]["value"]
    assert log_z == pytest.approx(oracles.enumerated(model, {1: -1})[2])

    filled = dmt_json("impute", "glass.npz", "gaps.csv", "--out", "filled")["filled"]
    assert dmt.read_data(filled).columns == ("a", "b", "c")
    assert main(["impute", "glass.npz", "gaps.csv", "--out", "filled"]) == 2
    assert "--overwrite" in capsys.readouterr().err


def test_row_weights_come_from_a_column_or_a_file_and_states_from_a_flag(dmt_json):
    Path("both.csv").write_text("x,y,count\n0,2,3\n1,0,0\n2,2,1\n")
    Path("weights.txt").write_text("3\n0\n1\n")
    train = ["train", "both.csv", "--visible", "categorical", *QUICK]
    dmt_json(*train, "--weight-column", "count", "--out", "one")
    dmt_json(*train, "--drop-columns", "count", "--row-weights", "weights.txt", "--out", "two")
    assert oracles.same_run(dmt.load("one"), dmt.load("two"))
    np.testing.assert_allclose(dmt.load("one").model.base_rates, [[0.75, 0, 0.25], [0, 0, 1]])
    scored = dmt_json("evaluate", "one", "both.csv", "--drop-columns", "count")
    assert scored["log_likelihood"]["rows"] == 3
    assert dmt_json("resume", "two", "--epochs", 2)["status"] == "finished"


def test_filled_sequences_keep_their_titles(dmt_json):
    oracles.random_potts(4, 3, 2, alphabet="ACG").save("potts.npz")
    Path("two.fa").write_text(">sp|P1 voilà\nAC\nXG\n>b\nACCG\n", encoding="utf-8")
    filled = Path(dmt_json("impute", "potts.npz", "two.fa", "--n-draws", 5)["filled"])
    assert filled.read_text(encoding="utf-8").splitlines()[::2] == [">sp|P1 voilà", ">b"]


def test_sample_reads_its_files_by_the_reading_flags(dmt_json):
    oracles.random_rbm(2, 2).save("model.npz")
    Path("held.csv").write_text("label,a,b\n7,255,\n")
    Path("first.csv").write_text("label,a,b\n7,255,0\n")
    files = ["--clamp", "held.csv", "--init", "first.csv", "--n-draws", 5]
    sampled = dmt_json("sample", "model.npz", *files, "--drop-columns", "label", "--max-value", 255)
    assert sampled["mean"][0][0] == pytest.approx(1)


@pytest.mark.parametrize("key", ["w", "-1"])
def test_validation_rows_need_no_column_of_weights(dmt_json, key):
    Path("weighted.csv").write_text("a,b,w\n0,1,2\n1,1,2\n")
    Path("plain.csv").write_text("a,b\n0,1\n1,1\n")
    options = ["--weight-column", key, "--validation", "plain.csv", *QUICK]
    metrics = dmt_json("train", "weighted.csv", *options)["metrics"]
    assert metrics["validation_free_energy"] == pytest.approx(metrics["free_energy"])


@pytest.mark.parametrize(
    ("command", "said", "unsaid"),
    [
        ("train gaps.csv", "--missing drop", "keep"),
        ("train gaps.csv --missing keep", "only impute and --clamp", "read_data"),
        ("evaluate model.npz family.fa", "binary units take numbers", "--visible"),
        ("sample J.npz", "couplings, as dmt.Ising(...).save", "--"),
        ("sample model.npz --max-value 2", "--clamp or --init", "read_data"),
    ],
)
def test_advice_can_be_followed_in_the_same_command(dmt_json, capsys, command, said, unsaid):
    oracles.random_rbm(2, 2).save("model.npz")
    np.savez("J.npz", J=np.eye(2))
    Path("gaps.csv").write_text("a,b\n0,\n1,1\n")
    Path("family.fa").write_text(ALIGNMENT)
    assert main(command.split()) == 2
    message = capsys.readouterr().err
    assert said in message
    assert unsaid not in message


def test_codes_for_missing_values_may_start_with_a_minus(dmt_json):
    Path("rows.txt").write_text("1 0\n-1 1\n0 9\n1 1\n")
    gaps = ["--missing-values", "-1,9", "--missing", "drop"]
    dmt_json("train", "rows.txt", *gaps, *QUICK, "--out", "run")
    run = dmt.train([[1, 0], [1, 1]], n_hidden=4, epochs=1)
    assert dmt.load("run").model.fingerprint() == run.model.fingerprint()
