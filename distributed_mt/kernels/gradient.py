"""Weighted sums of an RBM's sufficient statistics v, p(h | v) and v ⊗ p(h | v), in fixed point.

Each row's terms are rounded to integers before anything is added, so the sums are the same
however the rows are divided among threads, actors and messages.

A row is listed as units to add and units to subtract. Plainly, those are the units that are on,
and none. *By runs*, a unit stands for itself and all before it, so a run of ones is its last unit
less the unit before its first. That nearly halves the lists of images, and changes no bit.
"""

from __future__ import annotations

from numba import float32, float64, int32, int64, uint32, uint64

from .bits import WORD
from .exponential import sigmoid
from .fields import add_rows, list_ones, subtract_rows
from .jit import Array, inlined, kernel, reads, writes
from .memory import LINE
from .panels import ROWS_AHEAD
from .simd import convert, count_ones, load, repeat, reserve, select, store, to_mask

ONE = 2**30
"""The integer that stands for a total weight of 1."""


@inlined
def _followers(row: Array, word: int) -> int:
    """For each bit of a word, the row's next bit."""
    carried = row[word + 1] << uint64(WORD - 1) if word + 1 < len(row) else uint64(0)
    return row[word] >> uint64(1) | carried


@inlined
def _runs_are_quicker(visible: Array) -> bool:
    saved = 0
    for row in range(len(visible)):
        for word in range(visible.shape[1]):
            bits = visible[row, word]
            saved += count_ones(bits) - count_ones(bits ^ _followers(visible[row], word))
    return saved > 2 * WORD * visible.shape[1]  # the running sums of the weights cost about that


@inlined
def _list_units(visible: Array, by_runs: bool, units: Array, marks: Array) -> None:
    """List each row's units to add from `marks[row, 0]`, and to subtract from `marks[row, 1]`."""
    end = 0
    for row in range(len(visible)):
        for side in range(2):
            marks[row, side] = end
            for word in range(visible.shape[1] if by_runs or not side else 0):
                bits = visible[row, word]
                after = _followers(visible[row], word) if by_runs else uint64(0)
                end = list_ones(after & ~bits if side else bits & ~after, word, units, end)
        marks[row, 2] = end


@inlined
def _list_owners(n_rows: int, units: Array, marks: Array, owners: Array, starts: Array) -> None:
    """By a counting sort, list the rows that add unit u from `starts[2u]`, then the others."""
    for key in range(len(starts)):
        starts[key] = 0
    for row in range(n_rows):
        for side in range(2):
            for position in range(marks[row, side], marks[row, side + 1]):
                starts[uint64(2 * units[uint64(position)] + side)] += 1
    for key in range(1, len(starts)):
        starts[key] += starts[key - 1]
    for row in range(n_rows):
        for side in range(2):
            for position in range(marks[row, side], marks[row, side + 1]):
                key = uint64(2 * units[uint64(position)] + side)
                starts[key] -= 1
                owners[uint64(starts[key])] = row


@inlined
def _add_visible(visible: Array, weights: Array, dither: Array, unit_sums: Array) -> None:
    for row in range(len(visible)):
        size = int32(abs(weights[row]) + dither[row])
        signed = repeat(-size if weights[row] < 0 else size, int32, WORD)
        for word in range(visible.shape[1]):
            terms = select(to_mask(visible[row, word]), signed, 0)
            store(unit_sums, WORD * word, load(unit_sums, WORD * word, WORD) + terms)


@inlined
def _running_sums(panel: Array, out: Array) -> None:
    sums = repeat(0, int32, WORD)  # they may wrap round, and their differences are still right
    for unit in range(len(panel)):
        sums += load(panel, (unit, 0), WORD)
        store(out, (unit, 0), sums)


@inlined
def _add_pairs(terms: Array, by_runs: bool, owners: Array, starts: Array, sums: Array) -> None:
    """Add to each unit's row of `sums` the terms of the rows in which it is on."""
    running, n_on = repeat(0, int32, WORD), 0
    for unit in range(len(sums) - 1, -1, -1):
        if not by_runs:
            running, n_on = repeat(0, int32, WORD), 0
        start, middle, stop = starts[2 * unit], starts[2 * unit + 1], starts[2 * unit + 2]
        running = add_rows(running, terms, owners, start, middle, WORD)
        running = subtract_rows(running, terms, owners, middle, stop, WORD)
        n_on += (middle - start) - (stop - middle)
        if n_on:
            for line in range(0, WORD, LINE):
                reserve(sums, (unit - ROWS_AHEAD, line))
            store(sums, (unit, 0), load(sums, (unit, 0), WORD) + running)


@kernel(
    reads(int32, 3), reads(int32, 1), reads(float32, 1), float64, int64, int64,
    reads(uint64, 2), reads(float32, 1), reads(float32, 1),
    writes(uint32, 1), writes(int64, 2), writes(uint32, 1), writes(int64, 1), writes(int32, 2),
    writes(int32, 2), writes(int32, 1), writes(int32, 3), writes(int32, 1),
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
    starts: Array,
    running: Array,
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
    by_runs = _runs_are_quicker(visible)
    _list_units(visible, by_runs, units, marks)
    _list_owners(len(visible), units, marks, owners, starts)
    if first_panel == 0:
        _add_visible(visible, weights, dither, unit_sums)
    for panel in range(first_panel, last_panel):
        if by_runs:
            _running_sums(to_hidden[panel], running)
        source = running if by_runs else to_hidden[panel]
        column = to_hidden.shape[1] + WORD * panel
        hidden_sums = repeat(0, int32, WORD)
        for row in range(len(visible)):
            fields = load(bias, column, WORD)
            fields = add_rows(fields, source, units, marks[row, 0], marks[row, 1], WORD)
            fields = subtract_rows(fields, source, units, marks[row, 1], marks[row, 2], WORD)
            logits = load(reference, column, WORD) + convert(fields, float32) * quantum
            sizes = convert(sigmoid(logits) * abs(weights[row]) + dither[row], int32)
            signed = 0 - sizes if weights[row] < 0 else sizes
            store(terms, (row, 0), signed)
            hidden_sums += signed
            if weights[row] > 0:
                store(positive_sums, WORD * panel, load(positive_sums, WORD * panel, WORD) + sizes)
        store(unit_sums, column, load(unit_sums, column, WORD) + hidden_sums)
        _add_pairs(terms, by_runs, owners, starts, pair_sums[panel])
