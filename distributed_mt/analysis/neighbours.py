"""Distances to nearest neighbours, and the adversarial accuracy that they give."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..kernels import bits
from ..kernels.jit import Array
from ..kernels.nearest import TILE, lower_to_nearest
from ..runtime.placement import Placement

_BATCH_ROWS = 2048  # so that Ctrl-C is heard
_BATCH_DISTANCES = 1 << 21


class Distances(NamedTuple):
    """How far each row is from its nearest neighbour, in its own set and in the other: (row,)."""

    data_to_data: Array
    data_to_draws: Array
    draws_to_draws: Array
    draws_to_data: Array

    @classmethod
    def between(cls, data: Array, draws: Array) -> Distances:
        """For two arrays of states or of real numbers, (row, unit)."""
        return cls(nearest(data), nearest(data, draws), nearest(draws), nearest(draws, data))

    def accuracies(self) -> tuple[float, float]:
        """For the data and for the draws, the share that are nearest their own. A tie is half."""
        of_data = np.sign(self.data_to_draws - self.data_to_data).mean()
        of_draws = np.sign(self.draws_to_data - self.draws_to_draws).mean()
        return float(1 + of_data) / 2, float(1 + of_draws) / 2


def nearest(rows: Array, others: Array | None = None) -> Array:
    """Each row's distance from the nearest of `others`, or else of the other `rows`.

    It is Euclidean between real numbers, and the number of units that differ between states.
    """
    skipped = np.arange(len(rows)) if others is None else np.full(len(rows), -1)
    search = _euclidean if rows.dtype.kind == "f" else _hamming
    return search(rows, rows if others is None else others, skipped)


def _euclidean(rows: Array, others: Array, skipped: Array) -> Array:
    halved_squares, found = np.square(others).sum(axis=1) / 2, np.empty(len(rows))
    step = max(1, _BATCH_DISTANCES // len(others))
    for start in range(0, len(rows), step):
        some = slice(start, start + step)
        closeness = rows[some] @ others.T - halved_squares
        (at,) = np.nonzero(skipped[some] >= 0)
        closeness[at, skipped[some][at]] = -np.inf
        # Subtracted anew, so that a copy is at exactly 0.
        found[some] = np.linalg.norm(rows[some] - others[closeness.argmax(axis=1)], axis=1)
    return found


def _hamming(rows: Array, others: Array, skipped: Array) -> Array:
    n_planes = max(1, int(max(rows.max(), others.max())).bit_length())
    ours, theirs = (
        np.stack([bits.pack(x.clip(min=0) >> plane & 1) for plane in range(n_planes)], axis=-1)
        for x in (rows, others)
    )
    tiles = np.resize(theirs, (-(-len(others) // TILE), TILE, *theirs.shape[1:]))
    tiles = np.ascontiguousarray(np.moveaxis(tiles, 1, -1))
    found, threads = np.full(len(rows), rows.shape[1]), Placement().local_threads()

    def search(some: Array, skipped: Array, out: Array) -> None:
        def task(_: int, part: slice) -> None:
            scratch = np.empty((2, TILE), np.uint64)
            lower_to_nearest(some[part], tiles, len(others), skipped[part], scratch, out[part])

        threads.split(len(some), task, cost=tiles.size)

    for start in range(0, len(rows), _BATCH_ROWS):
        at = slice(start, start + _BATCH_ROWS)
        search(ours[at], skipped[at], found[at])
    return found
