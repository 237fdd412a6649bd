"""Categorical (Potts) units, whose values are positions in an alphabet."""

from __future__ import annotations

import numpy as np

from ..errors import InputError
from .base import Array, BitEnergy, Layer, Parameters
from .one_hot import OneHotLayer
from .registry import checked_alphabet, numbered


class Categorical(OneHotLayer):
    """Units that enter the energy as one-hot vectors, with a weight and a bias for each state."""

    kind = "categorical"
    has_alphabet = True
    is_tuned = True
    unit_noun = "site"
    means_title = "Site frequencies"

    @classmethod
    def for_weights(cls, shape: tuple[int, ...], alphabet: tuple[str, ...] | None) -> Layer:
        if len(shape) != 3 or 0 in shape or (alphabet and len(alphabet) != shape[1]):
            states = f"{len(alphabet)} states" if alphabet else "state"
            raise InputError(
                f"weights has shape {shape}; for categorical units give (visible, {states}, hidden)"
            )
        return cls(shape[0], checked_alphabet(alphabet or numbered(shape[1])))

    @property
    def bits_per_unit(self) -> int:
        return len(self.alphabet or ())

    @property
    def shape(self) -> tuple[int, ...]:
        return self.n_units, self.bits_per_unit

    @property
    def values(self) -> tuple[int, ...]:
        return tuple(range(self.bits_per_unit))

    def statistics(self, values: Array) -> dict[str, Array]:
        return {"bias": self.by_unit(self.to_bits(values)).astype(np.float64)}

    def cumulant(self, inputs: Array, parameters: Parameters) -> Array:
        return np.logaddexp.reduce(inputs + parameters["bias"], axis=-1)

    def conditional_mean(self, inputs: Array, parameters: Parameters) -> Array:
        return np.exp(inputs + parameters["bias"] - self.cumulant(inputs, parameters)[..., None])

    def draw(self, inputs: Array, parameters: Parameters, noise: Array) -> Array:
        return self.choose(inputs + parameters["bias"], noise[..., 0])

    def expected_statistic(self, with_bits: Array, alone: Array | float) -> Array:
        return self.by_unit(with_bits)

    def in_bits(self, weights: Array, parameters: Parameters, other_bias: Array) -> BitEnergy:
        weights = weights.swapaxes(0, 1).reshape(self.n_bits, -1)
        return BitEnergy(weights, self.by_bit(parameters["bias"]), other_bias)

    def from_bit_energy(self, energy: BitEnergy) -> tuple[Array, Array, Array]:
        bias = self.by_unit(energy.logits)
        weights = energy.weights.reshape(-1, self.n_units, energy.weights.shape[1]).swapaxes(0, 1)
        return weights, bias - bias.mean(axis=1, keepdims=True), energy.other_bias

    def in_gauge(self, weights: Array, other_bias: Array) -> tuple[Array, Array]:
        """The zero-sum gauge, in which a unit's weights sum to 0 over its states."""
        by_state = weights.reshape(-1, self.n_units, len(other_bias))
        means = by_state.mean(axis=0, dtype=np.float64)
        return (by_state - means).reshape(weights.shape), other_bias + means.sum(axis=0)

    def reference_parameters(self, logits: Array) -> dict[str, Array]:
        return {"bias": self.by_unit(logits)}

    def stored_as_probabilities(self, stored: Array) -> Array:
        bits = self.to_bits(stored).astype(np.float32)
        if (missing := np.isnan(stored)).any():
            bits[np.tile(missing, self.bits_per_unit)] = np.nan
        return bits

    def stored_as_values(self, stored: Array) -> Array:
        return np.nan_to_num(stored, nan=-1).astype(np.int8)

    def _attainable(self, centred: Array) -> Array:
        return centred
