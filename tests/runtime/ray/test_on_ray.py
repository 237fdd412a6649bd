from collections import Counter

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.machine import usable_cpus
from tests import oracles
from tests.models import own
from tests.runtime.actors import actor_processes
from tests.runtime.watching import wait_for

pytestmark = [pytest.mark.ray, pytest.mark.skipif(usable_cpus() < 2, reason="needs two CPUs")]

# Large enough that two threads share the work, and that the weights do not fit in a Ray call.
DATA = oracles.prototype_rows(400, 300) * 0.9
CHAINS = {"n_chains": 200, "n_temperatures": 4, "seed": 11}
TRAINING = {"n_hidden": 130, "epochs": 2, "momentum": 0.5, "weight_decay": 1e-3, **CHAINS}
SAMPLING = {"n_draws": 20, "warmup": 5, "thin": 2, "keep": "all", "beta_min": 0.9, **CHAINS}


@pytest.fixture(scope="module")
def serial():
    run = dmt.train(DATA, n_workers=1, **TRAINING)
    return run, dmt.sample(run.model, n_workers=1, **SAMPLING)


@pytest.mark.slow_except("2 threads", "a group per temperature")
@pytest.mark.parametrize(
    ("place", "actors"),
    [
        ({"n_workers": 2}, {}),
        ({"cluster": "local", "n_workers": 4}, {"ReplicaGroup": 4, "Coordinator": 1}),
        ({"cluster": "local", "n_workers": 2, "layout": "ladders"}, {"WholeLadders": 2}),
    ],
    ids=["2 threads", "a group per temperature", "ladders"],
)
def test_one_seed_gives_the_same_bits_everywhere(serial, place, actors):
    seen = []
    run = dmt.train(DATA, callback=lambda _: seen.append(actor_processes()), **TRAINING, **place)
    assert oracles.same_run(run, serial[0])
    assert Counter(name for name, _ in seen[-1]) == (actors and actors | {"ParameterServer": 1})
    assert oracles.same_draws(dmt.sample(run.model, **SAMPLING, **place), serial[1])
    assert wait_for(lambda: not actor_processes(), 20)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "n_chains", "layout"),
    [("fpcd", 1100, "temperatures"), ("cd", 150, "ladders"), ("tt", 30, "temperatures")],
    ids=["dense sums under fast weights", "rows sent to the chains", "tempered transitions"],
)
def test_methods_without_exchanges_give_the_same_bits_on_ray(method, n_chains, layout):
    options = {**TRAINING, "method": method, "n_temperatures": None, "n_chains": n_chains}
    on_ray = dmt.train(DATA, cluster="local", n_workers=2, layout=layout, **options)
    assert oracles.same_run(on_ray, dmt.train(DATA, **options))


@pytest.mark.slow_except("own")
@pytest.mark.parametrize("kind", ["categorical", "ising", "own"])
def test_every_kind_of_model_gives_the_same_bits_on_ray(kind):
    place, options = {"cluster": "local", "n_workers": 2, "layout": "ladders"}, SAMPLING
    if kind == "categorical":
        states = np.random.default_rng(0).integers(5, size=(200, 40))
        learning = {"visible": kind, "l1": 1e-4, "row_weights": np.arange(200), **TRAINING}
        run = dmt.train(states, **learning, cluster="local", n_workers=1)
        assert oracles.same_run(run, dmt.train(states, **learning))
        model, options = run.model, {**SAMPLING, "clamp": np.where(states > 2, -1, states)[:5]}
    elif kind == "ising":
        model = oracles.random_ising(100, scale=0.1)
    else:
        model = own.ring(np.linspace(-1, 1, 70))
    on_ray, here = dmt.sample(model, **options, **place), dmt.sample(model, **options)
    assert oracles.same_draws(on_ray, here)
    assert model.n_hidden or np.array_equal(on_ray.lowest_state, here.lowest_state)


@pytest.mark.slow
def test_a_ladder_that_changes_its_length_keeps_its_actors_and_its_bits():
    rows, place = (
        oracles.prototype_rows(400, 60),
        {"cluster": "local", "n_workers": 2},
    )
    options, seen = {"n_hidden": 8, "epochs": 14, "batch_size": 20, "learning_rate": 0.3}, []
    run = dmt.train(
        rows, callback=lambda _: seen.append(set(actor_processes())), **options, **place
    )
    assert len(set(run.metrics["n_temperatures"].to_pylist())) > 1
    assert seen[0] <= seen[-1]
    assert oracles.same_run(run, dmt.train(rows, **options))
    options = {"n_chains": 120, "n_draws": 40, "warmup": 64}
    draws = dmt.sample(run.model, layout="ladders", **options, **place)
    assert draws.settings.n_temperatures != 20
    assert oracles.same_draws(draws, dmt.sample(run.model, **options))


@pytest.mark.slow
def test_annealing_on_ray_gives_the_same_bits(serial):
    options = {"n_steps": 100, "n_chains": 33}
    on_ray = dmt.log_partition(serial[0].model, cluster="local", n_workers=2, **options)
    assert on_ray == dmt.log_partition(serial[0].model, n_workers=1, **options)


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ({"n_workers": usable_cpus() + 5}, f"use n_workers={usable_cpus()} or fewer"),
        ({"worker_options": {"num_cpus": usable_cpus() + 1}}, "no room for a worker"),
        ({"worker_options": {"resources": {"quantum": 1}}}, "1 quantum"),
    ],
)
def test_asking_a_private_ray_for_more_than_the_machine_has_fails_at_once(tmp_path, place, message):
    with pytest.raises(dmt.InputError, match=message):
        dmt.train(DATA, cluster="local", out=tmp_path / "run", **TRAINING, **place)
    assert not (tmp_path / "run").exists()


def test_a_joined_cluster_is_waited_for_visibly_and_not_for_ever(monkeypatch, caplog):
    from distributed_mt.runtime.ray import connection

    connection.connect("local", timeout=120)
    monkeypatch.setattr(
        connection, "connect", lambda *_, **__: connection.Connection(private=False)
    )
    monkeypatch.setattr("distributed_mt.runtime.ray.worker_pool._REMINDER_SECONDS", 1.0)
    too_large = {"worker_options": {"num_cpus": usable_cpus() + 1}, "startup_timeout": 3}
    with pytest.raises(dmt.ClusterError, match=r"actors have started.*add nodes"):
        dmt.train(DATA, cluster="auto", **too_large, **TRAINING)
    assert "Waiting for the cluster" in caplog.text
