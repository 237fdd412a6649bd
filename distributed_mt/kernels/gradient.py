"""Weighted sums of an RBM's sufficient statistics v, p(h | v) and v ⊗ p(h | v), in fixed point.

Each row's terms are rounded to integers before anything is added, so the sums are the same
however the rows are divided among threads, actors and messages.
"""

from __future__ import annotations

from numba import float32, float64, int32, int64, uint32, uint64

from .bits import WORD
from .exponential import sigmoid
from .fields import add_rows, list_ones
from .jit import Array, inlined, kernel, reads, writes
from .memory import LINE
from .panels import ROWS_AHEAD
from .simd import convert, load, prefetch, repeat, reserve, store

ONE = 2**30
"""The integer that stands for a total weight of 1."""


@inlined
def _list_both_ways(
    visible: Array, n_units: int, units: Array, marks: Array, owners: Array, ends: Array
) -> None:
    """List each row's units that are on; then, by a counting sort, each unit's rows."""
    end = 0
    for row in range(len(visible)):
        marks[row, 0] = end
        for word in range(n_units // WORD):
            end = list_ones(visible[row, word], word, units, end)
        marks[row, 1] = end
    for unit in range(n_units + 1):
        ends[unit] = 0
    for position in range(end):
        ends[units[position] + uint32(1)] += 1
    for unit in range(n_units):
        ends[unit + 1] += ends[unit]
    for row in range(len(visible)):
        for position in range(marks[row, 0], marks[row, 1]):
            unit = units[uint64(position)]
            owners[uint64(ends[unit])] = row
            ends[unit] += 1


@kernel(
    reads(int32, 3), reads(int32, 1), reads(float32, 1), float64, int64, int64,
    reads(uint64, 2), reads(float32, 1), reads(float32, 1),
    writes(uint32, 1), writes(int64, 2), writes(uint32, 1), writes(int64, 1), writes(int32, 2),
    writes(int32, 1), writes(int32, 3), writes(int32, 1),
)  # fmt: skip
def accumulate(
    to_hidden: Array,
    bias: Array,
    reference: Array,
    quantum: float,
    first_panel: int,
    last_panel: int,
    visible: Array,
    weights: Array,
    dither: Array,
    units: Array,
    marks: Array,
    owners: Array,
    ends: Array,
    terms: Array,
    positive_sums: Array,
    pair_sums: Array,
    unit_sums: Array,
) -> None:
    """Add a block of rows to the sums of some panels. Panel 0 takes the visible units with it.

    `weights` are signed and in units of 1 / `ONE`. A term's size is rounded down after `dither`
    is added to it, so a uniform dither rounds without bias. `positive_sums`, (hidden,), gets the
    hidden units' terms from just the rows of positive weight.
    """
    n_visible = to_hidden.shape[1]
    _list_both_ways(visible, n_visible, units, marks, owners, ends)
    for row in range(len(visible) if first_panel == 0 else 0):
        size = int32(abs(weights[row]) + dither[row])
        for position in range(marks[row, 0], marks[row, 1]):
            unit_sums[units[uint64(position)]] += -size if weights[row] < 0 else size
    for panel in range(first_panel, last_panel):
        column = n_visible + WORD * panel
        hidden_sums = repeat(0, int32, WORD)
        for row in range(len(visible)):
            fields = load(bias, column, WORD)
            fields = add_rows(fields, to_hidden[panel], units, marks[row, 0], marks[row, 1])
            logits = load(reference, column, WORD) + convert(fields, float32) * quantum
            sizes = convert(sigmoid(logits) * abs(weights[row]) + dither[row], int32)
            signed = 0 - sizes if weights[row] < 0 else sizes
            store(terms, (row, 0), signed)
            hidden_sums += signed
            if weights[row] > 0:
                store(positive_sums, WORD * panel, load(positive_sums, WORD * panel, WORD) + sizes)
        store(unit_sums, column, load(unit_sums, column, WORD) + hidden_sums)
        start = 0
        for unit in range(n_visible):
            for line in range(0, WORD, LINE):
                reserve(pair_sums, (panel, unit + ROWS_AHEAD, line))
            if ends[unit] > start:
                for line in range(0, WORD, LINE):
                    prefetch(to_hidden, (panel + 1, unit, line))
                sums = load(pair_sums, (panel, unit, 0), WORD)
                store(pair_sums, (panel, unit, 0), add_rows(sums, terms, owners, start, ends[unit]))
                start = ends[unit]
