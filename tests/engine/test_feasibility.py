"""The estimate of a run's memory, against what NumPy allocates."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.engine import feasibility
from distributed_mt.runtime.placement import Placement
from tests import oracles

QUIET = {"progress": False, "n_workers": 1}


def with_rungs(model, count):
    """They are float32, as those of training are."""
    weights = (np.float32(rung / count * model.weights) for rung in range(count))
    return replace(model, trajectory=[replace(model, weights=x) for x in weights])


def estimate_over_peak(run):
    tracemalloc.start()
    try:
        result = run()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    stored = result.out is not None
    needs = feasibility.memory_needs(
        result.settings,
        result.model._shape,
        Placement(),
        stored=stored,
        model_bytes=result.model._working_bytes,
    )
    return sum(needs.values()) / peak


def sample(n_visible, n_hidden):
    model = with_rungs(oracles.random_rbm(n_visible, n_hidden, scale=0.01), 24)
    return dmt.sample(model, n_chains=50, warmup=0, n_draws=4, **QUIET)


def train(n_visible, n_hidden, **options):
    rows = oracles.prototype_rows(20, n_visible)
    return dmt.train(rows, n_hidden=n_hidden, epochs=1, tempering="trajectory", **QUIET, **options)


@pytest.mark.slow
def test_sampling_counts_every_rung():
    sample(8, 4)  # kernels take memory to load
    assert 0.8 < estimate_over_peak(lambda: sample(512, 256)) < 1.3


@pytest.mark.slow
def test_training_counts_its_reservoir_and_its_rungs():
    train(8, 4)
    assert 0.8 < estimate_over_peak(lambda: train(512, 256, learning_rate=1e-3)) < 2


@pytest.mark.parametrize("run", [sample, train])
def test_a_trajectory_that_cannot_fit_is_refused_at_once(run, monkeypatch):
    monkeypatch.setattr(feasibility, "usable_memory", lambda: 12e6)
    with pytest.raises(dmt.InputError, match="most is for the trajectory, so use tempering="):
        run(512, 256)


def test_temperatures_fit_where_the_trajectory_does_not(monkeypatch):
    monkeypatch.setattr(feasibility, "usable_memory", lambda: 12e6)
    model = with_rungs(oracles.random_rbm(512, 256, scale=0.01), 24)
    assert dmt.sample(model, n_chains=4, betas=[1, 0], warmup=0, n_draws=1, **QUIET).n_draws == 1


def on_a_long_ladder(count):
    betas = np.linspace(1, 0.5, count)
    model = oracles.random_rbm(8, 4)
    return dmt.sample(model, n_chains=count, betas=betas, warmup=2, n_draws=4, **QUIET)


def dense_ising(count):
    model = dmt.Ising(np.broadcast_to(0.1 / count, (count, count)))
    return dmt.sample(model, method="gibbs", n_chains=2, warmup=0, n_draws=2, **QUIET)


@pytest.mark.parametrize(("run", "size"), [(on_a_long_ladder, 600), (dense_ising, 2000)])
def test_what_grows_as_a_square_is_counted(run, size, monkeypatch):
    run(8)
    assert 0.8 < estimate_over_peak(lambda: run(size)) < 1.3
    monkeypatch.setattr(feasibility, "usable_memory", lambda: 12e6)
    with pytest.raises(dmt.InputError, match=r"lower n_temperatures|a smaller model"):
        run(size)
