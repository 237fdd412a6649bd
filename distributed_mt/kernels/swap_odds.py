"""The odds of every swap that involves one slot of a ladder, many lanes at a time.

Rows of energies and of betas are `padded`; only `count` slots are real.
"""

from __future__ import annotations

import numpy as np
from numba import float64, int64

from .exponential import exp_negative
from .jit import Array, inlined
from .simd import lane_numbers, largest, load, repeat, select, store, total

LANES = 8


def whole_lanes(count: int) -> int:
    """`count`, rounded up to a multiple of `LANES`."""
    return count + -count % LANES


def padded(values: Array) -> Array:
    """A float64 copy whose last axis has whole lanes, and one more entry for their neighbours."""
    count = values.shape[-1]
    out = np.zeros((*values.shape[:-1], whole_lanes(count) + 1))
    out[..., :count] = values
    return out


@inlined
def log_odds(energies: Array, betas: Array, i: int, j: int) -> float:
    """log r_ij, the fall in total energy if slots i and j were swapped (eq. 3)."""
    return (betas[i] - betas[j]) * (energies[i] - energies[j])


@inlined
def all_odds(energies: Array, betas: Array, count: int, i: int, odds: Array) -> tuple[float, float]:
    """Write r_ik / exp(shift) for every k, i included. Returns the shift and their sum.

    The shift makes the largest of them 1, so energies of any size are safe.
    """
    peak = repeat(0.0, float64, LANES)
    for start in range(0, count, LANES):
        logs = (betas[i] - load(betas, start, LANES)) * (energies[i] - load(energies, start, LANES))
        logs = select(lane_numbers(int64, LANES) < count - start, logs, -np.inf)
        store(odds, start, logs)
        peak = select(logs > peak, logs, peak)
    shift, sums = largest(peak), repeat(0.0, float64, LANES)
    for start in range(0, count, LANES):
        values = exp_negative(load(odds, start, LANES) - shift)
        store(odds, start, values)
        sums += values
    return shift, total(sums)


@inlined
def capped(ratio: float, log_factor: float) -> float:
    """min(1, ratio × exp(log_factor)), for a ratio of moderate size."""
    small = total(exp_negative(repeat(-abs(log_factor), float64, 1)))
    if log_factor < 0:
        return min(1.0, ratio * small)
    return 1.0 if ratio >= small else ratio / small


@inlined
def pick(odds: Array, count: int, threshold: float) -> int:
    """The first slot at which the running sum of `odds` passes `threshold`."""
    chosen = 0
    for slot in range(count):
        if odds[slot] > 0:
            chosen = slot
            threshold -= odds[slot]
            if threshold < 0:
                break
    return chosen
