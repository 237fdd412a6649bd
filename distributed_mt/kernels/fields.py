"""Fields: the input that each unit gets from the other layer.

A field is a sum of the weight rows of the units that are on, so only those rows are read. The
sum is in integers, hence exact: a field brought up to date from the units that flipped has the
same bits as one summed afresh, and the cheaper way can be picked chain by chain.
Dense states and narrow layers go to `subset_sums` instead, again with the same bits.
"""

from __future__ import annotations

import numpy as np
from numba import int64, uint32, uint64

from .arguments import CachedFields, LayerWeights, SweepScratch
from .bits import WORD, without_lowest
from .jit import Array, inlined
from .memory import LINE
from .simd import (
    count_ones,
    load,
    load_like,
    lowest_one,
    prefetch,
    prefetch_for_write,
    repeat,
    store,
)
from .subset_sums import sum_panel, sum_transposed, summed, table_cycles
from .vector import Vector

BLOCK = 256
"""Chains that share one pass over the weights."""

_CYCLES_PER_LIST = 30  # for each panel: its two loops end where the processor does not expect

# For each byte, the positions of its ones, followed by zeros.
_BIT_POSITIONS = np.array(
    [([bit for bit in range(8) if byte >> bit & 1] + [0] * 8)[:8] for byte in range(256)], np.uint32
).ravel()


def new_lists(n_units: int) -> tuple[Array, Array]:
    """Scratch space for one block: unit numbers, and four marks into them for each chain."""
    return np.empty(BLOCK * n_units + 8, np.uint32), np.empty((BLOCK, 4), np.int64)


@inlined
def list_ones(bits: int, word: int, units: Array, end: int) -> int:
    """Append the units that are on in one word to `units[:end]`, and return the new end."""
    while bits:
        units[uint64(end)] = WORD * word + lowest_one(bits)
        bits = without_lowest(bits)
        end += 1
    return end


@inlined
def add_rows(sums: Vector, panel: Array, units: Array, start: int, stop: int, width: int) -> Vector:
    """`sums` plus as many columns of the listed rows of a panel, whose `width` is a constant."""
    # Addresses count from row 0, so that the stride is a constant and costs no multiply.
    for position in range(start, stop):
        sums += load_like(panel, (0, width * units[uint64(position)]), sums)
    return sums


@inlined
def subtract_rows(
    sums: Vector, panel: Array, units: Array, start: int, stop: int, width: int
) -> Vector:
    """Like `add_rows`."""
    for position in range(start, stop):
        sums -= load_like(panel, (0, width * units[uint64(position)]), sums)
    return sums


@inlined
def _list_by_bytes(bits: int, word: int, units: Array, end: int) -> int:
    """Like `list_ones`, with no branch to mispredict. It overwrites 8 entries past the new end."""
    first = repeat(WORD * word, uint32, 8)
    for byte in range(8):
        some = bits >> uint64(8 * byte) & uint64(255)
        store(units, end, first + load(_BIT_POSITIONS, 8 * int64(some), 8))
        first, end = first + 8, end + count_ones(some)
    return end


@inlined
def _choose_start(state: Array, before: Array, is_cached: bool, marks: Array) -> int:
    """Note in `marks[0]` whether to start from the cached fields. Returns the rows to read."""
    ones = flips = 0
    for word in range(len(state)):
        ones += count_ones(state[word])
        flips += count_ones(state[word] ^ before[word])
    marks[0] = is_cached and flips < ones
    return flips if marks[0] else ones


@inlined
def _list_changes(state: Array, before: Array, units: Array, end: int, marks: Array) -> int:
    """List the rows to add, and then those to subtract."""
    reuse, marks[1] = marks[0], end
    for word in range(len(state)):
        end = _list_by_bytes(
            state[word] & ~before[word] if reuse else state[word], word, units, end
        )
    marks[2] = end
    for word in range(len(state) if reuse else 0):
        end = _list_by_bytes(before[word] & ~state[word], word, units, end)
    marks[3] = end
    return end


@inlined
def _changed(sums: Vector, panel: Array, units: Array, marks: Array, width: int) -> Vector:
    sums = add_rows(sums, panel, units, marks[1], marks[2], width)
    return subtract_rows(sums, panel, units, marks[2], marks[3], width)


