"""Fields of dense states, by the method of the four Russians.

The 16 sums that four weight rows can make are tabulated once for a block of chains. A chain then
reads one entry for every four units, however many are on, and from the fastest cache.
"""

from __future__ import annotations

import numpy as np
from numba import int32, uint64

from .arguments import LayerWeights, SweepScratch
from .bits import WORD
from .jit import Array, inlined
from .memory import LINE, aligned
from .panels import transpose_square
from .simd import load, prefetch, repeat, store

_GROUPS = WORD // 4
_ENTRIES = 16 * _GROUPS  # each one line wide, so that a word's tables take 16 KiB
_SUMS = _ENTRIES + WORD


def new_tables(n_chains: int) -> Array:
    """Scratch space: the tables for one word, its rows of weights, and each chain's running sum."""
    return aligned((_SUMS + n_chains, LINE), np.int32)


@inlined
def table_cycles(n_chains: int, n_words: int, n_bits: int) -> int:
    """Roughly how many cycles the fields of `n_bits` take, from a layer of `n_words`."""
    return n_words * ((n_bits + LINE - 1) // LINE) * (21 * n_chains + 400)


@inlined
def _tabulate(
    panel: Array, first: int, column: int, tables: Array, upcoming: Array, at: int, step: int
) -> None:
    """Tabulate a word's rows from `first` on. Meanwhile the next word's lines arrive, which are
    `step` apart from `upcoming[0, at]` on."""
    for group in range(_GROUPS):
        row, entry = first + 4 * group, 16 * group
        for line in range(4 * group, 4 * group + 4):
            prefetch(upcoming, (0, at + step * line))
        a, b = load(panel, (row, column), LINE), load(panel, (row + 1, column), LINE)
        c, d = load(panel, (row + 2, column), LINE), load(panel, (row + 3, column), LINE)
        for high in (repeat(0, int32, LINE), c, d, c + d):
            for low in (high, high + a, high + b, high + a + b):
                store(tables, (0, LINE * entry), low)
                entry += 1


@inlined
def _tabulate_word(weights: LayerWeights, word: int, start: int, tables: Array) -> None:
    """Make the tables that lead from one word of a layer to a line of the other's bits."""
    panels = weights.panels
    if weights.needs_transpose:
        for row in range(0, LINE, 8):
            for column in range(0, WORD, 8):
                transpose_square(panels[word], start + row, column, tables, _ENTRIES + column, row)
        upcoming = panels[(word + 1) % len(panels)]
        at = WORD * (start if word + 1 < len(panels) else start + LINE)
        _tabulate(tables, _ENTRIES, 0, tables, upcoming, at, LINE)
    else:
        width = panels.shape[2]
        panel, column = panels[start // width], start % width
        _tabulate(
            panel, WORD * word, column, tables, panel, width * WORD * (word + 1) + column, width
        )


@inlined
def sum_by_tables(
    weights: LayerWeights, states: Array, fields: Array, rows: Array, scratch: SweepScratch
) -> None:
    """Sum a layer's fields afresh for a block of chains, chain c's into `fields[rows[c]]`."""
    tables, clamps = scratch.tables, scratch.clamps
    # In the inner loops, addresses count from row 0, so that the stride is a constant.
    for start in range(0, weights.n_bits, LINE):
        bit = WORD * weights.target + start
        for chain in range(len(states)):
            store(tables, (_SUMS + chain, 0), load(weights.bias, (clamps[chain], bit), LINE))
        for word in range(weights.n_source_words):
            _tabulate_word(weights, word, start, tables)
            for chain in range(len(states)):
                bits = states[chain, uint64(weights.source + word)]
                sums = load(tables, (0, LINE * (_SUMS + chain)), LINE)
                for group in range(_GROUPS):
                    entry = uint64(16 * group) + (bits >> uint64(4 * group) & uint64(15))
                    sums += load(tables, (0, uint64(LINE) * entry), LINE)
                store(tables, (0, LINE * (_SUMS + chain)), sums)
        for chain in range(len(states)):
            store(fields, (rows[chain], bit), load(tables, (_SUMS + chain, 0), LINE))
