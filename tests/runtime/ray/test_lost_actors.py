import sys

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.engine import driver
from distributed_mt.engine.jobs.sampling import Sampling
from distributed_mt.runtime.machine import usable_cpus
from tests import oracles
from tests.runtime.actors import actor_processes
from tests.runtime.watching import Watched, wait_for

pytestmark = [pytest.mark.ray, pytest.mark.skipif(usable_cpus() < 2, reason="needs two CPUs")]

ROWS = oracles.prototype_rows(300, 300)
TRAINING = {"n_hidden": 130, "epochs": 5, "momentum": 0.5, "n_chains": 20, "n_temperatures": 4}


def kill(role):
    next(process for name, process in actor_processes() if name == role).kill()


@pytest.mark.slow
def test_training_outlives_each_role_in_turn(caplog):
    victims, seen = {1: "ReplicaGroup", 2: "Coordinator", 3: "ParameterServer"}, []

    def callback(epoch):
        seen.append(epoch.number)
        if epoch.number in victims:
            kill(victims[epoch.number])

    run = dmt.train(ROWS, cluster="local", n_workers=2, callback=callback, **TRAINING)
    assert oracles.same_run(run, dmt.train(ROWS, **TRAINING))
    assert seen == [1, 2, 3, 4, 5]
    for role in victims.values():
        assert f"because a {role} " in caplog.text


def test_stored_sampling_outlives_a_worker(tmp_path, monkeypatch, caplog):
    model, options = oracles.random_rbm(30, 9), {"n_chains": 100, "n_draws": 300, "warmup": 20}
    expected, advance, armed = dmt.sample(model, **options), Sampling.advance, [True]

    def advance_after_a_kill(job, steps):
        if steps.start >= 20 and armed:
            armed.clear()
            kill("WholeLadders")
        return advance(job, steps)

    monkeypatch.setattr(Sampling, "advance", advance_after_a_kill)
    draws = dmt.sample(model, cluster="local", layout="ladders", out=tmp_path, **options)
    assert oracles.same_draws(draws, expected)
    assert "because a WholeLadders " in caplog.text


def test_an_error_within_a_role_is_reported_as_itself(monkeypatch):
    monkeypatch.setattr(driver, "MAX_FAILURES", 2)
    monkeypatch.setattr("distributed_mt.engine.ensemble.FIELD_CACHE_BYTES", "plenty")
    with pytest.raises(
        dmt.ClusterError, match=r"2 failures in a row.*TypeError: '<=' not supported"
    ):
        dmt.sample(oracles.random_rbm(3, 2), cluster="local", n_workers=1)


@pytest.mark.slow
def test_losing_ray_s_head_saves_the_run_and_says_so(tmp_path):
    np.save(tmp_path / "rows.npy", ROWS)
    flags = ["--epochs", "1000000", "--cluster", "local", "--n-workers", "1", "--out", "run"]
    command = [sys.executable, "-m", "distributed_mt", "train", "rows.npy", *flags]
    with Watched(command, cwd=tmp_path) as driver:
        assert wait_for(lambda: (tmp_path / "run" / "settings.json").exists())
        assert wait_for(lambda: dmt.load(tmp_path / "run").metrics.num_rows)
        next(process for process in driver.processes() if process.name() == "gcs_server").kill()
        _, errors = driver.communicate(timeout=100)
        assert (driver.returncode, driver.survivors(10)) == (1, [])
    assert "dmt: error: Ray's head" in errors
    assert dmt.load(tmp_path / "run").status == "failed"
