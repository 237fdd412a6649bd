"""The zero-sum gauge of categorical units."""

from __future__ import annotations

from numba import float32, int64

from .ascent import shrunk
from .bits import WORD
from .jit import Array, inlined, kernel, reads, writes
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
        value = shrunk(load(panel, (row, column), _LANES) - shift, threshold)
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


@kernel(
    writes(float32, 3), int64, int64, int64, int64, float32,
    reads(float32, 1), writes(float32, 2), writes(float32, 2),
    preloaded=False,
)  # fmt: skip
def fix_gauge(
    weights: Array,
    first_panel: int,
    last_panel: int,
    n_units: int,
    n_states: int,
    threshold: float,
    centres: Array,
    by_row: Array,
    by_column: Array,
) -> None:
    """Shrink the weights by `threshold`, such that a unit's sum to 0 over its states.

    That is shrinking after a common shift, which bisection finds within `threshold` of the mean.
    The changes, times the other layer's `centres`, are added to `by_row` and `by_column`.
    """
    for index in range(first_panel, last_panel):
        panel = weights[index]
        for unit in range(n_units):
            rows = range(unit, n_units * n_states, n_units)
            for column in range(0, WORD, _LANES):
                shift, excess = _balance(panel, rows, column, threshold)
                hidden = load(centres, len(panel) + WORD * index + column, _LANES)
                changes = load(by_column, (index, column), _LANES)
                for row in rows:
                    old = load(panel, (row, column), _LANES)
                    new = shrunk(old - shift, threshold)
                    new = select((new > 0.0) | (new < 0.0), new - excess, 0.0)
                    store(panel, (row, column), new)
                    by_row[index, row] += total((new - old) * hidden)
                    changes += (new - old) * centres[row]
                store(by_column, (index, column), changes)
