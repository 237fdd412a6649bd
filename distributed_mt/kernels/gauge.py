"""The zero-sum gauge of categorical units."""

from __future__ import annotations

from numba import float32, int64

from .ascent import Centring, soft_threshold
from .bits import WORD
from .jit import Array, inlined, kernel, writes
from .simd import load, repeat, select, store, total
from .vector import Vector

_LANES = 32
_BISECTIONS = 5


@inlined
def _sum_shrunk(
    panel: Array, rows: range, column: int, shift: Vector, threshold: float
) -> tuple[Vector, Vector]:
    """The sum of some rows after shifting and shrinking them, and how many are not then 0."""
    sums = count = repeat(0.0, float32, _LANES)
    for row in rows:
        value = soft_threshold(load(panel, (row, column), _LANES) - shift, threshold)
        sums += value
        count = select((value > 0.0) | (value < 0.0), count + 1.0, count)
    return sums, count


@inlined
def _balance(panel: Array, rows: range, column: int, threshold: float) -> tuple[Vector, Vector]:
    """The shift after which the shrunk rows nearly sum to 0, and each one's share of the rest."""
    shift = excess = repeat(0.0, float32, _LANES)
    for row in rows:
        shift += load(panel, (row, column), _LANES)
    shift, stride = shift / float32(len(rows)), threshold
    if threshold:
        for _ in range(_BISECTIONS):
            stride *= float32(0.5)
            sums = _sum_shrunk(panel, rows, column, shift, threshold)[0]
            shift = select(sums > 0.0, shift + stride, shift - stride)
        sums, count = _sum_shrunk(panel, rows, column, shift, threshold)
        excess = sums / select(count > 0.0, count, 1.0)
    return shift, excess


@kernel(writes(float32, 3), int64, int64, int64, int64, float32, Centring, preloaded=False)
def fix_gauge(
    weights: Array,
    first_panel: int,
    last_panel: int,
    n_units: int,
    n_states: int,
    threshold: float,
    centring: Centring,
) -> None:
    """Shrink the weights by `threshold`, such that a unit's sum to 0 over its states.

    That is shrinking after a common shift, which bisection finds within `threshold` of the mean.
    The changes, times the other layer's centres, are added to the shifts of `centring`.
    """
    centres, row_shifts, column_shifts = centring
    for index in range(first_panel, last_panel):
        panel = weights[index]
        for unit in range(n_units):
            rows = range(unit, n_units * n_states, n_units)
            for column in range(0, WORD, _LANES):
                shift, excess = _balance(panel, rows, column, threshold)
                hidden = load(centres, len(panel) + WORD * index + column, _LANES)
                changes = load(column_shifts, (index, column), _LANES)
                for row in rows:
                    old = load(panel, (row, column), _LANES)
                    new = soft_threshold(old - shift, threshold)
                    new = select((new > 0.0) | (new < 0.0), new - excess, 0.0)
                    store(panel, (row, column), new)
                    row_shifts[index, row] += total((new - old) * hidden)
                    changes += (new - old) * centres[row]
                store(column_shifts, (index, column), changes)
