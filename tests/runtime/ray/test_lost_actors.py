import sys

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.engine.jobs.sampling import Sampling
from distributed_mt.machine import usable_cpus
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


def test_an_error_in_building_a_role_is_raised_as_itself(monkeypatch):
    monkeypatch.setattr("distributed_mt.engine.ensemble.FIELD_CACHE_BYTES", "plenty")
    with pytest.raises(TypeError, match=r"unsupported operand.*'str' and 'int'"):
        dmt.sample(oracles.random_rbm(3, 2), cluster="local", n_workers=1)


def sweep_at_random(state, beta, noise):
    for unit in range(len(state)):
        state[unit] = noise[unit] < 0.5


def raises_if_all_on(state):
    if state.all():
        raise ValueError("all are on")
    return 0.0


def nan_if_all_on(state):
    return np.nan if state.all() else 0.0


@pytest.mark.slow_except("nan_if_all_on-ladders")
@pytest.mark.parametrize(
    ("energy", "layout"), [(raises_if_all_on, "temperatures"), (nan_if_all_on, "ladders")]
)
def test_a_fault_in_a_users_model_is_raised_at_once_as_it_is_in_process(energy, layout, caplog):
    model = dmt.CustomModel(sweep_at_random, energy, n_units=16)
    options = {"betas": [1, 0.5], "n_chains": 40, "n_draws": 100_000, "keep": "none"}
    with pytest.raises(dmt.InputError) as here:
        dmt.sample(model, **options)
    with pytest.raises(dmt.InputError) as on_ray:
        dmt.sample(model, cluster="local", n_workers=2, layout=layout, **options)
    assert str(on_ray.value) == str(here.value)
    assert "Starting again" not in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("role", ["ReplicaGroup", "WholeLadders"], ids=["linked", "on its own"])
def test_a_frozen_actor_is_replaced(role, monkeypatch, caplog):
    model, options = oracles.random_rbm(30, 9), {"n_chains": 100, "n_draws": 100, "warmup": 20}
    expected, advance, frozen = dmt.sample(model, **options), Sampling.advance, []

    def advance_after_freezing(job, steps):
        if steps.start >= 20 and not frozen:
            frozen.append(next(process for name, process in actor_processes() if name == role))
            frozen[0].suspend()
        return advance(job, steps)

    monkeypatch.setattr(Sampling, "advance", advance_after_freezing)
    layout = "ladders" if role == "WholeLadders" else "temperatures"
    assert oracles.same_draws(
        dmt.sample(model, cluster="local", layout=layout, **options), expected
    )
    assert caplog.text.count("Starting again") == 1
    assert wait_for(lambda: not actor_processes(), 30)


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
