"""Exact results, by enumerating the smaller layer."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ..errors import InputError
from ..kernels.enumeration import LANES, add_means, add_softplus
from ..kernels.jit import Array
from ..models.rbm import RBM

MOST_UNITS = 25
_LOW_BITS = 8
_MIDDLE_BITS = 6

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Expectations:
    """Exact means under a model: the model term of the gradient (eq. 2).

    Attributes:
        visible: (visible,), E[v].
        hidden: (hidden,), E[h].
        pairs: (visible, hidden), E[v ⊗ h].
    """

    visible: Array
    hidden: Array
    pairs: Array


def is_enumerable(model: RBM) -> bool:
    """Whether either layer is small enough."""
    return min(model.weights.shape) <= MOST_UNITS


def log_sum_exp(values: Array) -> float:
    """log Σ exp(values), without overflow."""
    peak = values.max()
    return float(peak + np.log(np.exp(values - peak).sum()))


class Enumeration:
    """Every state of the smaller layer, in chunks that threads take in turn."""

    def __init__(self, model: RBM, n_threads: int) -> None:
        if not is_enumerable(model):
            raise InputError(
                f"exact results need a layer of at most {MOST_UNITS} units, and this model has "
                f"{model.n_visible} and {model.n_hidden}; use an estimate instead"
            )
        self._swapped = model.n_hidden < model.n_visible
        weights, own, other = model.weights, model.visible_bias, model.hidden_bias
        if self._swapped:
            weights, own, other = weights.T, other, own
        self._n_other, padding = len(other), -len(other) % LANES
        self._weights = np.pad(weights.astype(np.float64), ((0, 0), (0, padding)))
        self._own = own.astype(np.float64)
        self._other = np.pad(other.astype(np.float64), (0, padding), constant_values=-np.inf)
        self._n_low = min(_LOW_BITS, len(own))
        self._n_highs = 2 ** (len(own) - self._n_low)
        self.n_chunks = -(-self._n_highs // 2**_MIDDLE_BITS)
        self._low_bits = self._patterns(np.arange(2**self._n_low))
        self._low = self._low_bits @ self._weights
        self._n_threads = n_threads

    def log_partition(self, on_progress: Callable[[int], None] = lambda _: None) -> float:
        """log Z. `on_progress` is told how many of the `n_chunks` are done."""
        parts = []
        for part in self._by_chunk(lambda bits, high: log_sum_exp(self._log_weights(bits, high))):
            parts.append(part)
            on_progress(len(parts))
        return log_sum_exp(np.array(parts))

    def expectations(self) -> Expectations:
        """The means of the sufficient statistics."""
        log_z = self.log_partition()

        def sums_of(bits: Array, high: Array) -> Array:
            weights = np.exp(self._log_weights(bits, high) - log_z)
            by_high, by_low = np.zeros_like(high), np.zeros_like(self._low)
            add_means(high, self._low, weights, by_high, by_low)
            # One table, with the pairs in its body and each layer's means along an edge.
            sums = np.zeros((len(self._own) + 1, high.shape[1] + 1))
            sums[:-1, :-1] = np.einsum("ik,ij->kj", bits, by_high)
            sums[:-1, :-1] += np.einsum("ik,ij->kj", self._low_bits, by_low)
            sums[:-1, -1] = weights.sum(axis=1) @ bits + weights.sum(axis=0) @ self._low_bits
            sums[-1, :-1] = by_high.sum(axis=0)
            return sums

        sums = np.asarray(sum(self._by_chunk(sums_of)))
        own, other, pairs = sums[:-1, -1], sums[-1, : self._n_other], sums[:-1, : self._n_other]
        return (
            Expectations(other, own, pairs.T) if self._swapped else Expectations(own, other, pairs)
        )

    def _patterns(self, numbers: Array) -> Array:
        return (numbers[:, None] >> np.arange(len(self._own)) & 1).astype(np.float64)

    def _log_weights(self, bits: Array, high: Array) -> Array:
        out = (bits @ self._own)[:, None] + self._low_bits @ self._own
        add_softplus(high, self._low, out)
        return out

    def _by_chunk(self, work: Callable[[Array, Array], T]) -> Iterator[T]:
        def on_chunk(start: int) -> T:
            highs = np.arange(start, min(start + 2**_MIDDLE_BITS, self._n_highs))
            bits = self._patterns(highs << self._n_low)
            return work(bits, np.einsum("ik,kj->ij", bits, self._weights) + self._other)

        pool = ThreadPoolExecutor(self._n_threads)
        try:
            yield from pool.map(on_chunk, range(0, self._n_highs, 2**_MIDDLE_BITS))
        finally:
            pool.shutdown(cancel_futures=True)
