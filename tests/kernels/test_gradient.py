from dataclasses import astuple, replace

import numpy as np
import pytest
from scipy.special import logit

from distributed_mt.kernels import bits
from distributed_mt.kernels.gradient import ONE
from distributed_mt.kernels.threads import Threads
from distributed_mt.models.parameters import Panels
from distributed_mt.models.rbm_statistics import Accumulator, WeightedStates
from distributed_mt.models.rbm_target import RBMTarget
from distributed_mt.models.reference import Reference
from distributed_mt.models.target import Sweeps
from tests import oracles


@pytest.mark.parametrize("density", [0.01, 0.5, 0.99])
@pytest.mark.parametrize(
    ("n_rows", "n_visible", "n_hidden"), [(301, 1101, 83), (67, 130, 17), (130, 5, 130)]
)
def test_the_sums_are_right_and_the_same_as_row_by_row(density, n_rows, n_visible, n_hidden):
    """Blocks of dense rows go through tables, and single rows through lists."""
    model = oracles.random_rbm(n_visible, n_hidden, scale=0.05)
    rows = np.random.default_rng(0).random((n_rows, n_visible)) < density
    target = RBMTarget.from_model(model, Reference.uniform(model.coding, n_hidden))
    packed, weights, dither = astuple(WeightedStates.evenly(bits.pack(rows)))

    def sums_of(parts):
        sums = Panels.zeros(n_visible, n_hidden, np.int32)
        accumulator = Accumulator(n_visible, n_hidden, Threads())
        for part in parts:
            accumulator.add(target, WeightedStates(packed[part], weights[part], dither[part]), sums)
        return sums.to_arrays()

    whole, singly = sums_of([slice(None)]), sums_of(slice(at, at + 1) for at in range(n_rows))
    exact = oracles.statistics(model, rows.astype(float), np.full(n_rows, 1 / n_rows))
    for ours, theirs, truth in zip(whole, singly, exact, strict=True):
        np.testing.assert_array_equal(ours, theirs)
        np.testing.assert_allclose(ours / ONE, truth, atol=1e-5)


@pytest.mark.parametrize("density", [0.02, 0.5])
@pytest.mark.parametrize(("n_chains", "n_threads"), [(40, 1), (700, 2)])
def test_fields_that_a_sweep_left_give_the_same_sums(density, n_chains, n_threads):
    model = oracles.random_rbm(600, 70, scale=0.02)
    model = replace(model, visible_bias=np.full(600, logit(density)))
    target = RBMTarget.from_model(model, Reference.uniform(model.coding, 70))
    rng, threads = np.random.default_rng(0), Threads(n_threads)
    data = bits.pack(rng.random((n_chains, 600)) < density)
    states = target.pack(data, 0, np.arange(n_chains))
    workspace = target.workspace(n_chains, threads, cache_bytes=1 << 30)
    target.sweep(states, Sweeps(np.ones(n_chains), np.arange(n_chains), 0, range(2)), workspace)
    rows = np.concatenate([data, rng.permutation(target.visible(states))])
    assert len(target.known_fields(rows).rows) == n_chains
    afresh, reused = (Panels.zeros(600, 70, np.int32) for _ in range(2))
    Accumulator(600, 70, threads).add(target, WeightedStates.evenly(rows), afresh)
    Accumulator(600, 70, threads).add(target, WeightedStates.evenly(rows), reused, after_sweep=True)
    np.testing.assert_array_equal(reused.pairs, afresh.pairs)
    workspace.claim(object())
    assert not len(target.known_fields(rows).rows)
