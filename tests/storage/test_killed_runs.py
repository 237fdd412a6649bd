"""A run whose writer vanished, as each reader sees it."""

import json
import shutil
import socket
import subprocess
import sys
import time

import pytest

import distributed_mt as dmt
from distributed_mt.api import loading
from distributed_mt.cli import main
from distributed_mt.storage.lease import Lease
from distributed_mt.storage.run_folder import RunFolder
from distributed_mt.storage.run_store import RunStore
from distributed_mt.storage.stack_folder import StackFolder
from tests import oracles

ROWS = oracles.prototype_rows(60)
MODEL = oracles.random_rbm(20, 6, scale=0.5)
CHAINS = {"n_chains": 20, "n_temperatures": 5, "beta_min": 0.5, "seed": 0, "progress": False}
STACK = {"n_hidden": [3, 2], "epochs": 2, **CHAINS}
JOBS = {
    "train": lambda out: dmt.train(ROWS, out=out, n_hidden=3, epochs=2, **CHAINS),
    "sample": lambda out: dmt.sample(MODEL, out=out, n_draws=4, warmup=1, **CHAINS),
    "stack": lambda out: dmt.train_dbn(ROWS, out=out, **STACK),
}


@pytest.fixture
def left_by(tmp_path, monkeypatch):
    """The folder of a job that was killed on another node, `age` seconds ago, before a call."""

    def folder(job, *, age=3600, call=(RunStore, "save_final"), **holder):
        original, copy = getattr(*call), tmp_path / "killed"

        def copy_first(*arguments):
            if not copy.exists():
                shutil.copytree(tmp_path / "run", copy)
            original(*arguments)

        with monkeypatch.context() as patch:
            patch.setattr(*call, copy_first)
            patch.setattr(Lease, "_beat", lambda self: None)
            JOBS[job](tmp_path / "run")
        for path in copy.rglob(".lease-*"):
            there = {"host": "another node", "renewed_at": time.time() - age} | holder
            path.write_text(json.dumps(json.loads(path.read_text()) | there))
        return copy

    return folder


@pytest.mark.parametrize("job", ["train", "sample"])
def test_a_killed_run_says_so_everywhere_until_it_is_resumed(left_by, capsys, caplog, job):
    folder = left_by(job)
    before, run = sorted(folder.rglob("*")), dmt.load(folder)
    assert run.status == "killed"
    assert "killed" in repr(run)
    assert "killed" in run.summary()
    assert sorted(folder.rglob("*")) == before
    assert "still alive" not in caplog.text  # so old a lease needs no watching

    assert main(["report", str(folder)]) == 0
    assert "Status:  This run was killed." in capsys.readouterr().out
    assert "This run was killed." in (folder / "report.html").read_text()
    dmt.resume(folder, **{"data": ROWS} if job == "train" else {})
    assert dmt.load(folder).status == "finished"


@pytest.mark.parametrize("no_flock", ["ENOSYS", "local to each node"], indirect=True)
def test_a_run_on_another_node_is_running_until_its_lease_expires(left_by, monkeypatch, no_flock):
    folder = left_by("train", age=30)
    with monkeypatch.context() as patch:
        patch.setattr(Lease, "BEAT_SECONDS", 100)
        assert dmt.load(folder).status == "running"
    assert dmt.load(folder).status == "killed"
    assert oracles.same_run(dmt.resume(folder, data=ROWS), dmt.load(folder.parent / "run"))


def test_a_killed_run_of_the_first_release_has_no_lease_and_says_so_too(left_by):
    folder = left_by("stack")
    for path in list(folder.rglob(".lease-*")):
        path.unlink()
    assert dmt.load(folder / "layer-0").status == "killed"
    with pytest.raises(dmt.InputError, match="training was killed"):
        dmt.load(folder)


def test_a_run_that_ends_while_it_is_read_is_not_taken_for_killed(left_by, monkeypatch):
    def finish(_):
        dmt.resume(folder)

    folder = left_by("sample")
    monkeypatch.setattr(loading, "writer_status", finish)
    assert dmt.load(folder).status == "finished"


def test_a_run_killed_before_its_first_checkpoint_says_so(left_by):
    with pytest.raises(dmt.InputError, match="killed before its first checkpoint; start it again"):
        dmt.load(left_by("train", call=(RunFolder, "write_checkpoint")))


def test_a_stack_with_every_layer_finished_is_running_or_killed(left_by, monkeypatch):
    folder = left_by("stack", age=30, call=(StackFolder, "write_stack"))
    with pytest.raises(dmt.InputError, match="training was killed; call train_dbn with resume"):
        dmt.load(folder)
    monkeypatch.setattr(Lease, "BEAT_SECONDS", 100)
    with pytest.raises(dmt.InputError, match="still running; wait"):
        dmt.load(folder)


def test_a_stack_killed_on_this_machine_is_known_dead_without_waiting(left_by, monkeypatch, caplog):
    with subprocess.Popen([sys.executable, "-c", ""]) as gone:
        pass
    folder = left_by("stack", age=0, host=socket.gethostname(), pid=gone.pid)
    monkeypatch.setattr(Lease, "BEAT_SECONDS", 4)  # the leases have not expired
    assert dmt.load(folder / "layer-0").status == "killed"
    with pytest.raises(dmt.InputError, match="training was killed"):
        dmt.load(folder)
    resumed = dmt.train_dbn(ROWS, out=folder, resume=True, **STACK)
    assert (
        resumed.layers[1].fingerprint() == dmt.load(folder.parent / "run").layers[1].fingerprint()
    )
    assert "still alive" not in caplog.text
