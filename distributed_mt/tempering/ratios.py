"""The ratios of swaps, in the two forms in which a path hands them to the compiled rules.

A rule or an estimator reaches them only through `log_ratio`, `all_ratios` and `swap_scores`, so it
is written once and compiled for each form. In those, `scores` is one ladder's.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import float64, int64
from numba.core import types

from ..kernels.exponential import exp_negative
from ..kernels.jit import Array, inlined, kernel, writes
from ..kernels.simd import lane_numbers, largest, load, repeat, select, store, total
from ..kernels.swap_odds import LANES, padded


class SwapRatios(NamedTuple):
    """The ratio of any swap within some ladders. An exchange permutes `scores` in place.

    Attributes:
        scores: The energies U, (ladder, padded slot), or a table of log densities, (ladder,
            slot, rung). The table holds -inf at any rung that is closed to a slot's chain.
        betas: Padded like the energies. A table has none.
    """

    scores: Array
    betas: Array

    @classmethod
    def linear(cls, energies: Array, betas: Array) -> SwapRatios:
        """The tuned form, for log densities of -β U and a term that no rung changes."""
        return cls(padded(energies), padded(betas))

    @classmethod
    def tabled(cls, log_densities: Array) -> SwapRatios:
        """The general form."""
        return cls(np.array(log_densities, np.float64, order="C"), np.empty(0))

    def of_ladders(self, part: slice) -> SwapRatios:
        """A view of some of the ladders."""
        return SwapRatios(self.scores[part], self.betas)


def ratio_kernel(*signature: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Like `kernel`, for a function that takes `SwapRatios` before these arguments."""

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        by_axes = {
            axes: kernel(
                types.NamedTuple((writes(float64, axes), writes(float64, 1)), SwapRatios),
                *signature,
                preloaded=axes == 2,
            )(function)
            for axes in (2, 3)
        }

        @functools.wraps(function)
        def call(ratios: SwapRatios, *arguments: Any) -> None:
            by_axes[ratios.scores.ndim](ratios, *arguments)

        return call

    return decorate


@inlined
def log_ratio(scores: Array, betas: Array, i: int, j: int) -> float:
    """log r_ij, the gain in joint log density if slots i and j were swapped (eq. 3)."""
    if scores.ndim == 1:
        return (betas[i] - betas[j]) * (scores[i] - scores[j])
    return (scores[i, j] - scores[i, i]) + (scores[j, i] - scores[j, j])


@inlined
def swap_scores(scores: Array, i: int, j: int) -> None:
    """Let the chains in slots i and j change places."""
    if scores.ndim == 1:
        scores[i], scores[j] = scores[j], scores[i]
    else:
        for rung in range(scores.shape[1]):
            scores[i, rung], scores[j, rung] = scores[j, rung], scores[i, rung]


@inlined
def _log_ratios(scores: Array, betas: Array, count: int, i: int, start: int, spare: Array) -> Any:
    """`log_ratio` of slot i with a vector of slots from `start` on."""
    if scores.ndim == 1:
        return (betas[i] - load(betas, start, LANES)) * (scores[i] - load(scores, start, LANES))
    for j in range(start, min(start + LANES, count)):
        spare[j] = log_ratio(scores, betas, i, j)
    return load(spare, start, LANES)


@inlined
def all_ratios(scores: Array, betas: Array, count: int, i: int, out: Array) -> tuple[float, float]:
    """Write r_ik / exp(shift) for all `count` slots k, i included. Returns the shift and their sum.

    The shift makes the largest of them 1, so scores of any size are safe.
    """
    peak = repeat(0.0, float64, LANES)
    for start in range(0, count, LANES):
        logs = _log_ratios(scores, betas, count, i, start, out)
        logs = select(lane_numbers(int64, LANES) < count - start, logs, -np.inf)
        store(out, start, logs)
        peak = select(logs > peak, logs, peak)
    shift, sums = largest(peak), repeat(0.0, float64, LANES)
    for start in range(0, count, LANES):
        values = exp_negative(load(out, start, LANES) - shift)
        store(out, start, values)
        sums += values
    return shift, total(sums)
