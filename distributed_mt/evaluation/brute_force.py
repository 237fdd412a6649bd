"""Exact results for any small model, from the energy of every state of its visible units."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..kernels.jit import Array
from ..layers import Layer
from ..models.functions import log_sum_exp
from ..models.model import Model
from .states import MAX_BITS, bits_of, in_parallel, log2_states, n_states

_STATES_PER_CHUNK = 1 << 14


def free_units(model: Model, clamp: Array | None) -> Layer:
    """The units that a row of bits leaves free."""
    coding = model.coding
    n_free = coding.n_bits if clamp is None else int(np.isnan(clamp).sum())
    return replace(coding, n_units=n_free // coding.bits_per_unit)


class BruteForce:
    """Every state of the units that `clamp` leaves free, in the order of their numbers.

    Attributes:
        clamp: A row of bits, with NaN at those that are free.
    """

    def __init__(self, model: Model, clamp: Array | None, n_threads: int) -> None:
        self._free = free_units(model, clamp)
        if log2_states(self._free) > MAX_BITS:
            raise InputError(
                f"exact results need at most {MAX_BITS} binary units, or as few states, and this "
                f"model has {self._free.n_units}; use an estimate instead"
            )
        self._model, self._n_threads = model, n_threads
        self.clamp = np.full(model.coding.n_bits, np.nan) if clamp is None else clamp
        self.n_chunks = -(-n_states(self._free) // _STATES_PER_CHUNK)

    def log_partition(self, on_progress: Callable[[int], None] = lambda _: None) -> float:
        """log Z. `on_progress` is told how many of the `n_chunks` are done."""
        parts = []
        for energies in self.energies():
            parts.append(log_sum_exp(-energies))
            on_progress(len(parts))
        return log_sum_exp(np.array(parts))

    def bits(self, numbers: Array) -> Array:
        """The states of these numbers, with the clamped units: (state, bit), float64."""
        bits = np.tile(self.clamp.astype(np.float64), (len(numbers), 1))
        bits[:, np.isnan(self.clamp)] = bits_of(self._free, numbers)
        return bits

    def energies(self) -> Iterator[Array]:
        """The states' free energies, a chunk at a time."""
        count, formula = n_states(self._free), self._model._free_energy_formula()

        def of_chunk(start: int) -> Array:
            return formula(self.bits(np.arange(start, min(start + _STATES_PER_CHUNK, count))))

        return in_parallel(of_chunk, range(0, count, _STATES_PER_CHUNK), self._n_threads)
