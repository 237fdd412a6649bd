import numpy as np
import pytest

from distributed_mt.kernels import bits
from distributed_mt.kernels.gradient import ONE
from distributed_mt.kernels.threads import Threads
from distributed_mt.models.parameters import Panels
from distributed_mt.models.rbm_statistics import Accumulator, WeightedStates
from distributed_mt.models.rbm_target import RBMTarget
from distributed_mt.models.reference import Reference
from tests import oracles


def summed(model, parts, threads=1):
    reference = Reference.from_base_rates(
        model.coding, np.full(model.n_visible, 0.2), np.full(model.n_hidden, 0.7)
    )
    target, sums = (
        RBMTarget.from_model(model, reference),
        Panels.zeros(*model.weights.shape, np.int32),
    )
    for factors in parts:
        Accumulator(*model.weights.shape, Threads(threads)).add(target, factors, sums)
    return sums.to_arrays()


def random_rows(count, n_units):
    rng = np.random.default_rng(0)
    return rng.integers(2, size=(count, n_units)), rng.normal(size=count) / count, rng.random(count)


@pytest.mark.parametrize("shape", [(1, 1), (64, 64), (130, 70)])
def test_sums_are_those_of_the_cold_model_whatever_the_reference(shape):
    model = oracles.random_rbm(*shape, scale=0.3)
    visible, weights, dither = random_rows(300, shape[0])
    ours = summed(model, [WeightedStates.of(bits.pack(visible), weights, dither)])
    for sums, expected in zip(ours, oracles.statistics(model, visible, weights), strict=True):
        np.testing.assert_allclose(sums / ONE, expected, atol=1e-7)


@pytest.mark.parametrize("count", [300, 2000])
def test_sums_depend_on_neither_order_nor_grouping_nor_threads(count):
    model = oracles.random_rbm(200, 150, scale=0.3)
    visible, weights, dither = random_rows(count, 200)
    order = np.random.default_rng(1).permutation(count)
    whole, *parts = (
        WeightedStates.of(bits.pack(visible[rows]), weights[rows], dither[rows])
        for rows in (slice(None), order[:77], order[77:])
    )
    for ours, theirs in zip(summed(model, parts, threads=3), summed(model, [whole]), strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_dither_keeps_terms_below_the_resolution_from_vanishing():
    model, count = oracles.random_rbm(3, 2), 50_000
    visible, weights = np.ones((count, 3)), np.full(count, 0.3 / ONE)
    expected = oracles.statistics(model, visible, weights)[0] * ONE
    dithered, plain = (
        summed(model, [WeightedStates.of(bits.pack(visible), weights, dither)])[0]
        for dither in (np.random.default_rng(0).random(count), np.full(count, 0.5))
    )
    np.testing.assert_allclose(dithered, expected, rtol=0.05)
    assert not plain.any()


@pytest.mark.parametrize("n_units", [64, 130, 256])
def test_rows_of_long_runs_give_the_same_bits_in_a_block_as_one_by_one(n_units):
    # A block of such rows is summed by runs, and a single row never is.
    weights = np.random.default_rng(0).normal(size=(n_units, 70))
    model = oracles.dmt.RBM(weights, np.zeros(n_units), -weights.sum(axis=0) / 2)
    flips, shares, dither = random_rows(100, n_units)
    visible = np.cumsum(np.random.default_rng(1).random(flips.shape) < 0.08, axis=1) % 2
    visible[:10], visible[10:20], visible[20:25] = 1 - visible[:10], flips[10:20], 1
    whole, *rows = (
        WeightedStates.of(bits.pack(visible[part]), shares[part], dither[part])
        for part in (slice(None), *([row] for row in range(100)))
    )
    expected = oracles.statistics(model, visible, shares)
    for ours, theirs, exact in zip(
        summed(model, [whole]), summed(model, rows), expected, strict=True
    ):
        np.testing.assert_array_equal(ours, theirs)
        np.testing.assert_allclose(ours / ONE, exact, atol=2e-7)
