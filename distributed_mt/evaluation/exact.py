"""Exact results for an RBM, by enumerating the smaller layer."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..kernels.enumeration import LANES, add_log_sums, add_means, add_shares, add_softplus
from ..kernels.jit import Array
from ..models.bit_form import BitForm
from ..models.functions import log_sum_exp
from .states import MAX_BITS, T, bits_of, in_parallel, log2_states, n_states

_LOW_BITS = 8
_HIGHS_PER_CHUNK = 64


@dataclass(frozen=True, eq=False)
class Expectations:
    """Exact means under a model: the model term of the gradient (eq. 2).

    Attributes:
        visible: Like `visible_bias`: E[v].
        hidden: (hidden,), E[h].
        pairs: Like `weights`: E[v ⊗ h].
    """

    visible: Array
    hidden: Array
    pairs: Array


def is_enumerable(form: BitForm) -> bool:
    """Whether either layer is small enough."""
    return min(log2_states(form.coding), log2_states(form.hidden_layer)) <= MAX_BITS


class Enumeration:
    """Every state of the smaller layer, in chunks that threads take in turn."""

    def __init__(self, form: BitForm, n_threads: int) -> None:
        if not is_enumerable(form):
            raise InputError(
                f"exact results need a layer of at most {MAX_BITS} units, or as few states, and "
                f"this model has {form.coding.n_units} and {len(form.hidden)}; use an estimate "
                "instead"
            )
        self._form, self._n_threads = form, n_threads
        hidden = form.hidden_layer
        energy = hidden.in_bits(form.weights.T, form.hidden_parameters, form.visible)
        self._offset = form.offset + energy.offset
        self._swapped = log2_states(hidden) < log2_states(form.coding)
        own, other = (form.coding, energy.other_bias), (hidden, energy.logits)
        weights = energy.weights if self._swapped else energy.weights.T
        (self._own, own_bias), (self._other, other_bias) = (
            (other, own) if self._swapped else (own, other)
        )
        self._own_bias = own_bias.astype(np.float64)
        self._weights = self._padded(weights, 0.0)
        self._other_bias = self._padded(other_bias, -np.inf)
        if self._other.is_one_hot:
            self._other_bias[0, self._other.n_units :] = 0.0
        radix = len(self._own.values)
        self._n_lows = radix ** min(int(_LOW_BITS / math.log2(radix)), self._own.n_units)
        self._n_highs = n_states(self._own) // self._n_lows
        self.n_chunks = -(-self._n_highs // _HIGHS_PER_CHUNK)
        # Each unit's first state is counted with the high digits, so the low ones add a difference.
        lows = bits_of(self._own, np.arange(self._n_lows))
        self._low_bits = lows - lows[0]
        self._low = np.tensordot(self._low_bits, self._weights, 1)

    def log_partition(self, on_progress: Callable[[int], None] = lambda _: None) -> float:
        """log Z. `on_progress` is told how many of the `n_chunks` are done."""
        parts = []
        for part in self._by_chunk(lambda bits, high: log_sum_exp(self._log_weights(bits, high))):
            parts.append(part)
            on_progress(len(parts))
        return log_sum_exp(np.array(parts)) - float(self._offset)

    def expectations(self) -> Expectations:
        """The means of the sufficient statistics."""
        log_z = self.log_partition() + self._offset
        add = add_shares if self._other.is_one_hot else add_means

        def sums_of(bits: Array, high: Array) -> Array:
            weights = np.exp(self._log_weights(bits, high) - log_z)
            by_high, by_low = np.zeros_like(high), np.zeros_like(self._low)
            add(high, self._low, weights, by_high, by_low)
            by_high, by_low = (
                x[..., : self._other.n_units].reshape(len(x), -1) for x in (by_high, by_low)
            )
            # One table, with the pairs in its body and each layer's means along an edge.
            sums = np.zeros((self._own.n_bits + 1, self._other.n_bits + 1))
            sums[:-1, :-1] = np.einsum("ik,ij->kj", bits, by_high)
            sums[:-1, :-1] += np.einsum("ik,ij->kj", self._low_bits, by_low)
            sums[:-1, -1] = weights.sum(axis=1) @ bits + weights.sum(axis=0) @ self._low_bits
            sums[-1, :-1] = by_high.sum(axis=0)
            return sums

        sums = np.asarray(sum(self._by_chunk(sums_of)))
        sums = sums.T if self._swapped else sums
        lower, upper = self._form.coding, self._form.hidden_layer
        rates, hidden = sums[:-1, -1], upper.expected_statistic(sums[-1, :-1], 1.0)
        pairs = upper.expected_statistic(sums[:-1, :-1], rates[:, None])
        pairs = lower.expected_statistic(pairs.T, hidden[:, None])
        return Expectations(
            lower.expected_statistic(rates, 1.0).copy(), hidden, np.moveaxis(pairs, 0, -1)
        )

    def _padded(self, per_bit: Array, padding: float) -> Array:
        """The other layer's values in the shape that its kernels take."""
        other = self._other
        states = (other.bits_per_unit,) if other.is_one_hot else ()
        values = per_bit.astype(np.float64).reshape(*per_bit.shape[:-1], *states, other.n_units)
        widths = [(0, 0)] * (values.ndim - 1) + [(0, -other.n_units % LANES)]
        return np.ascontiguousarray(np.pad(values, widths, constant_values=padding))

    def _log_weights(self, bits: Array, high: Array) -> Array:
        out = (bits @ self._own_bias)[:, None] + self._low_bits @ self._own_bias
        (add_log_sums if self._other.is_one_hot else add_softplus)(high, self._low, out)
        return out

    def _by_chunk(self, work: Callable[[Array, Array], T]) -> Iterator[T]:
        def on_chunk(start: int) -> T:
            highs = np.arange(start, min(start + _HIGHS_PER_CHUNK, self._n_highs))
            bits = bits_of(self._own, highs * self._n_lows)
            return work(bits, np.einsum("ik,k...->i...", bits, self._weights) + self._other_bias)

        return in_parallel(on_chunk, range(0, self._n_highs, _HIGHS_PER_CHUNK), self._n_threads)
