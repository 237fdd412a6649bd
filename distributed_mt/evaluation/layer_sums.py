"""Exact results for an RBM with one continuous layer, by enumerating the other."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from ..errors import InputError
from ..kernels.jit import Array
from ..layers import Layer
from ..models.bit_form import BitForm
from ..models.functions import log_sum_exp
from .exact import Enumeration, Expectations
from .states import MAX_BITS, T, bits_of, in_parallel, log2_states, n_states

_VALUES_PER_CHUNK = 1 << 17
_MAX_QUICK_VALUES = 1 << 26


def enumeration_of(form: BitForm, n_threads: int) -> Enumeration | LayerSums:
    """The exact sum that suits a model."""
    return (LayerSums if form.is_dense else Enumeration)(form, n_threads)


def is_quick(form: BitForm) -> bool:
    """Whether `LayerSums` would take no more than some seconds."""
    layer = _enumerated(form)
    return log2_states(layer) + np.log2(max(form.weights.shape)) <= np.log2(_MAX_QUICK_VALUES)


def _enumerated(form: BitForm) -> Layer:
    layers = (form.coding, form.hidden_layer) if form.power == 1 else (form.coding,)
    return min(layers, key=log2_states)


class LayerSums:
    """Every state of the discrete layer, with the other integrated out by its cumulant."""

    def __init__(self, form: BitForm, n_threads: int) -> None:
        self._form, self._layer, self._n_threads = form, _enumerated(form), n_threads
        if log2_states(self._layer) > MAX_BITS:
            raise InputError(
                f"exact results need a discrete layer of at most {MAX_BITS} units, or as few "
                "states, and this model has none; use an estimate instead"
            )
        self._stride = max(1, _VALUES_PER_CHUNK // max(form.weights.shape))
        self.n_chunks = -(-n_states(self._layer) // self._stride)

    def log_partition(self, on_progress: Callable[[int], None] = lambda _: None) -> float:
        """log Z. `on_progress` is told how many of the `n_chunks` are done."""
        parts = []
        for part in self._by_chunk(lambda logs, *_: log_sum_exp(logs)):
            parts.append(part)
            on_progress(len(parts))
        return log_sum_exp(np.array(parts))

    def expectations(self) -> Expectations:
        """The means of the sufficient statistics."""
        log_z, coding = self.log_partition(), self._form.coding

        def sums_of(logs: Array, visible: Array, hidden: Array) -> Array:
            visible, hidden = (
                np.pad(x, ((0, 0), (0, 1)), constant_values=1) for x in (visible, hidden)
            )
            return np.exp(logs - log_z) * visible.T @ hidden

        sums = np.asarray(sum(self._by_chunk(sums_of)))
        hidden = sums[-1, :-1]
        pairs = coding.expected_statistic(sums[:-1, :-1].T, hidden[:, None])
        visible = coding.expected_statistic(sums[:-1, -1], 1.0).copy()
        return Expectations(visible, hidden, np.moveaxis(pairs, 0, -1))

    def _by_chunk(self, work: Callable[[Array, Array, Array], T]) -> Iterator[T]:
        """`work` of some states' log weights, and of both layers' means given each."""
        form, count = self._form, n_states(self._layer)

        def on_chunk(start: int) -> T:
            states = bits_of(self._layer, np.arange(start, min(start + self._stride, count)))
            if self._layer is form.coding:
                return work(-form.free_energies(states), states, form.hidden_means(states))
            inputs = states @ form.weights.T
            logs = states @ form.hidden + form.visible_cumulants(inputs)
            return work(logs, form.coding.conditional_mean(inputs, form.visible_parameters), states)

        return in_parallel(on_chunk, range(0, count, self._stride), self._n_threads)
