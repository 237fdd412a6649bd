"""The parameter update, in one pass over memory."""

from __future__ import annotations

from typing import Annotated, NamedTuple

from numba import boolean, float32, int32, int64

from .bits import WORD
from .gradient import ONE
from .jit import Array, inlined, kernel, reads, writes
from .panels import ROWS_AHEAD, RoundedWeights, round_row
from .simd import (
    convert,
    load,
    prefetch_for_write,
    reinterpret,
    repeat,
    select,
    square_root,
    store,
    total,
)
from .vector import Vector

_LANES = 16
_ADAM_EPSILON = 1e-3  # Adam does not magnify gradients that are smaller than this


class UpdateRule(NamedTuple):
    """The coefficients of one step.

    Attributes:
        l1_threshold: How far each weight moves towards 0 after the step.
        squares_rate: Adam's 1 - β₂, or 0 for plain ascent.
        velocity_correction: Adam's bias correction of the velocity, which started at 0.
        squares_correction: Adam's bias correction of the mean squared gradient.
        centred: Whether the units are measured from their centres.
    """

    rate: Annotated[float, float32]
    momentum: Annotated[float, float32]
    weight_decay: Annotated[float, float32]
    l1_threshold: Annotated[float, float32]
    squares_rate: Annotated[float, float32]
    velocity_correction: Annotated[float, float32]
    squares_correction: Annotated[float, float32]
    centred: Annotated[bool, boolean]


class Moments(NamedTuple):
    """Each parameter's velocity and mean squared gradient, flat. One that is unused is empty."""

    velocity: Annotated[Array, writes(float32, 1)]
    squares: Annotated[Array, writes(float32, 1)]


class Centring(NamedTuple):
    """The units' centres, and how a change of the weights shifts the units' mean inputs.

    Attributes:
        centres: (bit,), the visible units' and then the hidden units'.
        row_shifts: (panel, row), the weights' changes times the hidden centres.
        column_shifts: (panel, 64), the weights' changes times the visible centres.
    """

    centres: Annotated[Array, reads(float32, 1)]
    row_shifts: Annotated[Array, writes(float32, 2)]
    column_shifts: Annotated[Array, writes(float32, 2)]


class WeightStep(NamedTuple):
    """The weights of which panels `first_panel` to `last_panel` are to move, and their gradient.

    Attributes:
        n_rows: The number of rows that are not padding.
        gradient: Shaped like `weights`, in units of 1 / `ONE`.
        bias_gradient: (bit,), which a centred step takes out of the weights' gradient.
    """

    weights: Annotated[Array, writes(float32, 3)]
    first_panel: Annotated[int, int64]
    last_panel: Annotated[int, int64]
    n_rows: Annotated[int, int64]
    gradient: Annotated[Array, writes(int32, 3)]
    bias_gradient: Annotated[Array, reads(float32, 1)]


@inlined
def _flush_to_zero(x: Vector) -> Vector:
    # What only ever decays would turn subnormal, which some processors are very slow at.
    return select(reinterpret(reinterpret(x, int32) & 0x7FFFFFFF, float32) < 1e-20, 0.0, x)


@inlined
def soft_threshold(x: Vector, threshold: float) -> Vector:
    """`x` moved towards 0 by `threshold`, but not past it: the L1 penalty's proximal step."""
    return select(x > threshold, x - threshold, select(x < -threshold, x + threshold, 0.0))


@inlined
def _direction(gradient: Vector, moments: Moments, at: int, rule: UpdateRule) -> Vector:
    """The direction of the step. Moments that the rule has no use for are not touched."""
    step = gradient
    if rule.momentum:
        step = _flush_to_zero(step + load(moments.velocity, at, _LANES) * rule.momentum)
        store(moments.velocity, at, step)
    if rule.squares_rate:
        square = load(moments.squares, at, _LANES)
        square = _flush_to_zero(square + (gradient * gradient - square) * rule.squares_rate)
        store(moments.squares, at, square)
        root_mean_square = square_root(square * rule.squares_correction)
        step = step * rule.velocity_correction / (root_mean_square + _ADAM_EPSILON)
    return step


