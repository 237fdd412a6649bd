"""Estimators: how much each slot of a ladder counts towards an expectation under the model.

An estimator writes a row of `weights`, summing to 1, for each ladder. The weights belong to the
arrangement whose `ratios` they were computed from, and to no later one.
"""

from __future__ import annotations

from collections.abc import Callable

from numba import boolean, float64, int64

from ..kernels.jit import Array, kernel, reads, writes
from .exchange import acceptance
from .ratios import SwapRatios, all_ratios, ratio_kernel

Estimator = Callable[[SwapRatios, Array, Array], None]


def cold_chain(_ratios: SwapRatios, _scratch: Array, weights: Array) -> None:
    """Only the chain at the cold end counts."""
    weights[:] = 0.0
    weights[:, 0] = 1.0


@ratio_kernel(writes(float64, 2), writes(float64, 2))
def weighted_average(ratios: SwapRatios, scratch: Array, weights: Array) -> None:
    """Eq. 6: the chance that each chain would be the cold one after one more exchange.

    That exchange has to leave the joint distribution unchanged, or the average is biased. So i is
    always the cold slot, and both sums of the acceptance pivot on it: min(1, S_0(X) / S_0(X')).
    """
    count, odds, spare = weights.shape[1], scratch[0], scratch[1]
    for ladder in range(len(weights)):
        scores, betas, leaving = ratios.scores[ladder], ratios.betas, 0.0
        shift, odds_sum = all_ratios(scores, betas, count, 0, odds)
        for j in range(1, count):
            weight = odds[j] / odds_sum  # p(j | 0), eq. 4
            if weight > 0:
                weight *= acceptance(scores, betas, count, 0, j, 0, shift, odds_sum, spare)
            weights[ladder, j] = weight
            leaving += weight
        weights[ladder, 0] = max(0.0, 1.0 - leaving)


@kernel(writes(float64, 2), reads(int64, 2), boolean, int64, writes(float64, 2))
def average_by_chain(
    weights: Array, sources: Array, is_last: bool, count: int, by_chain: Array
) -> None:
    """Add one of `count` weighings to the chains' sums, and after the last write their means.

    Exchanges leave the joint distribution unchanged, so each weighing is unbiased, and so is the
    mean of a fixed number of them. `sources` says which chain is in each slot now.
    """
    for ladder in range(len(weights)):
        for slot, chain in enumerate(sources[ladder]):
            by_chain[ladder, chain] += weights[ladder, slot]
            if is_last:
                weights[ladder, slot] = by_chain[ladder, chain] / count
