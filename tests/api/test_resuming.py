import errno
import os
import threading
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest

import distributed_mt as dmt
from distributed_mt.engine.jobs import sampling
from distributed_mt.storage.lease import Lease
from distributed_mt.storage.run_folder import RunFolder
from tests import oracles
from tests.models import own

ROWS = oracles.prototype_rows(300) * 0.9
CHAINS = {"n_chains": 20, "n_temperatures": 5, "beta_min": 0.5}
TRAINING = {"n_hidden": 6, "epochs": 4, "batch_size": 40, "momentum": 0.5, **CHAINS}
SAMPLING = {"n_draws": 20, "warmup": 7, "thin": 2, "keep": "all", **CHAINS}
MODEL = oracles.random_rbm(20, 6, scale=0.5)


@pytest.fixture
def data_file(tmp_path):
    np.save(tmp_path / "rows.npy", ROWS)
    return tmp_path / "rows.npy"


@pytest.mark.parametrize("step", [0, 5, 8, 31])
def test_interrupted_training_goes_on_to_the_same_bits(tmp_path, data_file, ctrl_c_at, step):
    seen, inputs = [], {"validation": data_file, **TRAINING}
    with ctrl_c_at(step):
        dmt.train(data_file, out=tmp_path / "run", callback=seen.append, **inputs)
    assert dmt.load(tmp_path / "run").status == "interrupted"
    resumed = dmt.resume(tmp_path / "run", callback=seen.append, n_workers=1)
    assert oracles.same_run(resumed, dmt.train(ROWS, **inputs))
    assert [epoch.number for epoch in seen] == [1, 2, 3, 4]
    assert dmt.load(tmp_path / "run").status == "finished"


@pytest.mark.parametrize("step", [3, 8, 46])
def test_interrupted_sampling_goes_on_to_the_same_bits(tmp_path, ctrl_c_at, step):
    with ctrl_c_at(step):
        dmt.sample(MODEL, out=tmp_path, checkpoint_every=0, **SAMPLING)
    assert dmt.load(tmp_path).n_draws == max(0, step - 7) // 2
    assert oracles.same_draws(dmt.resume(tmp_path), dmt.sample(MODEL, **SAMPLING))


def test_the_advice_after_an_interrupt_names_what_the_folder_lacks(
    tmp_path, data_file, ctrl_c_at, caplog
):
    def advice(job, source, name, **options):
        with ctrl_c_at(5):
            job(source, out=tmp_path / name, **options)
        return caplog.messages[-1].partition("To go on: ")[2].replace(f"{tmp_path}/", "")

    assert advice(dmt.train, data_file, "my run", **TRAINING) == "dmt resume 'my run'"
    assert advice(dmt.sample, MODEL, "a", **SAMPLING) == "dmt resume a"
    held_out = advice(dmt.train, data_file, "b", validation=ROWS, **TRAINING)
    assert held_out == "dmt.resume('b', validation=...)"
    assert advice(dmt.sample, own.ring(np.ones(4)), "c", **SAMPLING) == "dmt.resume('c', model=...)"


def test_finished_runs_can_be_extended_but_not_shortened(tmp_path):
    dmt.sample(MODEL, out=tmp_path / "draws", **SAMPLING)
    longer = dmt.sample(MODEL, **SAMPLING | {"n_draws": 33})
    assert oracles.same_draws(dmt.resume(tmp_path / "draws", n_draws=33), longer)
    assert oracles.same_draws(dmt.load(tmp_path / "draws"), longer)

    first = dmt.train(ROWS, out=tmp_path / "run", **TRAINING)
    extended = dmt.resume(tmp_path / "run", data=ROWS, epochs=5)
    assert extended.metrics.slice(0, 4).equals(first.metrics)
    assert extended.metrics["learning_rate"][4].as_py() == pytest.approx(0.2 / 5)
    assert dmt.load(tmp_path / "run").settings.epochs == 5
    with pytest.raises(dmt.InputError, match="at least 5"):
        dmt.resume(tmp_path / "run", data=ROWS, epochs=2)
    with pytest.raises(dmt.InputError, match="n_draws does not apply"):
        dmt.resume(tmp_path / "run", data=ROWS, n_draws=2)


