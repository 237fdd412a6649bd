"""Products of a dense matrix of bits with one of integers, by the method of the four Russians.

The 16 sums that four rows of integers can make are tabulated once. A row of bits then reads one
entry for every four bits, however many are on, and from the fastest cache. That makes the fields of
dense states, and the gradient's sums over them.
"""

from __future__ import annotations

import numpy as np
from numba import int32, uint64

from .bits import WORD
from .jit import Array, inlined
from .memory import LINE, aligned
from .panels import transpose_square
from .simd import load, prefetch, prefetch_for_write, repeat, store
from .vector import Vector

_GROUPS = WORD // 4
_ENTRIES = 16 * _GROUPS  # each one line wide, so that a word's tables take 16 KiB
_SUMS = _ENTRIES + WORD
_UNITS_AT_A_TIME = 1024  # their rows of a panel stay in the second cache
_UNITS_AHEAD = 16
_MIN_GROUPS_UNROLLED = 12  # from here on, all 16 unrolled are quicker than a loop


def new_tables(n_states: int) -> Array:
    """Scratch space: one word's tables and rows of weights, and each state's running sums."""
    return aligned((_SUMS + n_states * WORD // LINE, LINE), np.int32)


@inlined
def table_cycles(n_states: int, n_source_bits: int, n_bits: int) -> int:
    """Roughly how many cycles the fields of `n_bits` take."""
    return (n_source_bits + 8) * ((n_bits + LINE - 1) // LINE) * (21 * n_states + 400) // WORD


@inlined
def _n_groups(n_bits: int, word: int) -> int:
    """How many groups of four to read in a word, so as to cover the first `n_bits`."""
    needed = (n_bits - WORD * word + 3) // 4
    return needed if needed < _MIN_GROUPS_UNROLLED else _GROUPS


@inlined
def _tabulate(rows: Array, first: int, column: int, n_groups: int, tables: Array) -> None:
    """Tabulate a line of each of the `rows` from `first` on."""
    for group in range(n_groups):
        row, entry = first + 4 * group, 16 * group
        a, b = load(rows, (row, column), LINE), load(rows, (row + 1, column), LINE)
        c, d = load(rows, (row + 2, column), LINE), load(rows, (row + 3, column), LINE)
        for high in (repeat(0, int32, LINE), c, d, c + d):
            for low in (high, high + a, high + b, high + a + b):
                store(tables, (0, LINE * entry), low)
                entry += 1


@inlined
def _look_up(sums: Vector, tables: Array, bits: int, n_groups: int) -> Vector:
    # Addresses count from row 0, so that the stride is a constant.
    for group in range(n_groups):
        entry = uint64(16 * group) + (bits >> uint64(4 * group) & uint64(15))
        sums += load(tables, (0, uint64(LINE) * entry), LINE)
    return sums


@inlined
def _add_word(
    states: Array, word: int, n_groups: int, line: int, tables: Array,
    upcoming: Array, at: int, step: int,
) -> None:  # fmt: skip
    """Add a tabulated word to a line of each state's sums. Meanwhile the next word's weights
    arrive, which are `step` apart from `upcoming[0, at]` on."""
    first = _SUMS + line * len(states)
    for state in range(len(states)):
        prefetch(upcoming, (0, at + step * (state & WORD - 1)))
        sums, bits = load(tables, (0, LINE * (first + state)), LINE), states[state, uint64(word)]
        if n_groups == _GROUPS:  # a constant, so that the loop is unrolled
            sums = _look_up(sums, tables, bits, _GROUPS)
        else:
            sums = _look_up(sums, tables, bits, n_groups)
        store(tables, (0, LINE * (first + state)), sums)


@inlined
def _clear_sums(count: int, tables: Array) -> None:
    for at in range(_SUMS, _SUMS + count):
        store(tables, (0, LINE * at), repeat(0, int32, LINE))


@inlined
def sum_panel(
    panel: Array, n_rows: int, n_lines: int, states: Array, source: int, tables: Array
) -> None:
    """Sum the first lines of the rows that each state selects, from its word `source` on."""
    width = panel.shape[1]
    _clear_sums(n_lines * len(states), tables)
    for word in range((n_rows + WORD - 1) // WORD):
        n_groups = _n_groups(n_rows, word)
        for line in range(n_lines):
            _tabulate(panel, WORD * word, LINE * line, n_groups, tables)
            at = width * WORD * (word + 1) + LINE * line
            _add_word(states, source + word, n_groups, line, tables, panel, at, width)


@inlined
def sum_transposed(
    panels: Array, n_columns: int, first_row: int, states: Array, source: int, tables: Array
) -> None:
    """Like `sum_panel`, for the one line that is the transpose of the rows from `first_row` on."""
    _clear_sums(len(states), tables)
    for word in range(len(panels)):
        n_groups = _n_groups(n_columns, word)
        for row in range(0, LINE, 8):
            for column in range(0, 4 * n_groups, 8):
                out_row = _ENTRIES + column
                transpose_square(panels[word], first_row + row, column, tables, out_row, row)
        _tabulate(tables, _ENTRIES, 0, n_groups, tables)
        upcoming = panels[(word + 1) % len(panels)]
        at = WORD * (first_row if word + 1 < len(panels) else first_row + LINE)
        _add_word(states, source + word, n_groups, 0, tables, upcoming, at, LINE)


@inlined
def summed(tables: Array, n_states: int, line: int, state: int) -> Vector:
    """A line of what `sum_panel` or `sum_transposed` found for one state."""
    return load(tables, (0, LINE * (_SUMS + line * n_states + state)), LINE)


@inlined
def add_products(
    owners: Array, n_units: int, terms: Array, n_rows: int, n_lines: int, tables: Array, sums: Array
) -> None:
    """Add to each unit's row of the panel `sums` the rows of `terms` that its `owners` select.

    `owners` is (word of rows, unit), and `terms` is padded to whole words of rows.
    """
    for start in range(0, n_units, _UNITS_AT_A_TIME):
        for word in range((n_rows + WORD - 1) // WORD):
            n_groups, bits = _n_groups(n_rows, word), owners[word]
            for column in range(0, LINE * n_lines, LINE):
                _tabulate(terms, WORD * word, column, n_groups, tables)
                for unit in range(start, min(start + _UNITS_AT_A_TIME, n_units)):
                    at, own = WORD * unit + column, bits[uint64(unit)]
                    prefetch_for_write(sums, (0, at + WORD * _UNITS_AHEAD))
                    if n_groups == _GROUPS:
                        added = _look_up(load(sums, (0, at), LINE), tables, own, _GROUPS)
                    else:
                        added = _look_up(load(sums, (0, at), LINE), tables, own, n_groups)
                    store(sums, (0, at), added)
