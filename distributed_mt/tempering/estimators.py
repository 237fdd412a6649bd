"""Estimators: how much each slot of a ladder counts towards an expectation at β = 1.

An estimator writes a row of `weights`, summing to 1, for each ladder. The weights belong to the
arrangement whose `energies` they were computed from, and to no later one.
"""

from __future__ import annotations

from collections.abc import Callable

from numba import float64

from ..kernels.jit import Array, kernel, reads, writes
from ..kernels.swap_odds import all_odds
from .exchange import acceptance

Estimator = Callable[[Array, Array, Array, Array], None]


def cold_chain(_energies: Array, _betas: Array, _scratch: Array, weights: Array) -> None:
    """Only the chain at β = 1 counts."""
    weights[:] = 0.0
    weights[:, 0] = 1.0


@kernel(writes(float64, 2), reads(float64, 1), writes(float64, 2), writes(float64, 2))
def weighted_average(energies: Array, betas: Array, scratch: Array, weights: Array) -> None:
    """Eq. 6: the chance that each chain would be the cold one after one more exchange.

    That exchange has to leave the joint distribution unchanged, or the average is biased. So i is
    always the cold slot, and both sums of the acceptance pivot on it: min(1, S_0(X) / S_0(X')).
    """
    count, odds, spare = weights.shape[1], scratch[0], scratch[1]
    for ladder in range(len(weights)):
        energy, leaving = energies[ladder], 0.0
        shift, odds_sum = all_odds(energy, betas, count, 0, odds)
        for j in range(1, count):
            weight = odds[j] / odds_sum  # p(j | 0), eq. 4
            if weight > 0:
                weight *= acceptance(energy, betas, count, 0, j, 0, shift, odds_sum, spare)
            weights[ladder, j] = weight
            leaving += weight
        weights[ladder, 0] = max(0.0, 1.0 - leaving)
