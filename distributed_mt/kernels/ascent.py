"""The parameter update, and the projections that may follow it."""

from __future__ import annotations

from numba import float32, int32, int64

from .bits import WORD
from .gradient import ONE
from .jit import Array, inlined, kernel, writes
from .simd import convert, load, reinterpret, repeat, select, store
from .vector import Vector

_BISECTIONS = 5


@inlined
def _flushed(x: Vector) -> Vector:
    # What only ever decays would turn subnormal, which some processors are very slow at.
    return select(reinterpret(reinterpret(x, int32) & 0x7FFFFFFF, float32) < 1e-20, 0.0, x)


@kernel(writes(float32, 1), writes(float32, 1), writes(int32, 1), float32, float32, float32)
def ascend(
    values: Array, velocity: Array, sums: Array, rate: float, momentum: float, weight_decay: float
) -> None:
    """Take one step up the gradient in `sums`, and zero `sums` for the next.

    Lengths are multiples of 32. `velocity` is not touched when `momentum` is 0.
    """
    for start in range(0, len(values), 32):
        value = load(values, start, 32)
        step = convert(load(sums, start, 32), float32) * (1 / ONE) - value * weight_decay
        if momentum:
            step = _flushed(step + load(velocity, start, 32) * momentum)
            store(velocity, start, step)
        store(values, start, _flushed(value + step * rate))
        store(sums, start, repeat(0, int32, 32))


@inlined
def _shrunk(x: Vector, threshold: float) -> Vector:
    return select(x > threshold, x - threshold, select(x < -threshold, x + threshold, 0.0))


@kernel(writes(float32, 1), float32, preloaded=False)
def shrink(values: Array, threshold: float) -> None:
    """Move each value towards 0 by `threshold`, but not past it: the L1 penalty's proximal step."""
    for start in range(0, len(values), 32):
        store(values, start, _shrunk(load(values, start, 32), threshold))


@inlined
def _sum_shrunk(
    panel: Array, rows: range, column: int, shift: Vector, threshold: float
) -> tuple[Vector, Vector]:
    """The sum of some rows after shifting and shrinking them, and how many are not then 0."""
    sums = count = repeat(0.0, float32, 32)
    for row in rows:
        value = _shrunk(load(panel, (row, column), 32) - shift, threshold)
        sums += value
        count = select((value > 0.0) | (value < 0.0), count + 1.0, count)
    return sums, count


@kernel(writes(float32, 3), int64, int64, float32, preloaded=False)
def fix_gauge(panels: Array, n_units: int, n_states: int, threshold: float) -> None:
    """`shrink`, under the constraint that each categorical unit's weights sum to 0 over its states.

    That is shrinking after a common shift, which bisection finds within `threshold` of the mean.
    """
    for index in range(len(panels)):
        panel = panels[index]
        for unit in range(n_units):
            rows = range(unit, n_units * n_states, n_units)
            for column in range(0, WORD, 32):
                shift = repeat(0.0, float32, 32)
                for row in rows:
                    shift += load(panel, (row, column), 32)
                shift, stride = shift / float32(n_states), threshold
                excess = repeat(0.0, float32, 32)
                for _ in range(_BISECTIONS if threshold else 0):
                    stride *= float32(0.5)
                    sums = _sum_shrunk(panel, rows, column, shift, threshold)[0]
                    shift = select(sums > 0.0, shift + stride, shift - stride)
                if threshold:  # what is left of the sum is shared among the weights that remain
                    sums, count = _sum_shrunk(panel, rows, column, shift, threshold)
                    excess = sums / select(count > 0.0, count, 1.0)
                for row in rows:
                    value = _shrunk(load(panel, (row, column), 32) - shift, threshold)
                    is_left = (value > 0.0) | (value < 0.0)
                    store(panel, (row, column), select(is_left, value - excess, 0.0))
