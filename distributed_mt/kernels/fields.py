"""Fields: the input that each unit gets from the other layer.

A field is a sum of the weight rows of the units that are on, so only those rows are read. The
sum is in integers, hence exact: a field brought up to date from the units that flipped has the
same bits as one summed afresh, and the cheaper way can be picked chain by chain.
"""

from __future__ import annotations

import numpy as np
from numba import uint64

from .bits import WORD, without_lowest
from .jit import Array, inlined
from .simd import count_ones, load, lowest_one, prefetch, store
from .vector import Vector

BLOCK = 128
"""Chains that share one pass over the weights."""


def new_lists(n_units: int) -> tuple[Array, Array]:
    """Scratch space for one block: unit numbers, and four marks into them for each chain."""
    return np.empty(BLOCK * n_units, np.uint32), np.empty((BLOCK, 4), np.int64)


@inlined
def list_ones(bits: int, word: int, units: Array, end: int) -> int:
    """Append the units that are on in one word to `units[:end]`, and return the new end."""
    while bits:
        units[uint64(end)] = WORD * word + lowest_one(bits)
        bits = without_lowest(bits)
        end += 1
    return end


@inlined
def add_rows(sums: Vector, panel: Array, units: Array, start: int, stop: int) -> Vector:
    """`sums` plus the listed rows of a panel."""
    for position in range(start, stop):
        sums += load(panel, (units[uint64(position)], 0), WORD)
    return sums


@inlined
def _list_changes(
    state: Array, basis: Array, known: bool, units: Array, end: int, marks: Array
) -> int:
    """List the rows to add and to subtract, and move `basis` on to `state`."""
    ones = flips = 0
    for word in range(len(state)):
        ones += count_ones(state[word])
        flips += count_ones(state[word] ^ basis[word])
    reuse = known and flips < ones
    marks[0], marks[1] = reuse, end
    for word in range(len(state)):
        end = list_ones(state[word] & ~basis[word] if reuse else state[word], word, units, end)
    marks[2] = end
    for word in range(len(state)):
        if reuse:
            end = list_ones(basis[word] & ~state[word], word, units, end)
        basis[word] = state[word]
    marks[3] = end
    return end


@inlined
def refresh(
    panels: Array,
    bias: Array,
    source: int,
    target: int,
    states: Array,
    rows: Array,
    fields: Array,
    basis: Array,
    known: Array,
    units: Array,
    marks: Array,
    clamps: Array,
) -> None:
    """Bring one layer's fields up to date for a block of chains.

    The layer starts at word `target` of a state, and the one that feeds it at word `source`.
    Chain c starts from row `clamps[c]` of `bias`, and keeps its fields in row `rows[c]`. Those hold
    for the state in `basis` and the row of `bias` in `known`, which is -1 for none.
    """
    layer, end = slice(source, source + panels.shape[1] // WORD), 0
    for chain in range(len(states)):
        row = rows[chain]
        is_known = known[row] == clamps[chain]
        end = _list_changes(
            states[chain][layer], basis[row][layer], is_known, units, end, marks[chain]
        )
    for index in range(len(panels)):
        panel, column = panels[index], WORD * (target + index)
        for chain in range(len(states)):
            row, upcoming = rows[chain], rows[min(chain + 2, len(states) - 1)]
            for line in range(0, WORD, 16):  # the processor cannot guess this stride
                prefetch(fields, (upcoming, column + line))
            reuse, start = marks[chain, 0], marks[chain, 1]
            middle, stop = marks[chain, 2], marks[chain, 3]
            if reuse:
                sums = load(fields, (row, column), WORD)
            else:
                sums = load(bias, (clamps[chain], column), WORD)
            sums = add_rows(sums, panel, units, start, middle)
            for position in range(middle, stop):
                sums -= load(panel, (units[uint64(position)], 0), WORD)
            store(fields, (row, column), sums)
