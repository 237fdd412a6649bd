"""The commands on the trajectory, and the warnings of training on it."""

import json
import warnings

import numpy as np
import pytest
from PIL import Image

import distributed_mt as dmt
from distributed_mt.adaptation.clusters import Clusters
from distributed_mt.api import imputing
from distributed_mt.cli import main
from tests import oracles

TRAIN = ["train", "images.npy", "--n-hidden", "5", "--epochs", "3", "--tempering", "trajectory"]


@pytest.fixture(autouse=True)
def in_a_folder_with_images(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("images.npy", oracles.prototype_rows().reshape(-1, 4, 5))


@pytest.fixture
def lost_mode(monkeypatch):
    monkeypatch.setattr(Clusters, "missed_share", lambda *_: 0.3)


def test_tempering_chooses_the_path_of_each_command(as_json, monkeypatch):
    trained = as_json(*TRAIN, "--out", "run")
    assert (trained["settings"]["tempering"], trained["doubts"]) == ("trajectory", [])
    exact = as_json("evaluate", "run", "images.npy")["log_likelihood"]["value"]
    assert trained["metrics"]["likelihood"] == pytest.approx(exact, abs=0.15)
    assert np.asarray(Image.open("run/samples.png")).std() > 20

    imputed = []
    monkeypatch.setattr(
        imputing, "sample", lambda *x, **y: imputed.append(dmt.sample(*x, **y)) or imputed[-1]
    )
    np.save("gaps.npy", np.where(np.eye(2, 20), np.nan, 1))
    short = ["--warmup", "5", "--n-draws", "5"]
    for flag, path in (([], "trajectory"), (["--tempering", "temperature"], "temperature")):
        assert as_json("sample", "run", *short, *flag)["settings"]["tempering"] == path
        as_json("impute", "run", "gaps.npy", *short, *flag)
        assert imputed[-1].settings.tempering == path
        found = as_json("evaluate", "run", "--method", "ais", "--n-steps", "50", *flag)
        assert ("along the trajectory" in found["log_partition"]["note"]) == (path == "trajectory")


def test_sample_builds_a_trajectory_from_a_file_of_data(as_json):
    oracles.random_rbm(20, 2).save("model.npz")
    flags = "--data", "images.npy", "--tempering", "trajectory", "--warmup", "5", "--n-draws", "5"
    assert as_json("sample", "model.npz", *flags)["settings"]["tempering"] == "trajectory"


@pytest.mark.parametrize(
    "command", [["sample"], ["evaluate", "--method", "ais"], ["impute", "gaps.npy"]]
)
def test_a_model_with_no_trajectory_is_refused_in_one_line(command, capsys):
    oracles.random_rbm(20, 2).save("model.npz")
    np.save("gaps.npy", np.full((1, 20), np.nan))
    assert main([command[0], "model.npz", *command[1:], "--tempering", "trajectory"]) == 2
    assert "--tempering trajectory needs a model that has one" in capsys.readouterr().err


def test_train_and_resume_warn_of_nothing_that_went_well():
    with warnings.catch_warnings(action="error", category=dmt.ReliabilityWarning):
        assert main([*TRAIN, "--out", "run"]) == 0
        assert dmt.resume("run", epochs=4).status == "finished"


@pytest.mark.usefixtures("lost_mode")
def test_train_and_resume_warn_their_caller_of_a_lost_mode():
    with pytest.warns(dmt.ReliabilityWarning, match="a mode was lost") as first:
        dmt.train("images.npy", n_hidden=5, epochs=2, tempering="trajectory", out="run")
    with pytest.warns(dmt.ReliabilityWarning, match="a mode was lost") as second:
        dmt.resume("run", epochs=3)
    assert [warning.filename for warning in (*first, *second)] == [__file__] * 2


@pytest.mark.usefixtures("lost_mode")
@pytest.mark.filterwarnings("default::distributed_mt.ReliabilityWarning")
def test_a_lost_mode_is_in_the_json_and_on_stderr(capsys):
    assert main([*TRAIN, "--json"]) == 0
    printed = capsys.readouterr()
    assert "a mode was lost" in json.loads(printed.out)["doubts"][0]
    assert "dmt: warning: 30% of the chains" in printed.err
    assert "lower --learning-rate" in printed.err
