"""The data term of the gradient, one minibatch at a time."""

from __future__ import annotations

import numpy as np

from ..data import Data, row_chunks
from ..kernels import bits, philox
from ..kernels.jit import Array
from ..models.rbm_statistics import WeightedStates
from ..settings.training import TrainSettings

_MAX_WORDS_KEPT_PACKED = 1 << 23


def binarise(data: Data, rows: Array, seed: int, purpose: int, tick: int) -> Array:
    """Packed Bernoulli draws from some rows, keyed by their places in `rows`: (row, word).

    Values that are certain, or real, are packed as they are.
    """
    parts = []
    for part in row_chunks(len(rows), data.coding.n_bits):
        chances = data._compact_probabilities(rows[part])
        if data.coding.is_continuous:
            parts.append(data.coding.pack(chances))
        elif chances.dtype == np.bool_:
            parts.append(bits.pack(chances))
        else:
            streams = philox.streams(range(part.start, part.stop))
            parts.append(bits.draw(chances, seed, purpose, tick, streams))
    return np.concatenate(parts)


def shuffled(n_rows: int, seed: int, purpose: int, tick: int) -> Array:
    """A uniformly random permutation."""
    keys = philox.long_uniforms(seed, purpose, tick, n_rows)
    order = np.argsort(keys)  # several times as fast, but how it breaks ties depends on the machine
    return order if np.diff(keys[order]).all() else np.argsort(keys, kind="stable")


def rows_per_epoch(data: Data) -> int:
    """The number of rows that have any weight."""
    return len(data) if data.weights is None else int(np.count_nonzero(data.weights))


def epoch_of(data: Data, seed: int, purpose: int, tick: int) -> Array:
    """An epoch's rows in a random order: each once, or as often as its weight says.

    Weighted rows are picked by systematic resampling, so a row comes up its expected number of
    times, rounded up or down.
    """
    order = shuffled(rows_per_epoch(data), seed, purpose, tick)
    if data.weights is None:
        return order
    # Shuffled first, or the evenly spaced points could fall in step with weights that repeat.
    counted = np.flatnonzero(data.weights)[order]
    ends = np.cumsum(data.weights[counted] / data.weights.max())
    offset = philox.uniforms(seed, philox.RESAMPLE, tick, philox.streams(purpose), 1)[0, 0]
    points = (np.arange(len(order)) + offset) * (ends[-1] / len(order))
    picked = ends[:-1].searchsorted(points, "right")
    if (picked[1:] == picked[:-1]).any():  # a row's repeats must not share a minibatch
        picked = picked[
            shuffled(len(picked), philox.derived_seed(seed, philox.RESHUFFLE), purpose, tick)
        ]
    return counted[picked]


class TrainingRows:
    """A run's `data`, and all its rows `packed` if they need no draws and are not too many."""

    def __init__(self, data: Data) -> None:
        self.data, self.packed = data, None
        if data.is_certain and len(data) * data.coding.n_words <= _MAX_WORDS_KEPT_PACKED:
            self.packed = binarise(data, np.arange(len(data)), 0, philox.BINARISE, 0)


class Batches:
    """Each epoch has its own order of rows, and draws their binary values anew."""

    def __init__(self, rows: TrainingRows, settings: TrainSettings) -> None:
        self.per_epoch = settings.steps_per_epoch(rows_per_epoch(rows.data))
        self._data, self._packed = rows.data, rows.packed
        self._settings = settings
        self._epoch, self._order = -1, np.empty(0, np.int64)
        self._latest: tuple[int, WeightedStates] | None = None

    def at(self, step: int) -> WeightedStates:
        """The minibatch of a step, with weights that sum to 1."""
        if self._latest is None or self._latest[0] != step:
            self._latest = step, self._draw(step)
        return self._latest[1]

    def _draw(self, step: int) -> WeightedStates:
        seed, size = self._settings.seed, self._settings.batch_size
        epoch, position = divmod(step, self.per_epoch)
        if epoch != self._epoch:
            self._epoch, self._order = epoch, epoch_of(self._data, seed, philox.SHUFFLE, epoch)
        rows = self._order[position * size : (position + 1) * size]
        if self._packed is not None:
            return WeightedStates.evenly(self._packed.take(rows, 0))
        return WeightedStates.evenly(binarise(self._data, rows, seed, philox.BINARISE, step))
