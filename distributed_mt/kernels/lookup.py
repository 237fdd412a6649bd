"""Finds visible states among those whose fields are cached."""

from __future__ import annotations

from numba import int64, uint64

from .arguments import CachedFields
from .jit import Array, inlined, kernel, reads, writes


@inlined
def _slot(state: Array, n_words: int, n_slots: int) -> int:
    mixed = uint64(0)
    for word in range(n_words):
        mixed = (mixed ^ state[word] ^ mixed >> uint64(32)) * uint64(0x9E3779B97F4A7C15)
    return int64((mixed >> uint64(32)) * uint64(n_slots) >> uint64(32))


@inlined
def _find(visible: Array, states: Array, table: Array) -> int:
    """The slot of `table` that holds a row of `states` with these visible words, or a free one."""
    slot = _slot(visible, len(visible), len(table))
    while table[slot] >= 0:
        differing = uint64(0)
        for word in range(len(visible)):
            differing |= visible[word] ^ states[table[slot], word]
        if not differing:
            break
        slot = slot + 1 if slot + 1 < len(table) else 0
    return slot


@kernel(reads(uint64, 2), CachedFields, writes(int64, 1), writes(int64, 1))
def find_last_rows(visible: Array, cache: CachedFields, table: Array, out: Array) -> int:
    """Write the cache's row for each visible state, from the last back to one that it lacks.

    Returns the first that was written. `table` is scratch, and longer than the cache.
    """
    for slot in range(len(table)):
        table[slot] = -1
    for row in range(len(cache.states)):
        if cache.clamps[row] == 0:
            table[_find(cache.states[row][: visible.shape[1]], cache.states, table)] = row
    for row in range(len(visible) - 1, -1, -1):
        out[row] = table[_find(visible[row], cache.states, table)]
        if out[row] < 0:
            return row + 1
    return 0
