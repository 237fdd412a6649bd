"""Fields of sparse rows, and the gradient's sums over them, from lists of their units.

A row is listed as units to add and units to subtract. By default, those are the units that are on,
and none. *By runs*, a unit stands for itself and all before it, so a run of ones is its last unit
less the unit before its first. That nearly halves the lists of images, and changes no bit.
"""

from __future__ import annotations

from typing import NamedTuple

from numba import int32, uint64

from .bits import WORD
from .fields import add_rows, list_ones, subtract_rows
from .jit import Array, inlined
from .memory import LINE
from .panels import ROWS_AHEAD
from .simd import count_ones, load_like, prefetch_for_write, repeat, store


class Lists(NamedTuple):
    """A block of rows, listed both ways. This tuple is made inside a kernel.

    Attributes:
        units: Each row's units to add and to subtract, from the offsets in `marks`.
        owners: Each unit's rows that add it and that subtract it, from the offsets in `starts`.
    """

    by_runs: bool
    units: Array
    marks: Array
    owners: Array
    starts: Array


@inlined
def _next_bits(row: Array, word: int) -> int:
    """For each bit of a word, the row's next bit."""
    carried = row[word + 1] << uint64(WORD - 1) if word + 1 < len(row) else uint64(0)
    return row[word] >> uint64(1) | carried


@inlined
def shortest_lists(visible: Array) -> tuple[bool, int]:
    """Whether to list the rows by runs, and how many units would then be listed."""
    ones = ends = 0
    for row in range(len(visible)):
        for word in range(visible.shape[1]):
            bits = visible[row, word]
            ones += count_ones(bits)
            ends += count_ones(bits ^ _next_bits(visible[row], word))
    ends += 2 * WORD * visible.shape[1]  # the running sums of the weights cost about that
    return ends < ones, min(ends, ones)


@inlined
def list_units(visible: Array, lists: Lists) -> None:
    """List each row's units to add from `marks[row, 0]`, and to subtract from `marks[row, 1]`."""
    end, by_runs, marks = 0, lists.by_runs, lists.marks
    for row in range(len(visible)):
        for side in range(2):
            marks[row, side] = end
            for word in range(visible.shape[1] if by_runs or not side else 0):
                bits = visible[row, word]
                after = _next_bits(visible[row], word) if by_runs else uint64(0)
                end = list_ones(after & ~bits if side else bits & ~after, word, lists.units, end)
        marks[row, 2] = end


@inlined
def list_owners(n_rows: int, lists: Lists) -> None:
    """By a counting sort, list the rows that add unit u from `starts[2u]`, then the others."""
    units, marks, owners, starts = lists.units, lists.marks, lists.owners, lists.starts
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
def sum_listed(
    panel: Array, n_rows: int, lists: Lists, running: Array, out: Array, width: int
) -> None:
    """Write each row's sum of a panel's weights, in `width` columns, which must be a constant.

    `running` is scratch, shaped like the panel.
    """
    units, marks = lists.units, lists.marks
    sums = zeros = repeat(0, int32, width)
    for unit in range(len(panel) if lists.by_runs else 0):
        sums += load_like(panel, (unit, 0), sums)  # they may wrap round; differences stay right
        store(running, (unit, 0), sums)
    source = running if lists.by_runs else panel
    for row in range(n_rows):
        sums = add_rows(zeros, source, units, marks[row, 0], marks[row, 1], WORD)
        store(out, (row, 0), subtract_rows(sums, source, units, marks[row, 1], marks[row, 2], WORD))


@inlined
def add_listed(terms: Array, lists: Lists, sums: Array, width: int) -> None:
    """Add to each unit's row of the panel `sums` the terms of the rows in which it is on.

    Only `width` columns are added, which must be a constant.
    """
    owners, starts = lists.owners, lists.starts
    running = zeros = repeat(0, int32, width)
    n_on = 0
    for unit in range(len(sums) - 1, -1, -1):
        if not lists.by_runs:
            running, n_on = zeros, 0
        start, middle, stop = starts[2 * unit], starts[2 * unit + 1], starts[2 * unit + 2]
        running = add_rows(running, terms, owners, start, middle, WORD)
        running = subtract_rows(running, terms, owners, middle, stop, WORD)
        n_on += (middle - start) - (stop - middle)
        for line in range(0, width, LINE):
            prefetch_for_write(sums, (unit - 2 * ROWS_AHEAD, line))
        if n_on:
            store(sums, (unit, 0), load_like(sums, (unit, 0), running) + running)
