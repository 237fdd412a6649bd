"""The exchange rules. Equation numbers are those of Brakel, Dieleman and Schrauwen.

X is an arrangement of a ladder's chains over its slots, and X' is X with slots i and j swapped.
S_i(X) is the sum over k of the joint density of X with i and k swapped. On the linear path, the
paper's energy is U = E - E_ref.

A rule is a pure function of the path's `ratios` and of uniform `noise`, both with a row per ladder.
It permutes the scores and `sources` in place, and adds to `counts`, (2, slot, slot), the pairs that
it proposed and those that it swapped.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from numba import float64, int64

from ..kernels.jit import Array, inlined, reads, writes
from ..kernels.swap_odds import capped, pick
from .ratios import SwapRatios, all_ratios, log_ratio, ratio_kernel, swap_scores

_rule = ratio_kernel(
    writes(int64, 2), reads(float64, 3), int64, writes(float64, 1), writes(int64, 3)
)


@inlined
def _settle(accepted: bool, i: int, j: int, scores: Array, sources: Array, counts: Array) -> None:
    counts[0, i, j] += 1
    if accepted:
        counts[1, i, j] += 1
        swap_scores(scores, i, j)
        sources[i], sources[j] = sources[j], sources[i]


@inlined
def acceptance(
    scores: Array, betas: Array, count: int, i: int, j: int, pivot: int,
    shift: float, odds_sum: float, spare: Array,
) -> float:  # fmt: skip
    """min(1, S_i(X) / S_pivot(X')), given what `all_ratios` returned for slot i of X."""
    gain = log_ratio(scores, betas, i, j)
    swap_scores(scores, i, j)
    shift_after, odds_sum_after = all_ratios(scores, betas, count, pivot, spare)
    swap_scores(scores, i, j)
    return capped(odds_sum / odds_sum_after, shift - shift_after - gain)


@_rule
def _any_pair(
    ratios: SwapRatios,
    sources: Array,
    noise: Array,
    _first_attempt: int,
    odds: Array,
    counts: Array,
) -> None:
    count, betas = sources.shape[1], ratios.betas
    for ladder in range(len(sources)):
        scores = ratios.scores[ladder]
        for u in noise[ladder]:
            i = int(u[0] * count)
            shift, odds_sum = all_ratios(scores, betas, count, i, odds)
            j = pick(odds, count, u[1] * odds_sum)  # eq. 4
            accepted = j != i and u[2] < acceptance(  # eq. 5
                scores, betas, count, i, j, j, shift, odds_sum, odds
            )
            _settle(accepted, i, j, scores, sources[ladder], counts)


@_rule
def _random_neighbours(
    ratios: SwapRatios,
    sources: Array,
    noise: Array,
    _first_attempt: int,
    _odds: Array,
    counts: Array,
) -> None:
    for ladder in range(len(sources)):
        scores = ratios.scores[ladder]
        for u in noise[ladder]:
            i = int(u[0] * (sources.shape[1] - 1))
            accepted = u[1] < capped(1.0, log_ratio(scores, ratios.betas, i, i + 1))
            _settle(accepted, i, i + 1, scores, sources[ladder], counts)


@_rule
def _alternating_neighbours(
    ratios: SwapRatios,
    sources: Array,
    noise: Array,
    first_attempt: int,
    _odds: Array,
    counts: Array,
) -> None:
    for ladder in range(len(sources)):
        scores = ratios.scores[ladder]
        for attempt, u in enumerate(noise[ladder]):
            for i in range((first_attempt + attempt) % 2, sources.shape[1] - 1, 2):
                accepted = u[i // 2] < capped(1.0, log_ratio(scores, ratios.betas, i, i + 1))
                _settle(accepted, i, i + 1, scores, sources[ladder], counts)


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
