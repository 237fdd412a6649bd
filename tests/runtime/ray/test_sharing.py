"""Runs that share a cluster with others."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

import distributed_mt as dmt
from distributed_mt.machine import usable_cpus
from distributed_mt.runtime.base import Demand
from distributed_mt.runtime.placement import Placement
from distributed_mt.runtime.ray import connection, private_ray, ray_driver
from tests import oracles

pytestmark = [pytest.mark.ray, pytest.mark.skipif(usable_cpus() < 2, reason="needs two CPUs")]

ROWS = oracles.prototype_rows(100, 20)
TRAINING = {"n_hidden": 5, "epochs": 3, "n_chains": 8, "n_temperatures": 2, "progress": False}


@pytest.fixture
def ray(monkeypatch):
    """The private Ray, taken for someone else's."""
    connection.connect("local", timeout=120)
    monkeypatch.setattr(connection, "connect", lambda *_, **__: connection.Connection(False))
    return ray_driver.import_ray()


@pytest.mark.slow
def test_runs_that_each_want_every_cpu_take_turns_and_leave_random_alone(ray):
    def train(n_workers):
        options = {"worker_options": {"num_cpus": usable_cpus() // 2}, "layout": "ladders"}
        return dmt.train(ROWS, cluster="auto", n_workers=n_workers, **options, **TRAINING)

    expected, before = dmt.train(ROWS, **TRAINING), random.getstate()
    with ThreadPoolExecutor(3) as pool:
        assert all(oracles.same_run(run, expected) for run in pool.map(train, [2, 2, None]))
    assert random.getstate() == before


@pytest.mark.slow
def test_a_run_inside_a_placement_group_uses_its_bundles(ray):
    from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

    group = ray.util.placement_group([{"CPU": usable_cpus()}])
    strategy = PlacementGroupSchedulingStrategy(group)
    rows, options = ROWS, {"cluster": "auto", "startup_timeout": 60, **TRAINING}

    @ray.remote(num_cpus=usable_cpus(), scheduling_strategy=strategy)
    class Trial:
        def train(self):
            return dmt.train(rows, **options).model.fingerprint()

    try:
        trial = Trial.remote()
        assert ray.get(trial.train.remote()) == dmt.train(ROWS, **TRAINING).model.fingerprint()
    finally:
        ray.util.remove_placement_group(group)


def test_the_autoscaler_is_asked_for_what_the_work_can_fill_and_released(ray, monkeypatch):
    from ray.autoscaler import sdk

    from distributed_mt.runtime.ray.on_ray import OnRay

    asked, ask = [], sdk.request_resources
    monkeypatch.setattr(sdk, "request_resources", lambda **x: (asked.append(x), ask(**x)))
    runtime, plenty = OnRay(Placement(cluster="auto"), private=False), 10 * usable_cpus()
    try:
        runtime.allocate(Demand(default=plenty, maximum=plenty, worthwhile=1))
        assert not asked
        runtime.allocate(Demand(default=plenty, maximum=plenty, worthwhile=plenty))
        assert len(runtime.worker_nodes) * runtime.worker_threads.count <= usable_cpus()
    finally:
        runtime.close()
    assert (asked[0], asked[-1]) == ({"bundles": [{"CPU": 1}] * plenty}, {"bundles": []})


def test_workers_get_threads_only_on_many_cpus_and_without_waste():
    from distributed_mt.runtime.ray.worker_pool import threaded

    assert threaded(1000, [32] * 32) == (250, 4)
    assert threaded(120, [6] * 20) == (60, 2)
    assert threaded(16, [16]) == (16, 1)
    assert threaded(100, [1] * 100) == (100, 1)


def test_an_unchecked_series_of_ray_is_named(caplog):
    private_ray._warn_if_unchecked("2.61.3")
    assert not caplog.text
    private_ray._warn_if_unchecked("2.99.0")
    assert "but not with this 2.99.0" in caplog.text


def test_ray_client_is_refused(ray, monkeypatch):
    from ray.util import client

    monkeypatch.undo()
    monkeypatch.setattr(client.ray, "is_connected", lambda: True)
    with pytest.raises(dmt.InputError, match=r"through Ray Client.*ray job submit"):
        dmt.train(ROWS, cluster="auto", **TRAINING)
