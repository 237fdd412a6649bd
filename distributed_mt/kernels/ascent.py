"""The parameter update, in one pass over memory.

A `rule` is the float32 array (rate, momentum, weight decay, L1 threshold, Adam's rate of
forgetting, and its two corrections for having started at 0). That rate is 0 for plain ascent.
"""

from __future__ import annotations

from numba import boolean, float32, int32, int64

from .bits import WORD
from .gradient import ONE
from .jit import Array, inlined, kernel, reads, writes
from .panels import ROWS_AHEAD, measure_row, quantise_row
from .simd import convert, load, reinterpret, repeat, reserve, select, square_root, store, total
from .vector import Vector

_LANES = 16
_FLOOR = 1e-3  # Adam does not magnify gradients that are smaller than this


@inlined
def _flushed(x: Vector) -> Vector:
    # What only ever decays would turn subnormal, which some processors are very slow at.
    return select(reinterpret(reinterpret(x, int32) & 0x7FFFFFFF, float32) < 1e-20, 0.0, x)


@inlined
def shrunk(x: Vector, threshold: float) -> Vector:
    """`x` moved towards 0 by `threshold`, but not past it: the L1 penalty's proximal step."""
    return select(x > threshold, x - threshold, select(x < -threshold, x + threshold, 0.0))


@inlined
def _direction(
    step: Vector, velocity: Array, squares: Array, at: int,
    momentum: float, forgetting: float, first: float, second: float,
) -> Vector:  # fmt: skip
    """Where a gradient says to go. Arrays that the rule has no use for are not touched."""
    gradient = step
    if momentum:
        step = _flushed(step + load(velocity, at, _LANES) * momentum)
        store(velocity, at, step)
    if forgetting:
        square = load(squares, at, _LANES)
        square = _flushed(square + (gradient * gradient - square) * forgetting)
        store(squares, at, square)
        step = step * first / (square_root(square * second) + _FLOOR)
    return step


@kernel(
    writes(float32, 1), writes(float32, 1), writes(float32, 1), reads(float32, 1), reads(float32, 1)
)
def ascend_biases(
    values: Array, velocity: Array, squares: Array, gradient: Array, rule: Array
) -> None:
    """Take one step, with no penalty."""
    for at in range(0, len(values), _LANES):
        step = _direction(
            load(gradient, at, _LANES), velocity, squares, at, rule[1], rule[4], rule[5], rule[6]
        )
        store(values, at, _flushed(load(values, at, _LANES) + step * rule[0]))


@kernel(
    writes(float32, 3), writes(float32, 1), writes(float32, 1), writes(int32, 3),
    int64, int64, int64, reads(float32, 1), boolean, reads(float32, 1), reads(float32, 1),
    writes(float32, 3), writes(float32, 3), float32, writes(int32, 3),
)  # fmt: skip
def ascend_weights(
    weights: Array,
    velocity: Array,
    squares: Array,
    sums: Array,
    first_panel: int,
    last_panel: int,
    n_rows: int,
    rule: Array,
    centred: bool,
    centres: Array,
    slopes: Array,
    by_row: Array,
    by_column: Array,
    scale: float,
    rounded: Array,
) -> None:
    """Take one step up the gradient in `sums`, and zero `sums` for the next.

    If it is `centred`, the units are measured from their `centres`, which takes the biases'
    gradients, `slopes`, out of that of the weights.

    While a row of weights is at hand, it is also `rounded` at `scale`, and summed. `by_row[0]` and
    `by_column[0]` get what `panels.measure` would write. `by_row[1]` and `by_column[1]` get the
    weights' changes times the other layer's centres.
    """
    rate, momentum, decay, threshold = rule[0], rule[1], rule[2], rule[3]
    forgetting, first, second, split = rule[4], rule[5], rule[6], weights.shape[1]
    for panel in range(first_panel, last_panel):
        for column in range(WORD):
            by_column[0, panel, column] = by_column[1, panel, column] = 0.0
        for row in range(n_rows):
            centre, slope, shifts = centres[row], slopes[row], repeat(0.0, float32, _LANES)
            for column in range(0, WORD, _LANES):
                at, hidden = (panel, row, column), split + WORD * panel + column
                reserve(sums, (panel, row + ROWS_AHEAD, column))
                reserve(rounded, (panel, row + ROWS_AHEAD, column))
                value = load(weights, at, _LANES)
                step = convert(load(sums, at, _LANES), float32) * (1 / ONE)
                store(sums, at, repeat(0, int32, _LANES))
                if centred:
                    step -= load(slopes, hidden, _LANES) * centre
                    step -= load(centres, hidden, _LANES) * slope
                step = _direction(
                    step - value * decay, velocity, squares, (panel * split + row) * WORD + column,
                    momentum, forgetting, first, second,
                )  # fmt: skip
                moved = _flushed(value + step * rate)
                if threshold:
                    moved = shrunk(moved, threshold)
                store(weights, at, moved)
                if centred:
                    change, own = moved - value, (1, panel, column)
                    shifts += change * load(centres, hidden, _LANES)
                    store(by_column, own, load(by_column, own, _LANES) + change * centre)
            by_row[1, panel, row] = total(shifts)
            by_row[0, panel, row] = measure_row(weights[panel], row, by_column[0, panel])
            quantise_row(weights[panel], row, scale, rounded[panel])


@kernel(writes(float32, 1), reads(float32, 1), float32, preloaded=False)
def blend(mean: Array, values: Array, share: float) -> None:
    """Move a running mean a `share` of the way to `values`."""
    for at in range(0, len(mean), _LANES):
        old = load(mean, at, _LANES)
        store(mean, at, _flushed(old + (load(values, at, _LANES) - old) * share))
