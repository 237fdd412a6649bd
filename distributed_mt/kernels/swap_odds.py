"""Small pieces of the exchange rules: padding to whole vectors, and safe odds."""

from __future__ import annotations

import numpy as np
from numba import float64

from .exponential import exp_negative
from .jit import Array, inlined
from .simd import repeat, total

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