@inlined
def _sum_by_lists(
    weights: LayerWeights, fields: Array, rows: Array, scratch: SweepScratch, width: int
) -> None:
    """Add and subtract the listed rows, a panel at a time. `width` must be a constant."""
    panels, units, marks = weights.panels, scratch.units, scratch.marks
    n_chains, n_rows = len(rows), panels.shape[1]
    # Each chain fetches a share of the next panel, unless most of that would never be read.
    share = n_rows * width // LINE // n_chains + 1 if marks[n_chains - 1, 3] > 2 * n_rows else 0
    for index in range((weights.n_bits + width - 1) // width):
        panel, bit = panels[index], WORD * weights.target + width * index
        for chain in range(n_chains):
            row, upcoming = rows[chain], rows[min(chain + 4, n_chains - 1)]
            for line in range(0, width, LINE):  # the processor cannot guess this stride
                prefetch(fields, (upcoming, bit + line))
            for line in range(share * chain, share * (chain + 1)):
                prefetch(panels, (index + 1, 0, LINE * line))
            if marks[chain, 0]:
                sums = load(fields, (row, bit), width)
            else:
                sums = load(weights.bias, (scratch.clamps[chain], bit), width)
            if width > LINE and weights.n_bits - width * index <= LINE:  # the rest is padding
                store(fields, (row, bit), sums)
                first = load(fields, (row, bit), LINE)
                store(fields, (row, bit), _changed(first, panel, units, marks[chain], width))
            else:
                store(fields, (row, bit), _changed(sums, panel, units, marks[chain], width))


@inlined
def _sum_by_tables(
    weights: LayerWeights, states: Array, fields: Array, rows: Array, scratch: SweepScratch
) -> None:
    """Sum the fields afresh, a panel at a time, or a line at a time if they are transposed."""
    panels, tables, n_source_bits = weights.panels, scratch.tables, weights.n_source_bits
    width = LINE if weights.needs_transpose else panels.shape[2]
    for start in range(0, weights.n_bits, width):
        n_lines = (min(width, weights.n_bits - start) + LINE - 1) // LINE
        if weights.needs_transpose:
            sum_transposed(panels, n_source_bits, start, states, weights.source, tables)
        else:
            sum_panel(
                panels[start // width], n_source_bits, n_lines, states, weights.source, tables
            )
        for line in range(n_lines):
            bit = WORD * weights.target + start + LINE * line
            for chain in range(len(states)):
                prefetch_for_write(fields, (rows[chain], bit + width))
                bias = load(weights.bias, (scratch.clamps[chain], bit), LINE)
                store(fields, (rows[chain], bit), bias + summed(tables, len(states), line, chain))


@inlined
def _list_cycles(n_chains: int, n_words: int, n_bits: int, n_listed: int) -> int:
    """Roughly how many cycles the lists take. Like `table_cycles`, it decides no result."""
    return 50 * n_chains * n_words + n_listed * (8 + n_bits // 10)


@inlined
def refresh(
    weights: LayerWeights, states: Array, cache: CachedFields, rows: Array, scratch: SweepScratch
) -> None:
    """Bring the fields of one layer up to date for a block of chains.

    Chain c starts from row `scratch.clamps[c]` of the biases, and keeps its fields in row `rows[c]`
    of the `cache`. Cache lines of the fields that hold only padding may be left as they are.
    """
    n_chains, n_bits, n_source_bits = len(states), weights.n_bits, weights.n_source_bits
    n_words = (n_source_bits + WORD - 1) // WORD
    source, n_listed, end = slice(weights.source, weights.source + n_words), 0, 0
    for chain in range(n_chains):
        state, before = states[chain][source], cache.states[rows[chain]][source]
        is_cached = cache.clamps[rows[chain]] == scratch.clamps[chain]
        n_listed += _choose_start(state, before, is_cached, scratch.marks[chain])
    by_lists = _list_cycles(n_chains, n_words, n_bits, n_listed)
    by_lists += _CYCLES_PER_LIST * n_chains * n_bits // weights.panels.shape[2]
    if weights.needs_transpose or table_cycles(n_chains, n_source_bits, n_bits) < by_lists:
        _sum_by_tables(weights, states, cache.fields, rows, scratch)
    else:
        for chain in range(n_chains):
            state, before = states[chain][source], cache.states[rows[chain]][source]
            end = _list_changes(state, before, scratch.units, end, scratch.marks[chain])
        if weights.panels.shape[2] == WORD:
            _sum_by_lists(weights, cache.fields, rows, scratch, WORD)
        else:
            _sum_by_lists(weights, cache.fields, rows, scratch, LINE)
    for chain in range(n_chains):
        for word in range(weights.source, weights.source + n_words):
            cache.states[rows[chain], word] = states[chain, word]
