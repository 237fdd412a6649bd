"""Runs that share a cluster with others."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import distributed_mt as dmt
from distributed_mt.machine import usable_cpus
from distributed_mt.runtime.base import Demand
from distributed_mt.runtime.placement import Placement
from distributed_mt.runtime.ray import connection, private_ray, ray_driver
from tests import oracles
from tests.runtime.watching import wait_for

pytestmark = [pytest.mark.ray, pytest.mark.skipif(usable_cpus() < 2, reason="needs two CPUs")]

ROWS = oracles.prototype_rows(100, 20)
TRAINING = {"n_hidden": 5, "epochs": 3, "n_chains": 8, "n_temperatures": 2, "progress": False}


@pytest.fixture
def ray(monkeypatch):
    """The private Ray, taken for someone else's."""
    connection.connect("local", timeout=120)
    monkeypatch.setattr(connection, "connect", lambda *_, **__: connection.Connection(False))
    return ray_driver.import_ray()


def reserved(ray, n_cpus):
    return ray.util.placement_group([{"CPU": n_cpus}])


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
        def train(self, **more):
            return dmt.train(rows, **options, **more).model.fingerprint()

    try:
        trial = Trial.remote()
        assert ray.get(trial.train.remote()) == dmt.train(ROWS, **TRAINING).model.fingerprint()
        with pytest.raises(dmt.InputError, match="has room for 0"):
            ray.get(trial.train.remote(worker_options={"label_selector": {"a": "b"}}))
    finally:
        ray.util.remove_placement_group(group)


@pytest.mark.slow
def test_tasks_that_fill_the_cluster_run_on_their_own_cpus_or_are_told_that_they_hold_them(ray):
    rows, options = ROWS, {"cluster": "auto", **TRAINING}

    @ray.remote(num_cpus=usable_cpus())
    def task(**more):
        return dmt.train(rows, **options, **more).model.fingerprint()

    expected = dmt.train(ROWS, **TRAINING).model.fingerprint()
    assert ray.get([task.remote(startup_timeout=30) for _ in range(2)]) == [expected] * 2
    with pytest.raises(dmt.ClusterError, match=r"holds \d+ of the CPUs itself.*num_cpus=0"):
        ray.get(task.remote(n_workers=1, startup_timeout=1))


@pytest.mark.slow
def test_cpus_that_others_free_are_taken_up_unless_someone_waits_or_they_are_of_no_use(ray):
    from distributed_mt.runtime.ray.worker_pool import PoolPlanner

    n_cpus, planner = usable_cpus(), PoolPlanner(Placement(cluster="auto"), private=False)
    demand, other = Demand(n_cpus, n_cpus, None, n_cpus), reserved(ray, n_cpus - 1)
    assert other.wait(30)
    pool = planner.reserve(demand, lambda: None, shrink_to_fit=False)
    try:
        assert len(pool.places) == 1
        assert not planner.could_grow(pool, demand)
        waiting = reserved(ray, n_cpus)
        ray.util.remove_placement_group(other)
        assert wait_for(lambda: ray.available_resources().get("CPU") == n_cpus - 1, 20)
        assert not planner.could_grow(pool, demand)
        ray.util.remove_placement_group(waiting)
        assert not planner.could_grow(pool, replace(demand, worthwhile=1))
        assert wait_for(lambda: planner.could_grow(pool, demand), 20)
        assert not planner.could_grow(pool, demand)
    finally:
        pool.release()
        planner.withdraw_request()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_gpus": 1}, "no node is large enough for a worker that needs 1 CPU, 1 GPU"),
        ({"label_selector": {"a": "b"}}, "no node matches the label_selector"),
    ],
)
def test_a_wait_names_what_the_cluster_lacks(ray, options, message):
    with pytest.raises(dmt.ClusterError, match=message):
        dmt.train(ROWS, cluster="auto", worker_options=options, startup_timeout=1, **TRAINING)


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


def test_new_workers_get_fresh_copies_of_shared_data_which_no_lost_node_can_hold(ray):
    from distributed_mt.runtime.ray.on_ray import OnRay

    runtime, demand = OnRay(Placement(cluster="auto"), private=False), Demand(1, 1)
    try:
        runtime.allocate(demand)
        first = runtime.share(ROWS, lasting=True)
        assert runtime.share(ROWS, lasting=True) == first
        runtime.allocate(demand)
        assert runtime.share(ROWS, lasting=True) != first
    finally:
        runtime.close()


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
