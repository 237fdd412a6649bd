"""Weights that discount rows for resembling each other."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ..data import Data
from ..errors import InputError
from ..kernels.jit import Array
from ..kernels.similarity import TILE, count_similar
from ..kernels.threads import Threads

_BATCH_ROWS = 512


def count_neighbours(
    data: Data, identity: float, threads: Threads, on_progress: Callable[[float], None]
) -> Array:
    """(row,): how many rows, itself included, share at least `identity` of its values.

    Rows of no weight are nobody's neighbours. `on_progress` is told the share of the work done.
    """
    if not data.is_certain:
        raise InputError(
            "rows of values between 0 and 1 have no similarity; round them, or leave reweight out"
        )
    values = np.maximum(np.asarray(data, np.int8), 0)
    keys = values.view(f"V{data.n_units}").ravel()
    _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
    rows, n_tiles = values[firsts], -(-len(firsts) // TILE)
    counted = inverse if data.weights is None else inverse[data.weights > 0]
    copies = np.bincount(counted, minlength=TILE * n_tiles).astype(np.int32).reshape(-1, TILE)
    tiles = np.resize(rows, (n_tiles, TILE, data.n_units)).swapaxes(1, 2).copy()
    max_distance = data.n_units - math.ceil(identity * data.n_units - 1e-9)
    counts = np.zeros(len(rows), np.int64)

    def count(some: Array, out: Array) -> None:
        threads.split(
            len(some),
            lambda _, part: count_similar(some[part], tiles, copies, max_distance, out[part]),
            cost=tiles.size // 4,
        )

    for start in range(0, len(rows), _BATCH_ROWS):
        at = slice(start, start + _BATCH_ROWS)
        count(rows[at], counts[at])
        on_progress(min(1.0, at.stop / len(rows)))
    return counts[inverse]
