"""Sums over every state of an RBM's smaller layer, with the other layer summed out, in float64.

A state is a (high, low) pair of bit patterns, and the other layer's logits are the sum of a row
of `high` and a row of `low`. Rows are padded with -inf to a multiple of `LANES`. If that layer is
categorical, a row is (state, unit), and each unit of padding is certain of its first state.
"""

from __future__ import annotations

import math

from numba import float64

from .exponential import exp_negative
from .jit import Array, inlined, kernel, reads, writes
from .simd import load, product, repeat, select, store, total
from .vector import Vector

LANES = 16
_FACTORS_PER_LOGARITHM = 960  # each is at most 2, so their product stays finite


@inlined
def _logits(high: Array, low: Array, start: int) -> tuple[Vector, Vector]:
    """Some logits x, and exp(-|x|)."""
    x = load(high, start, LANES) + load(low, start, LANES)
    return x, exp_negative(select(x > 0.0, 0.0 - x, x))


@kernel(reads(float64, 2), reads(float64, 2), writes(float64, 2), preloaded=False)
def add_softplus(high: Array, low: Array, out: Array) -> None:
    """Add Σ log(1 + exp(logit)) to `out[high, low]`."""
    width = high.shape[1]
    for j in range(len(low)):
        for i in range(len(high)):
            for first in range(0, width, _FACTORS_PER_LOGARITHM):
                linear, factors = repeat(0.0, float64, LANES), repeat(1.0, float64, LANES)
                for start in range(first, min(first + _FACTORS_PER_LOGARITHM, width), LANES):
                    x, small = _logits(high[i], low[j], start)
                    linear += select(x > 0.0, x, 0.0)
                    factors *= small + 1.0
                out[i, j] += total(linear) + math.log(product(factors))


@kernel(
    reads(float64, 2),
    reads(float64, 2),
    reads(float64, 2),
    writes(float64, 2),
    writes(float64, 2),
    preloaded=False,
)
def add_means(high: Array, low: Array, weights: Array, by_high: Array, by_low: Array) -> None:
    """Add each state's weight × sigmoid(logits) to its row of `by_high` and of `by_low`."""
    for j in range(len(low)):
        for i in range(len(high)):
            for start in range(0, high.shape[1] if weights[i, j] > 1e-30 else 0, LANES):
                x, small = _logits(high[i], low[j], start)
                means = select(x > 0.0, 1.0, small) / (small + 1.0) * weights[i, j]
                store(by_high, (i, start), load(by_high, (i, start), LANES) + means)
                store(by_low, (j, start), load(by_low, (j, start), LANES) + means)


@inlined
def _normaliser(high: Array, low: Array, start: int) -> tuple[Vector, Vector]:
    """Some categorical units' largest logits, and Σ exp(logit - largest) over their states."""
    peak, sums = repeat(-math.inf, float64, LANES), repeat(0.0, float64, LANES)
    for state in range(len(high)):
        x = load(high, (state, start), LANES) + load(low, (state, start), LANES)
        peak = select(x > peak, x, peak)
    for state in range(len(high)):
        x = load(high, (state, start), LANES) + load(low, (state, start), LANES)
        sums += exp_negative(x - peak)
    return peak, sums


@kernel(reads(float64, 3), reads(float64, 3), writes(float64, 2), preloaded=False)
def add_log_sums(high: Array, low: Array, out: Array) -> None:
    """Add Σ log Σ_state exp(logit) over categorical units to `out[high, low]`."""
    for j in range(len(low)):
        for i in range(len(high)):
            for start in range(0, high.shape[2], LANES):
                peak, sums = _normaliser(high[i], low[j], start)
                out[i, j] += total(peak) + math.log(product(sums))


@kernel(
    reads(float64, 3),
    reads(float64, 3),
    reads(float64, 2),
    writes(float64, 3),
    writes(float64, 3),
    preloaded=False,
)
def add_shares(high: Array, low: Array, weights: Array, by_high: Array, by_low: Array) -> None:
    """`add_means` for categorical units, with the softmax in place of the sigmoid."""
    for j in range(len(low)):
        for i in range(len(high)):
            for start in range(0, high.shape[2] if weights[i, j] > 1e-30 else 0, LANES):
                peak, sums = _normaliser(high[i], low[j], start)
                scale = weights[i, j] / sums
                for state in range(high.shape[1]):
                    upper, lower = (i, state, start), (j, state, start)
                    x = load(high, upper, LANES) + load(low, lower, LANES)
                    shares = exp_negative(x - peak) * scale
                    store(by_high, upper, load(by_high, upper, LANES) + shares)
                    store(by_low, lower, load(by_low, lower, LANES) + shares)
