"""Clusters of the data, by which a population keeps the modes that the data is in."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..kernels import bits
from ..kernels.jit import Array
from ..layers import Gaussian

N_ROWS = 1024
"""The rows to find clusters in."""

_N_CLUSTERS, _N_ITERATIONS = 16, 6
_MAX_BOOST = 32.0
_MIN_SHARE = 0.02
_MIN_SHORTFALL = 5.0  # how many times fewer draws than chains a cluster must hold


@dataclass(frozen=True, eq=False)
class Clusters:
    """The Voronoi cells of some packed `centres`, and the data's `shares` of them.

    They need not be the model's modes. A mode that is cut in two is none the worse for it.

    Attributes:
        scales: The columns' spreads, if the units are Gaussian. The centres are in these units.
    """

    centres: Array
    shares: Array
    scales: Array | None = None

    @classmethod
    def of_values(cls, values: Array) -> Clusters:
        """By k-means. Half the first centres are the farthest rows, to find small clusters."""
        scales = values.std(axis=0, dtype=np.float64)
        scales = np.where(scales > 0, scales, np.inf)
        points = values / scales
        centres = points[: _N_CLUSTERS // 2]
        for _ in range(_N_CLUSTERS // 2):
            centres = np.vstack([centres, points[_squares(points, centres).min(axis=0).argmax()]])
        for _ in range(_N_ITERATIONS):
            labels = _squares(points, centres).argmin(axis=0)
            centres = np.array([points[labels == x].mean(axis=0) for x in np.unique(labels)])
        counts = np.bincount(_squares(points, centres).argmin(axis=0), minlength=len(centres))
        return cls(centres, counts / len(points), scales)

    @classmethod
    def of(cls, rows: Array) -> Clusters:
        """By k-modes, from the first few of some packed rows that are in a random order."""
        units, centres = bits.unpack(rows, bits.WORD * rows.shape[1]), rows[:_N_CLUSTERS]
        for _ in range(_N_ITERATIONS):
            labels = _nearest(rows, centres)
            members = (units[labels == label] for label in np.unique(labels))
            centres = bits.pack(np.array([2 * x.sum(axis=0) > len(x) for x in members]))
        return cls(
            centres, np.bincount(_nearest(rows, centres), minlength=len(centres)) / len(rows)
        )

    def distances(self, states: Array) -> Array:
        """(centre, chain): the number of visible bits in which they differ."""
        return _distances(states, self.centres)

    def boosts(self, states: Array, weights: Array) -> Array:
        """(chain,): factors on the `weights` that give each cluster enough chains.

        A mode starts as a sliver of the model's mass, and its few chains would fix its weight ever
        after. With these, half the chains follow the model and half the data.
        """
        labels = self._labels(states)
        masses = np.bincount(labels, weights, len(self.centres)) / weights.sum()
        return 1 + np.minimum(self.shares / np.maximum(masses, 1e-12), _MAX_BOOST)[labels]

    def missed_share(self, from_data: Array, draws: Array) -> float:
        """The share of chains `from_data` that are where next to none of the `draws` are.

        Such chains stay in the modes that the data is in, and leave whatever is no mode. If they
        end where the draws are not, then either the draws have lost that mode, and log Z is too
        low, or the model gives it far too little weight. Acceptance rates show neither.
        """
        expected, found = (
            np.bincount(self._labels(x), minlength=len(self.centres)) / len(x)
            for x in (from_data, draws)
        )
        return float(expected[(expected >= _MIN_SHARE) & (_MIN_SHORTFALL * found < expected)].sum())

    def _labels(self, states: Array) -> Array:
        if self.scales is None:
            return _nearest(states, self.centres)
        points = Gaussian(len(self.scales)).unpack(states) / self.scales
        return _squares(points, self.centres).argmin(axis=0)


def _squares(points: Array, centres: Array) -> Array:
    return np.array([np.square(points - centre).sum(axis=1) for centre in centres])


def _distances(states: Array, centres: Array) -> Array:
    by_word = np.ascontiguousarray(states[:, : centres.shape[1]].T)
    return np.array([np.bitwise_count(by_word ^ x[:, None]).sum(axis=0) for x in centres])


def _nearest(states: Array, centres: Array) -> Array:
    return _distances(states, centres).argmin(axis=0)