@kernel(writes(int32, 1), writes(float32, 1))
def take_gradient(sums: Array, gradient: Array) -> None:
    """Write the fixed-point `sums` to `gradient` as floats, and zero them for the next step."""
    for at in range(0, len(sums), _LANES):
        store(gradient, at, convert(load(sums, at, _LANES), float32) * (1 / ONE))
        store(sums, at, repeat(0, int32, _LANES))


@kernel(writes(float32, 1), reads(int64, 1), float32)
def move_centres(centres: Array, sums: Array, share: float) -> None:
    """Move the last `centres` a `share` of the way to the means, which are fixed-point `sums`."""
    hidden = centres[len(centres) - len(sums) :]
    for unit in range(len(sums)):
        hidden[unit] += share * (sums[unit] / ONE - hidden[unit])


@kernel(writes(float32, 1), reads(float32, 1), Moments, UpdateRule, Centring)
def ascend_biases(
    biases: Array, gradient: Array, moments: Moments, rule: UpdateRule, centring: Centring
) -> None:
    """Take one step, with no penalty. A centred step also undoes the shifts of `centring`."""
    row_shifts, split = centring.row_shifts, centring.row_shifts.shape[1]
    for at in range(0, len(biases), _LANES):
        step = _direction(load(gradient, at, _LANES), moments, at, rule)
        moved = _flush_to_zero(load(biases, at, _LANES) + step * rule.rate)
        if rule.centred and at < split:
            shifts = load(row_shifts, (0, at), _LANES)
            for panel in range(1, len(row_shifts)):
                shifts += load(row_shifts, (panel, at), _LANES)
            moved -= shifts
        elif rule.centred:
            moved -= load(centring.column_shifts, divmod(at - split, WORD), _LANES)
        store(biases, at, moved)


@kernel(WeightStep, Moments, UpdateRule, Centring, RoundedWeights)
def ascend_weights(
    step: WeightStep,
    moments: Moments,
    rule: UpdateRule,
    centring: Centring,
    rounded: RoundedWeights,
) -> None:
    """Take one step up the gradient, and zero the gradient for the next.

    While a row of weights is in the processor's cache, its changes are summed into the shifts of
    `centring`, and it is written to `rounded` unless the scale of that is 0.
    """
    weights, sums, slopes = step.weights, step.gradient, step.bias_gradient
    centres, column_shifts, split = centring.centres, centring.column_shifts, weights.shape[1]
    for panel in range(step.first_panel, step.last_panel):
        for column in range(WORD):
            rounded.column_sums[panel, column] = column_shifts[panel, column] = 0.0
        for row in range(step.n_rows):
            centre, slope, shifts = centres[row], slopes[row], repeat(0.0, float32, _LANES)
            for column in range(0, WORD, _LANES):
                at, hidden = (panel, row, column), split + WORD * panel + column
                prefetch_for_write(sums, (panel, row + ROWS_AHEAD, column))
                if rounded.scale:
                    prefetch_for_write(rounded.weights, (panel, row + ROWS_AHEAD, column))
                value = load(weights, at, _LANES)
                gradient = convert(load(sums, at, _LANES), float32) * (1 / ONE)
                store(sums, at, repeat(0, int32, _LANES))
                if rule.centred:
                    gradient -= load(slopes, hidden, _LANES) * centre
                    gradient -= load(centres, hidden, _LANES) * slope
                flat = (panel * split + row) * WORD + column
                direction = _direction(gradient - value * rule.weight_decay, moments, flat, rule)
                moved = _flush_to_zero(value + direction * rule.rate)
                if rule.l1_threshold:
                    moved = soft_threshold(moved, rule.l1_threshold)
                store(weights, at, moved)
                if rule.centred:
                    change, own = moved - value, (panel, column)
                    shifts += change * load(centres, hidden, _LANES)
                    store(column_shifts, own, load(column_shifts, own, _LANES) + change * centre)
            centring.row_shifts[panel, row] = total(shifts)
            if rounded.scale:
                round_row(weights, panel, row, rounded)


@kernel(writes(float32, 1), reads(float32, 1), float32, preloaded=False)
def blend(mean: Array, values: Array, share: float) -> None:
    """Move a running mean a `share` of the way to `values`."""
    for at in range(0, len(mean), _LANES):
        old = load(mean, at, _LANES)
        store(mean, at, _flush_to_zero(old + (load(values, at, _LANES) - old) * share))
