"""Draws, cumulants and moments of hidden units of every kind, given their inputs in float32."""

from __future__ import annotations

from typing import Annotated, NamedTuple

from numba import float32, float64, int32, int64, uint64

from . import truncated_normal
from .conditionals import LANES, bernoulli
from .exponential import exp_minus_abs, logarithms, sigmoid
from .jit import Array, inlined, kernel, reads, writes
from .philox import unit_noise
from .simd import convert, lane_numbers, load, repeat, select, store, total
from .vector import Vector

BINARY, GAUSSIAN, RELU, DRELU = range(4)
"""In the order of `HIDDEN_KINDS`."""

_SQRT_2_PI = 2.5066282746310002


class Units(NamedTuple):
    """A layer of `size` units of one `kind`.

    Attributes:
        table: (4, padded unit): each one's bias and 1 / √precision, and then the same below zero.
    """

    kind: Annotated[int, int64]
    size: Annotated[int, int64]
    table: Annotated[Array, reads(float32, 2)]


class Noise(NamedTuple):
    """What fixes the random numbers of some chains; see `kernels.philox`."""

    seed: Annotated[int, uint64]
    purpose: Annotated[int, int64]
    tick: Annotated[int, int64]
    streams: Annotated[Array, reads(int64, 1)]


class _Side(NamedTuple):
    """A rectified unit: `spread` times a truncated normal, as `truncated_normal` writes that."""

    centre: Vector
    spread: Vector
    factor: Vector
    exponent: Vector
    mean: Vector


@inlined
def _side(units: Units, at: int, inputs: Vector, row: int) -> _Side:
    """Row 0 is the side above zero, and row 2 the mirror image of that below."""
    spread = load(units.table, (row + 1, at), LANES)
    centre = (inputs + load(units.table, (row, at), LANES)) * spread * (1 - row)
    factor, exponent, mean = truncated_normal.integral(centre)
    return _Side(centre, spread, factor, exponent, mean)


@inlined
def _masses(above: _Side, below: _Side) -> tuple[Vector, Vector, Vector]:
    """The integrals of both sides, as two factors on one exponential, and its exponent."""
    is_above, small = (
        above.exponent > below.exponent,
        exp_minus_abs(above.exponent - below.exponent),
    )
    return (
        above.spread * above.factor * select(is_above, 1.0, small),
        below.spread * below.factor * select(is_above, small, 1.0),
        select(is_above, above.exponent, below.exponent),
    )


@inlined
def cumulant_and_mean(units: Units, at: int, inputs: Vector) -> tuple[Vector, Vector]:
    """Γ and Γ′ of the units from `at` on. Both are 0 beyond the last."""
    fields, spread = inputs + load(units.table, (0, at), LANES), load(units.table, (1, at), LANES)
    if units.kind == BINARY:
        factor, exponent = exp_minus_abs(fields) + 1.0, select(fields > 0.0, fields, 0.0)
        mean = sigmoid(fields)
    elif units.kind == GAUSSIAN:
        mean = fields * spread * spread
        factor, exponent = spread * _SQRT_2_PI, fields * mean * 0.5
    else:
        above = _side(units, at, inputs, 0)
        factor, exponent, mean = spread * above.factor, above.exponent, spread * above.mean
        if units.kind == DRELU:
            below = _side(units, at, inputs, 2)
            up, down, exponent = _masses(above, below)
            factor, mean = up + down, (up * mean - down * below.spread * below.mean) / (up + down)
    is_real = lane_numbers(int32, LANES) < units.size - at
    return select(is_real, exponent + logarithms(factor), 0.0), select(is_real, mean, 0.0)


@kernel(Units, reads(float32, 2), writes(float64, 1), preloaded=False)
def sum_cumulants(units: Units, inputs: Array, out: Array) -> None:
    """Write Σ Γ(I) for each row of `inputs`."""
    for row in range(len(out)):
        sums = repeat(0.0, float64, LANES)
        for at in range(0, units.size, LANES):
            sums += convert(
                cumulant_and_mean(units, at, load(inputs, (row, at), LANES))[0], float64
            )
        out[row] = total(sums)


@kernel(Units, reads(float32, 2), writes(float32, 3), preloaded=False)
def moments(units: Units, inputs: Array, out: Array) -> None:
    """Write E[h], E[h²], and the parts of both that lie below zero if the kind has two sides."""
    for row in range(len(out)):
        for at in range(0, units.size, LANES):
            given, spread = load(inputs, (row, at), LANES), load(units.table, (1, at), LANES)
            fields = given + load(units.table, (0, at), LANES)
            low = low_square = repeat(0.0, float32, LANES)
            if units.kind == BINARY:
                mean = square = sigmoid(fields)
            elif units.kind == GAUSSIAN:
                mean = fields * spread * spread
                square = mean * mean + spread * spread
            else:
                above = _side(units, at, given, 0)
                mean, square = _two_moments(above)
                if units.kind == DRELU:
                    below = _side(units, at, given, 2)
                    (up, down, _), (low, low_square) = _masses(above, below), _two_moments(below)
                    up, down = up / (up + down), down / (up + down)
                    low, low_square = 0.0 - down * low, down * low_square
                    mean, square = up * mean + low, up * square + low_square
            is_real = lane_numbers(int32, LANES) < units.size - at
            for index, values in enumerate((mean, square, low, low_square)):
                store(out, (row, index, at), select(is_real, values, 0.0))


@inlined
def _two_moments(side: _Side) -> tuple[Vector, Vector]:
    return side.spread * side.mean, side.spread * side.spread * (side.centre * side.mean + 1.0)


@kernel(Units, reads(float32, 2), Noise, writes(float32, 2), preloaded=False)
def draw(units: Units, inputs: Array, noise: Noise, out: Array) -> None:
    """Draw each chain's units."""
    for row in range(len(noise.streams)):
        for at in range(0, units.size, LANES):
            given, spread = load(inputs, (row, at), LANES), load(units.table, (1, at), LANES)
            fields, stream = given + load(units.table, (0, at), LANES), noise.streams[row]
            first, second = unit_noise(noise.seed, noise.purpose, noise.tick, stream, at // LANES)
            if units.kind == BINARY:
                values = select(bernoulli(fields, first), repeat(1.0, float32, LANES), 0.0)
            elif units.kind == GAUSSIAN:
                values = (fields * spread + truncated_normal.normal(first, second)) * spread
            else:
                above = _side(units, at, given, 0)
                centre, factor = above.centre, above.factor
                if units.kind == DRELU:
                    below = _side(units, at, given, 2)
                    up, down, _ = _masses(above, below)
                    # As in `bernoulli`, the less likely side gets the finely spaced uniforms.
                    is_above = (up > down) ^ (second * (up + down) < select(up > down, down, up))
                    centre = select(is_above, centre, below.centre)
                    factor = select(is_above, factor, below.factor)
                    spread = select(is_above, spread, 0.0 - below.spread)
                values = spread * truncated_normal.draw(centre, factor, first)
            store(out, (row, at), select(lane_numbers(int32, LANES) < units.size - at, values, 0.0))
