"""A writer stalls, another takes over and finishes, and then the first one wakes."""

import os
import re
from pathlib import Path

import pytest

import distributed_mt as dmt
from distributed_mt.api import stacking
from distributed_mt.storage.checkpoint import Checkpoint
from distributed_mt.storage.run_folder import RunFolder
from distributed_mt.storage.store import Store
from tests import oracles

pytestmark = pytest.mark.usefixtures("no_renewals")
ROWS = oracles.prototype_rows(60)
MODEL = oracles.random_rbm(20, 6, scale=0.5)
CHAINS = {"n_chains": 20, "n_temperatures": 5, "beta_min": 0.5, "progress": False}


def train(out, **options):
    return dmt.train(ROWS, out=out, **{"n_hidden": 3, "epochs": 3, **CHAINS, **options})


def sample(out, **options):
    return dmt.sample(MODEL, out=out, **{"n_draws": 4, "warmup": 1, **CHAINS, **options})


def stack(out, **options):
    return dmt.train_dbn(ROWS, out=out, **{"n_hidden": [3, 2], "epochs": 1, **CHAINS, **options})


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def files_on(s3):
    """Without the markers of folders, which the client writes whenever it deletes."""
    return {key: content for key, content in s3.objects.items() if not key.endswith("/")}


@pytest.mark.parametrize("fails", [False, True], ids=["lands late", "is tried again"])
def test_a_stalled_checkpoint_does_not_prune_the_new_writer_s(s3, fails):
    old, new = (RunFolder(s3.uri("alice/run", user)) for user in ("old", "new"))

    def stall(action, key):
        if action == "copy":
            s3.before = lambda *_: None
            new.lock()
            for step in (100, 200):
                new.write_checkpoint(Checkpoint(step, {}, {}))
            return (400, "RequestFailed") if fails else None
        return None

    old.lock()
    s3.before = stall
    with pytest.raises(dmt.StorageError, match="took over"):
        old.write_checkpoint(Checkpoint(20, {}, {}))
    old.unlock()
    assert new.store.names("checkpoints") == [f"checkpoints/step-{n:012}.npz" for n in (100, 200)]
    new.write_checkpoint(Checkpoint(300, {}, {}))
    new.unlock()


@pytest.mark.parametrize(
    ("job", "request_held_up"),
    [
        (train, "put .*model.npz.*partial"),
        (train, "copy .*model.npz"),
        (train, "copy .*settings.json"),
        (sample, "copy .*part-0+.parquet"),
        (sample, "copy .*step-0+1.npz"),
        (sample, "delete .*step-0+1.npz.*partial"),  # between a checkpoint and its pruning
        (sample, "delete .*step-0+1.npz"),
        (stack, "copy .*dbn.npz"),
    ],
)
def test_a_request_that_is_held_up_changes_nothing_after_a_takeover(s3, job, request_held_up):
    out, left = s3.uri("alice/run"), {}
    new = Store(s3.uri("alice/run", "new"))  # pyarrow makes no client while a request is under way

    def stall(action, key):
        if re.fullmatch(request_held_up, f"{action} {key}"):
            s3.before = lambda *_: None
            job(new, seed=2, overwrite=True)
            left.update(files_on(s3))

    s3.before = stall
    with pytest.raises(dmt.StorageError, match="took over"):
        job(out, seed=1, checkpoint_every=0)
    assert files_on(s3) == left


@pytest.mark.parametrize("no_flock", ["ENOSYS"], indirect=True)
@pytest.mark.parametrize(
    ("owner", "call"),
    [(os, "fsync"), (Path, "replace"), (RunFolder, "require_room"), (RunFolder, "write_model")],
    ids=["while writing", "while renaming", "before clearing", "between files"],
)
def test_a_writer_frozen_on_a_shared_disk_changes_nothing_either(
    tmp_path, monkeypatch, no_flock, owner, call
):
    original, left = getattr(owner, call), {}

    def freeze(*arguments, **options):
        if any(tmp_path.glob(".lease-*")):
            monkeypatch.setattr(owner, call, original)
            sample(tmp_path, seed=2, overwrite=True)
            left.update(files_in(tmp_path))
        return original(*arguments, **options)

    sample(tmp_path, seed=0)
    monkeypatch.setattr(owner, call, freeze)
    with pytest.raises(dmt.StorageError, match="took over"):
        sample(tmp_path, seed=1, overwrite=True)
    assert files_in(tmp_path) == left


@pytest.mark.parametrize("no_flock", ["ENOSYS"], indirect=True)
def test_a_stack_s_writer_that_wakes_between_layers_begins_no_other(
    tmp_path, monkeypatch, no_flock
):
    upwards, left = stacking.upwards, {}

    def freeze(*arguments):
        monkeypatch.setattr(stacking, "upwards", upwards)
        stack(tmp_path, seed=2, overwrite=True)
        left.update(files_in(tmp_path))
        return upwards(*arguments)

    monkeypatch.setattr(stacking, "upwards", freeze)
    with pytest.raises(dmt.StorageError, match="took over"):
        stack(tmp_path, seed=1, overwrite=True)
    assert files_in(tmp_path) == left
