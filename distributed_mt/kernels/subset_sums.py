"""Fields of dense states, by the method of the four Russians.

The 16 sums that four weight rows can make are tabulated once for a block of chains. A chain then
reads one entry for every four units, however many are on, and from the fastest cache.
"""

from __future__ import annotations

import numpy as np
from numba import int32, uint64

from .bits import WORD
from .jit import Array, inlined
from .memory import LINE, aligned
from .simd import load, prefetch, repeat, store

_GROUPS = WORD // 4
_ENTRIES = 16 * _GROUPS  # each one line wide, so that a word's tables take 16 KiB


def new_tables(n_chains: int) -> Array:
    """Scratch space: the tables for one word, followed by each chain's running sum."""
    return aligned((_ENTRIES + n_chains, LINE), np.int32)


@inlined
def table_cycles(n_chains: int, n_words: int, n_bits: int) -> int:
    """Roughly how many cycles the fields of `n_bits` take, from a layer of `n_words`."""
    return n_words * ((n_bits + LINE - 1) // LINE) * (21 * n_chains + 400)


@inlined
def _tabulate(panel: Array, word: int, column: int, tables: Array) -> None:
    for group in range(_GROUPS):
        row, entry = WORD * word + 4 * group, 16 * group
        for ahead in range(WORD, WORD + 4):  # the next word's rows arrive while these are in use
            prefetch(panel, (row + ahead, column))
        a, b = load(panel, (row, column), LINE), load(panel, (row + 1, column), LINE)
        c, d = load(panel, (row + 2, column), LINE), load(panel, (row + 3, column), LINE)
        for high in (repeat(0, int32, LINE), c, d, c + d):
            for low in (high, high + a, high + b, high + a + b):
                store(tables, (0, LINE * entry), low)
                entry += 1


@inlined
def sum_by_tables(
    panels: Array, bias: Array, source: int, target: int, n_bits: int,
    states: Array, rows: Array, fields: Array, clamps: Array, tables: Array,
) -> None:  # fmt: skip
    """Sum a layer's fields afresh for a block of chains. The arguments are those of `refresh`."""
    # In the inner loops, addresses count from row 0, so that the stride is a constant.
    for start in range(0, n_bits, LINE):
        panel, column = panels[start // panels.shape[2]], start % panels.shape[2]
        bit = WORD * target + start
        for chain in range(len(states)):
            store(tables, (_ENTRIES + chain, 0), load(bias, (clamps[chain], bit), LINE))
        for word in range(panels.shape[1] // WORD):
            _tabulate(panel, word, column, tables)
            for chain in range(len(states)):
                bits = states[chain, uint64(source + word)]
                sums = load(tables, (0, LINE * (_ENTRIES + chain)), LINE)
                for group in range(_GROUPS):
                    entry = uint64(16 * group) + (bits >> uint64(4 * group) & uint64(15))
                    sums += load(tables, (0, uint64(LINE) * entry), LINE)
                store(tables, (0, LINE * (_ENTRIES + chain)), sums)
        for chain in range(len(states)):
            store(fields, (rows[chain], bit), load(tables, (_ENTRIES + chain, 0), LINE))
