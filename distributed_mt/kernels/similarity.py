"""Counts how many rows resemble each row."""

from __future__ import annotations

from numba import int8, int32, int64

from .jit import Array, kernel, reads, writes
from .simd import convert, load, repeat, select, total

TILE = 64
_UNITS_PER_BYTE = 127  # as many differences as a lane can count


@kernel(reads(int8, 2), reads(int8, 3), reads(int32, 2), int64, writes(int64, 1), preloaded=False)
def count_similar(rows: Array, tiles: Array, copies: Array, max_distance: int, out: Array) -> None:
    """Add up, for each row, the `copies` of the rows within that Hamming distance of it.

    `rows` is (row, unit), of values from 0. The others are in `tiles`, (tile, unit, 64).
    """
    n_units = rows.shape[1]
    for tile in range(len(tiles)):
        for row in range(len(rows)):
            different = repeat(0, int32, TILE)
            for start in range(0, n_units, _UNITS_PER_BYTE):
                some = repeat(0, int8, TILE)
                for unit in range(start, min(start + _UNITS_PER_BYTE, n_units)):
                    differs = (load(tiles, (tile, unit, 0), TILE) ^ rows[row, unit]) > 0
                    some -= select(differs, repeat(-1, int8, TILE), 0)
                different += convert(some, int32)
            out[row] += total(select(different > max_distance, 0, load(copies, (tile, 0), TILE)))
