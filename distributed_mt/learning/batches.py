"""The data term of the gradient, one minibatch at a time."""

from __future__ import annotations

import numpy as np

from ..data import Data, row_chunks
from ..kernels import bits, philox
from ..kernels.jit import Array
from ..models.rbm_statistics import Factors
from .settings import TrainSettings


def binarise(data: Data, rows: Array, seed: int, purpose: int, tick: int) -> Array:
    """Packed Bernoulli draws from some rows, keyed by their places in `rows`: (row, word)."""
    streams = philox.streams(np.arange(len(rows)))
    return np.concatenate(
        [
            bits.draw(data.probabilities(rows[part]), seed, purpose, tick, streams[part])
            for part in row_chunks(len(rows), data.n_units)
        ]
    )


def shuffled(n_rows: int, seed: int, purpose: int, tick: int) -> Array:
    """A uniformly random permutation."""
    return np.argsort(philox.long_uniforms(seed, purpose, tick, n_rows), kind="stable")


class Batches:
    """Each epoch visits every row once, in a new order, and draws its binary values anew."""

    def __init__(self, data: Data, settings: TrainSettings) -> None:
        self.per_epoch = settings.steps_per_epoch(len(data))
        self._data = data
        self._settings = settings
        self._epoch, self._order = -1, np.empty(0, np.int64)

    def at(self, step: int) -> Factors:
        """The minibatch of a step, with weights that sum to 1."""
        seed, size = self._settings.seed, self._settings.batch_size
        epoch, position = divmod(step, self.per_epoch)
        if epoch != self._epoch:
            self._epoch, self._order = epoch, shuffled(len(self._data), seed, philox.SHUFFLE, epoch)
        rows = self._order[position * size : (position + 1) * size]
        return Factors.evenly(binarise(self._data, rows, seed, philox.BINARISE, step))
