"""The exchange rules. Equation numbers are those of Brakel, Dieleman and Schrauwen.

X is an arrangement of a ladder's chains over its slots, and X' is X with slots i and j swapped.
The paper's energy is U = E - E_ref here, and S_i(X) = Σ_k exp(-E(X with i and k swapped)).

A rule is a pure function of the energies and of uniform `noise`, both with a row per ladder. It
permutes `energies` and `sources` in place, and counts what it tried in `proposals` and `swaps`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from numba import float64, int64

from ..kernels.jit import Array, inlined, kernel, reads, writes
from ..kernels.swap_odds import all_odds, capped, log_odds, pick

_rule = kernel(
    writes(float64, 2), writes(int64, 2), reads(float64, 1), reads(float64, 3), int64,
    writes(float64, 1), writes(int64, 2), writes(int64, 2),
)  # fmt: skip


@inlined
def swap(values: Array, i: int, j: int) -> None:
    """Exchange two entries."""
    values[i], values[j] = values[j], values[i]


@inlined
def _settle(
    accepted: bool, i: int, j: int, energies: Array, sources: Array, proposals: Array, swaps: Array
) -> None:
    proposals[i, j] += 1
    if accepted:
        swaps[i, j] += 1
        swap(energies, i, j)
        swap(sources, i, j)


@inlined
def acceptance(
    energies: Array, betas: Array, count: int, i: int, j: int, pivot: int,
    shift: float, odds_sum: float, spare: Array,
) -> float:  # fmt: skip
    """min(1, S_i(X) / S_pivot(X')), given what `all_odds` returned for slot i of X."""
    gain = log_odds(energies, betas, i, j)
    swap(energies, i, j)
    shift_after, odds_sum_after = all_odds(energies, betas, count, pivot, spare)
    swap(energies, i, j)
    return capped(odds_sum / odds_sum_after, shift - shift_after - gain)


@_rule
def _any_pair(
    energies: Array, sources: Array, betas: Array, noise: Array, _first_attempt: int,
    odds: Array, proposals: Array, swaps: Array,
) -> None:  # fmt: skip
    count = sources.shape[1]
    for ladder in range(len(sources)):
        energy = energies[ladder]
        for u in noise[ladder]:
            i = int(u[0] * count)
            shift, odds_sum = all_odds(energy, betas, count, i, odds)
            j = pick(odds, count, u[1] * odds_sum)  # eq. 4
            accepted = j != i and u[2] < acceptance(  # eq. 5
                energy, betas, count, i, j, j, shift, odds_sum, odds
            )
            _settle(accepted, i, j, energy, sources[ladder], proposals, swaps)


@_rule
def _random_neighbours(
    energies: Array, sources: Array, betas: Array, noise: Array, _first_attempt: int,
    _odds: Array, proposals: Array, swaps: Array,
) -> None:  # fmt: skip
    for ladder in range(len(sources)):
        for u in noise[ladder]:
            i = int(u[0] * (sources.shape[1] - 1))
            accepted = u[1] < capped(1.0, log_odds(energies[ladder], betas, i, i + 1))
            _settle(accepted, i, i + 1, energies[ladder], sources[ladder], proposals, swaps)


@_rule
def _alternating_neighbours(
    energies: Array, sources: Array, betas: Array, noise: Array, first_attempt: int,
    _odds: Array, proposals: Array, swaps: Array,
) -> None:  # fmt: skip
    for ladder in range(len(sources)):
        for attempt, u in enumerate(noise[ladder]):
            for i in range((first_attempt + attempt) % 2, sources.shape[1] - 1, 2):
                accepted = u[i // 2] < capped(1.0, log_odds(energies[ladder], betas, i, i + 1))
                _settle(accepted, i, i + 1, energies[ladder], sources[ladder], proposals, swaps)


@dataclass(frozen=True)
class ExchangeRule:
    """A rule, and what it needs for a ladder of a given number of temperatures.

    Attributes:
        apply: The kernel. Its `noise` has shape (ladder, attempt, `noise_width`).
        noise_width: Uniforms per attempt.
        default_attempts: Attempts per step unless the user says otherwise.
    """

    apply: Callable[..., None]
    noise_width: Callable[[int], int]
    default_attempts: Callable[[int], int]


MULTI_TEMPERING = ExchangeRule(_any_pair, lambda _: 3, lambda count: count)
"""Any slot i, with a partner j drawn by eq. 4 and accepted by eq. 5."""

RANDOM_NEIGHBOURS = ExchangeRule(_random_neighbours, lambda _: 2, lambda count: count)
"""The paper's parallel tempering: one pair of neighbours, picked uniformly."""

ALTERNATING_NEIGHBOURS = ExchangeRule(
    _alternating_neighbours, lambda count: count // 2, lambda _: 1
)
"""All even pairs of neighbours in one attempt, and all odd pairs in the next."""