def test_changed_moved_or_missing_inputs_are_noticed(tmp_path, data_file):
    run = dmt.train(data_file, out=tmp_path / "run", **TRAINING)
    moved = data_file.rename(tmp_path / "moved.npy")
    with pytest.raises(dmt.InputError, match="no longer at"):
        dmt.resume(tmp_path / "run")
    np.save(data_file, ROWS[::-1])
    with pytest.raises(dmt.InputError, match=r"rows\.npy differs"):
        dmt.resume(tmp_path / "run")
    assert oracles.same_run(dmt.resume(tmp_path / "run", data=moved), run)
    assert oracles.same_run(dmt.resume(tmp_path / "run"), run)

    dmt.train(ROWS, out=tmp_path / "array", **TRAINING)
    with pytest.raises(dmt.InputError, match="pass it again as data"):
        dmt.resume(tmp_path / "array")
    dmt.sample(MODEL, out=tmp_path / "draws", **SAMPLING)
    with pytest.raises(dmt.InputError, match="not the one"):
        dmt.resume(tmp_path / "draws", model=run.model)


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[: len(b) // 2], lambda b: b"", lambda b: b.replace(b'"returns"', b'"returnr"')],
    ids=["truncated", "empty", "one bit"],
)
def test_a_damaged_checkpoint_gives_way_to_the_one_before(tmp_path, caplog, monkeypatch, damage):
    monkeypatch.setattr(sampling, "_BYTES_PER_PART", 1000)
    expected = dmt.sample(MODEL, **SAMPLING)
    dmt.sample(MODEL, out=tmp_path, **SAMPLING)
    older, newest = sorted(tmp_path.glob("checkpoints/*"))
    newest.write_bytes(damage(newest.read_bytes()))
    monkeypatch.setattr(sampling, "_BYTES_PER_PART", 3000)  # so the files are cut differently
    assert oracles.same_draws(dmt.resume(tmp_path), expected)
    assert f"{newest.name} is damaged" in caplog.text
    assert pq.read_table(tmp_path / "draws").num_rows == 20 * 20
    for path in (older, newest):
        path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(dmt.InputError, match="no checkpoint that can be read"):
        dmt.resume(tmp_path)


def test_a_full_disk_is_explained_and_leaves_the_last_checkpoint_whole(tmp_path, monkeypatch):
    def no_space(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def fill_disk(epoch):
        if epoch.number == 2:
            monkeypatch.setattr(os, "fsync", no_space)

    with pytest.raises(dmt.StorageError, match=r"No space left.*free some space"):
        dmt.train(ROWS, out=tmp_path, checkpoint_every=0, callback=fill_disk, **TRAINING)
    monkeypatch.undo()
    assert not list(tmp_path.rglob("*.partial"))
    assert oracles.same_run(dmt.resume(tmp_path, data=ROWS), dmt.train(ROWS, **TRAINING))


def test_a_callback_s_own_error_comes_through_and_the_run_is_saved(tmp_path):
    with pytest.raises(ZeroDivisionError):
        dmt.train(ROWS, out=tmp_path, callback=lambda epoch: 1 / (2 - epoch.number), **TRAINING)
    stored = dmt.load(tmp_path)
    assert (stored.status, stored.metrics.num_rows) == ("failed", 2)


@pytest.fixture(params=["local", "remote"])
def out(request, tmp_path, monkeypatch):
    monkeypatch.setattr(Lease, "BEAT_SECONDS", 0.2)
    return tmp_path if request.param == "local" else f"fsspec+memory://bucket/{tmp_path.name}"


def test_a_folder_being_written_can_be_read_but_takes_no_second_writer(out):
    def meddle(epoch):
        if epoch.number == 3:
            running = dmt.load(out)
            assert (running.status, running.metrics.num_rows) == ("running", 2)
            with pytest.raises(dmt.InputError, match="another run is writing"):
                dmt.resume(out, data=ROWS)
            with pytest.raises(dmt.InputError, match="another run is writing"):
                dmt.train(ROWS, out=out, overwrite=True, **TRAINING)

    run = dmt.train(ROWS, out=out, checkpoint_every=0, callback=meddle, **TRAINING)
    assert oracles.same_run(dmt.load(out), run)
    assert oracles.same_run(dmt.resume(out, data=ROWS), run)


def test_draws_can_be_stored_extended_and_opened_at_a_uri(out):
    dmt.sample(MODEL, out=out, **SAMPLING | {"n_draws": 5})
    dmt.resume(out, n_draws=20)
    assert oracles.same_draws(dmt.load(out), dmt.sample(MODEL, **SAMPLING))


def test_a_reader_never_sees_a_half_written_folder(tmp_path):
    expected, options = dmt.sample(MODEL, **SAMPLING).states, SAMPLING | {"n_draws": 1}
    dmt.sample(MODEL, out=tmp_path, checkpoint_every=0, **options)
    writer = threading.Thread(target=dmt.resume, args=[tmp_path], kwargs={"n_draws": 150})
    writer.start()
    seen = set()
    while writer.is_alive():
        draws = dmt.load(tmp_path)
        np.testing.assert_array_equal(draws.states[:, :20], expected[:, : draws.n_draws])
        seen.add(draws.n_draws)
    assert len(seen) > 1


def test_a_run_that_died_in_its_first_write_does_not_block_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(RunFolder, "write_checkpoint", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        dmt.train(ROWS, out=tmp_path, **TRAINING)
    monkeypatch.undo()
    assert (tmp_path / "model.npz").exists()
    assert dmt.train(ROWS, out=tmp_path, **TRAINING).status == "finished"
    (tmp_path / "settings.json").unlink()
    with pytest.raises(dmt.InputError, match="already holds"):
        dmt.train(ROWS, out=tmp_path, **TRAINING)


def test_metrics_that_outran_the_summary_file_are_not_taken_for_a_best_epoch():
    run = dmt.train(oracles.prototype_rows(100, 20), n_hidden=3, epochs=2)
    assert "Kept" not in replace(run, kept_epoch=0).summary()
