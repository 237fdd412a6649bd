"""Finds how far each row is from the nearest of some others."""

from __future__ import annotations

from numba import int64, uint64

from .jit import Array, kernel, reads, writes
from .simd import count_ones

TILE = 256


@kernel(
    reads(uint64, 3), reads(uint64, 4), int64, reads(int64, 1), writes(uint64, 2),
    writes(int64, 1), preloaded=False,
)  # fmt: skip
def lower_to_nearest(
    rows: Array, tiles: Array, n_others: int, skipped: Array, scratch: Array, out: Array
) -> None:
    """Lower `out` to each row's least Hamming distance from the others, but for its `skipped` one.

    A state's binary digits lie in separate planes, so that one popcount compares 64 units. `rows`
    is (row, word, plane), the others' `tiles` (tile, word, plane, 256), and `scratch` (2, 256).
    """
    differs, distances = scratch[0], scratch[1]
    for tile in range(len(tiles)):
        for row in range(len(rows)):
            distances[:] = 0
            for word in range(rows.shape[1]):
                differs[:] = 0
                for plane in range(rows.shape[2]):
                    own, others = rows[row, word, plane], tiles[tile, word, plane]
                    for other in range(TILE):
                        differs[other] |= others[other] ^ own
                for other in range(TILE):
                    distances[other] += uint64(count_ones(differs[other]))
            least = out[row]
            if skipped[row] // TILE == tile:
                distances[skipped[row] % TILE] = least
            for other in range(min(TILE, n_others - tile * TILE)):
                least = min(least, int64(distances[other]))
            out[row] = least
