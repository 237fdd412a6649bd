"""Weighted sums of an RBM's sufficient statistics v, p(h | v) and v ⊗ p(h | v), in fixed point.

Each row's terms are rounded to integers before anything is added, so the sums are the same
however the rows are divided among threads, actors and messages.

A row is listed as units to add and units to subtract. By default, those are the units that are on,
and none. *By runs*, a unit stands for itself and all before it, so a run of ones is its last unit
less the unit before its first. That nearly halves the lists of images, and changes no bit.
"""

from __future__ import annotations

from typing import Annotated, NamedTuple

from numba import float32, int32, int64, uint32, uint64

from .arguments import FixedPointRBM
from .bits import WORD
from .exponential import sigmoid
from .fields import add_rows, list_ones, subtract_rows
from .jit import Array, inlined, kernel, reads, writes
from .memory import LINE
from .panels import ROWS_AHEAD
from .simd import convert, count_ones, load, prefetch_for_write, repeat, select, store, to_mask

ONE = 2**30
"""The integer that stands for a total weight of 1."""


class WeightedRows(NamedTuple):
    """A block of visible states, and the weight of each in the sums.

    Attributes:
        visible: (row, word), packed.
        weights: (row,), signed and in units of 1 / `ONE`.
        dither: (row,), added to a term's size before it is rounded down. A uniform dither rounds
            without bias (stochastic rounding).
    """

    visible: Annotated[Array, reads(uint64, 2)]
    weights: Annotated[Array, reads(float32, 1)]
    dither: Annotated[Array, reads(float32, 1)]


class StatisticSums(NamedTuple):
    """The sums that are added to.

    Attributes:
        pairs: (panel, visible bit, 64), the sums of v ⊗ p(h | v).
        units: (bit,), the sums of v and then of p(h | v).
        positive: (hidden,), the sums of p(h | v) over just the rows of positive weight.
    """

    pairs: Annotated[Array, writes(int32, 3)]
    units: Annotated[Array, writes(int32, 1)]
    positive: Annotated[Array, writes(int32, 1)]


class GradientScratch(NamedTuple):
    """One thread's scratch space for a block of rows.

    Attributes:
        units: Each row's units to add and to subtract, from the offsets in `marks`.
        owners: Each unit's rows that add it and that subtract it, from the offsets in `starts`.
        running: (visible bit, 64), the cumulative sums of a panel's rows.
        terms: (row, 64), each row's rounded terms for a panel's hidden units.
    """

    units: Annotated[Array, writes(uint32, 1)]
    marks: Annotated[Array, writes(int64, 2)]
    owners: Annotated[Array, writes(uint32, 1)]
    starts: Annotated[Array, writes(int64, 1)]
    running: Annotated[Array, writes(int32, 2)]
    terms: Annotated[Array, writes(int32, 2)]


@inlined
def _next_bits(row: Array, word: int) -> int:
    """For each bit of a word, the row's next bit."""
    carried = row[word + 1] << uint64(WORD - 1) if word + 1 < len(row) else uint64(0)
    return row[word] >> uint64(1) | carried


@inlined
def _runs_are_quicker(visible: Array) -> bool:
    saved = 0
    for row in range(len(visible)):
        for word in range(visible.shape[1]):
            bits = visible[row, word]
            saved += count_ones(bits) - count_ones(bits ^ _next_bits(visible[row], word))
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
                after = _next_bits(visible[row], word) if by_runs else uint64(0)
                end = list_ones(after & ~bits if side else bits & ~after, word, units, end)
        marks[row, 2] = end


@inlined
def _list_owners(n_rows: int, scratch: GradientScratch) -> None:
    """By a counting sort, list the rows that add unit u from `starts[2u]`, then the others."""
    units, marks, owners, starts = scratch.units, scratch.marks, scratch.owners, scratch.starts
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
def _add_visible(rows: WeightedRows, unit_sums: Array) -> None:
    visible, weights, dither = rows.visible, rows.weights, rows.dither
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
def _add_pairs(scratch: GradientScratch, by_runs: bool, sums: Array) -> None:
    """Add to each unit's row of `sums` the terms of the rows in which it is on."""
    terms, owners, starts = scratch.terms, scratch.owners, scratch.starts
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
                prefetch_for_write(sums, (unit - ROWS_AHEAD, line))
            store(sums, (unit, 0), load(sums, (unit, 0), WORD) + running)


@kernel(FixedPointRBM, int64, int64, WeightedRows, GradientScratch, StatisticSums)
def accumulate(
    rbm: FixedPointRBM,
    first_panel: int,
    last_panel: int,
    rows: WeightedRows,
    scratch: GradientScratch,
    sums: StatisticSums,
) -> None:
    """Add a block of rows to the sums of some panels. Panel 0 takes the visible units with it."""
    to_hidden, bias, reference = rbm.to_hidden, rbm.bias[0], rbm.reference[0]
    weights, units, marks = rows.weights, scratch.units, scratch.marks
    n_rows, by_runs = len(rows.visible), _runs_are_quicker(rows.visible)
    _list_units(rows.visible, by_runs, units, marks)
    _list_owners(n_rows, scratch)
    if first_panel == 0:
        _add_visible(rows, sums.units)
    for panel in range(first_panel, last_panel):
        if by_runs:
            _running_sums(to_hidden[panel], scratch.running)
        source = scratch.running if by_runs else to_hidden[panel]
        column = to_hidden.shape[1] + WORD * panel
        hidden_sums = repeat(0, int32, WORD)
        for row in range(n_rows):
            fields = load(bias, column, WORD)
            fields = add_rows(fields, source, units, marks[row, 0], marks[row, 1], WORD)
            fields = subtract_rows(fields, source, units, marks[row, 1], marks[row, 2], WORD)
            logits = load(reference, column, WORD) + convert(fields, float32) * rbm.quantum
            sizes = convert(sigmoid(logits) * abs(weights[row]) + rows.dither[row], int32)
            signed = 0 - sizes if weights[row] < 0 else sizes
            store(scratch.terms, (row, 0), signed)
            hidden_sums += signed
            if weights[row] > 0:
                store(sums.positive, WORD * panel, load(sums.positive, WORD * panel, WORD) + sizes)
        store(sums.units, column, load(sums.units, column, WORD) + hidden_sums)
        _add_pairs(scratch, by_runs, sums.pairs[panel])
