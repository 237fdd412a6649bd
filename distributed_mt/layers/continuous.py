"""The base of the kinds of unit whose values are real numbers."""

from __future__ import annotations

import math
from typing import Any, NoReturn

import numpy as np

from ..errors import InputError
from .base import Array, BitEnergy, Layer, Parameters


class ContinuousLayer(Layer):
    """A unit's value stands where a discrete unit has its bit, and is packed as a float32."""

    is_continuous = True
    dtype = np.float32
    mean_range = (-math.inf, math.inf)

    @property
    def values(self) -> tuple[int, ...]:
        return ()

    @property
    def n_words(self) -> int:
        return -(-self.n_units // 2)

    @property
    def mean_span(self) -> float:
        return 1

    def pack(self, values: Array) -> Array:
        packed = np.zeros((*values.shape[:-1], 2 * self.n_words), np.float32)
        packed[..., : self.n_units] = values
        return packed.view(np.uint64)

    def unpack(self, packed: Array) -> Array:
        words = np.ascontiguousarray(packed[..., : self.n_words])
        return words.view(np.float32)[..., : self.n_units]

    def to_bits(self, values: Array) -> Array:
        return values

    def from_bits(self, bits: Array) -> Array:
        return bits

    def likeliest(self, rates: Array) -> Array:
        return rates

    def in_bits(self, weights: Array, parameters: Parameters, other_bias: Array) -> BitEnergy:
        return BitEnergy(weights, parameters["bias"], other_bias)

    def from_bit_energy(self, energy: BitEnergy) -> tuple[Array, Array, Array]:
        return energy.weights, energy.logits, energy.other_bias

    def _has_no_logits(self, *_: Any) -> NoReturn:
        raise InputError(f"this works only on discrete units, and these are {self.kind}")

    summed_out = reference_logits = reference_parameters = reference_log_partition = _has_no_logits  # type: ignore[assignment]
