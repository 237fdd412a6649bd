import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from distributed_mt.kernels.swap_odds import padded
from distributed_mt.tempering.estimators import average_by_chain, cold_chain, weighted_average
from distributed_mt.tempering.exchange import MULTI_TEMPERING
from tests.tempering.exact_moves import moves, ratios_of, swap_weights, swapped

BETAS = np.array([1, 0.7, 0.4, 0.1])
LEVELS = np.array([0, 1.3, 2.9, 4.0])
TRUTH = 0.436239


def shipped(estimator):
    def weights(energies, betas):
        out = np.empty((1, len(betas)))
        estimator(ratios_of(energies, betas), np.empty((2, len(padded(betas)))), out)
        return out[0]

    return weights


def misread(pivots):
    """Eq. 6 with the acceptance of eq. 5, averaged over some choices of i."""

    def weights(energies, betas):
        out = np.zeros(len(betas))
        for i, j in itertools.product(pivots, range(len(betas))):
            before = swap_weights(energies, betas, i)
            accept = min(1, before.sum() / swap_weights(swapped(energies, i, j), betas, j).sum())
            out[j] += accept * before[j] / before.sum()
            out[0] += (1 - accept) * before[j] / before.sum()
        return out / len(pivots)

    return weights


def estimated_distribution(weights, levels=LEVELS, betas=BETAS, log_reference=0.0):
    """The estimator's mean for each level's indicator, over every arrangement."""
    at = softmax(log_reference - np.outer(betas, levels), axis=1)
    mean = np.zeros(len(levels))
    for chains in map(list, itertools.product(range(len(levels)), repeat=len(betas))):
        np.add.at(
            mean, chains, at[range(len(betas)), chains].prod() * weights(levels[chains], betas)
        )
    return mean


@pytest.mark.parametrize("estimator", [weighted_average, cold_chain])
def test_the_shipped_estimators_are_unbiased(estimator):
    mean = estimated_distribution(shipped(estimator))
    np.testing.assert_allclose(mean, softmax(-LEVELS), atol=1e-14)
    assert mean @ LEVELS == pytest.approx(TRUTH, abs=5e-7)


@pytest.mark.parametrize(("pivots", "value"), [(range(4), 0.986492), ([0], 0.491463)])
def test_both_other_readings_of_equation_6_are_biased(pivots, value):
    mean = estimated_distribution(misread(pivots)) @ LEVELS
    assert mean == pytest.approx(value, abs=5e-7)
    assert mean != pytest.approx(TRUTH, abs=0.05)


def test_the_weights_are_unbiased_under_a_skewed_reference_and_on_a_long_ladder():
    levels, log_reference = np.array([-5001.0, -4997.5]), np.log([0.1, 0.9])
    mean = estimated_distribution(
        shipped(weighted_average), levels, np.linspace(1, 0, 10), log_reference
    )
    np.testing.assert_allclose(mean, softmax(log_reference - levels), atol=1e-12)


def weighed_twice(*, by_chain):
    """The mean weights, over every outcome of an attempt between two weighings."""

    def weights(energies, betas):
        out = np.zeros(len(betas))
        for order, chance in moves(MULTI_TEMPERING, energies, betas).items():
            sums, unmoved = np.zeros((1, len(betas))), range(len(betas))
            for is_last, chains in enumerate((unmoved, order)):
                now = shipped(weighted_average)(energies[list(chains)], betas)[None]
                average_by_chain(
                    now, np.array([chains if by_chain else unmoved]), is_last == 1, 2, sums
                )
            out[list(order)] += chance * now[0]
        return out

    return weights


def test_weighings_averaged_by_chain_are_unbiased_and_by_slot_are_not():
    levels, betas = LEVELS[[0, 2]], BETAS[[0, 2, 3]]
    right, wrong = (
        estimated_distribution(weighed_twice(by_chain=x), levels, betas) for x in (True, False)
    )
    np.testing.assert_allclose(right, softmax(-levels), atol=1e-12)
    assert abs(wrong[0] - right[0]) > 0.005


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=20))
def test_weights_are_a_distribution_for_any_energies(energies):
    weights = shipped(weighted_average)(energies, np.linspace(1, 0, len(energies)))
    assert (weights >= 0).all()
    assert weights.sum() == pytest.approx(1, abs=1e-12)
