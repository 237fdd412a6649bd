"""The mean free energy of a whole data set, which with log Z is its likelihood."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..data import Data, row_chunks
from ..kernels import bits, philox
from ..kernels.threads import Threads
from ..models.target import Sweeps
from ..models.trajectory import Rung


class ScoredRows:
    """Every row that has any weight, binarised once in the way that `log_likelihood` does."""

    def __init__(self, data: Data, seed: int) -> None:
        streams = philox.streams(np.arange(len(data)))
        self._visible = np.concatenate(
            [
                data.coding.pack(data.probabilities(rows))
                if data.coding.is_continuous
                else bits.draw(data.probabilities(rows), seed, philox.SCORE, 0, streams[rows])
                for rows in row_chunks(len(data), data.coding.n_bits)
            ]
        )
        weights = np.ones(len(data)) if data.weights is None else data.weights / data.weights.max()
        self._visible, self._weights = self._visible[weights > 0], weights[weights > 0]

    def mean_free_energy(self, target: Rung, threads: Threads) -> float:
        """The mean of F(v) over the rows, by their weights."""
        count, n_words = self._visible.shape
        states = np.zeros((count, target.n_words), np.uint64)
        states[:, :n_words] = self._visible
        no_sweeps = Sweeps(np.ones(count), np.zeros(count, np.int64), 0, range(0))
        workspace: Any = target.workspace(count, threads, cache_bytes=0)
        energies = target.sweep_marginal(states, no_sweeps, workspace)
        return float(np.average(energies, weights=self._weights))
