"""Spins, which are -1 or +1."""

from __future__ import annotations

import numpy as np

from .base import Array, BitEnergy, Parameters
from .binary import Binary
from .functions import sigmoid


class Spin(Binary):
    """Binary units after the change of variables v = 2x - 1, so a spin's bit x is on for +1."""

    kind = "spin"
    is_tuned = True
    mean_range = (-1, 1)
    activity_title = "Magnetisation"

    @property
    def values(self) -> tuple[int, ...]:
        return -1, 1

    def cumulant(self, inputs: Array, parameters: Parameters) -> Array:
        fields = inputs + parameters["bias"]
        return np.logaddexp(fields, -fields)

    def conditional_mean(self, inputs: Array, parameters: Parameters) -> Array:
        return np.tanh(inputs + parameters["bias"])

    def draw(self, inputs: Array, parameters: Parameters, noise: Array) -> Array:
        is_up = noise[..., 0] < sigmoid(2 * (inputs + parameters["bias"]))
        return self.from_bits(is_up.view(np.uint8))

    def from_bits(self, bits: Array) -> Array:
        return 2 * bits.view(np.int8) - 1

    def means(self, rates: Array) -> Array:
        return 2 * rates - 1

    def rates(self, means: Array) -> Array:
        return (means + 1) / 2

    def expected_statistic(self, with_bits: Array, alone: Array | float) -> Array:
        return 2 * with_bits - alone

    def in_bits(self, weights: Array, parameters: Parameters, other_bias: Array) -> BitEnergy:
        bias, shifted = parameters["bias"], other_bias - weights.sum(axis=0, dtype=np.float64)
        return BitEnergy(2 * weights, 2 * bias, shifted, self.energy_offset(bias))

    def from_bit_energy(self, energy: BitEnergy) -> tuple[Array, Array, Array]:
        shifted = energy.other_bias + energy.weights.sum(axis=0, dtype=np.float64) / 2
        return energy.weights / 2, energy.logits / 2, shifted

    def energy_offset(self, bias: Array) -> float:
        return bias.sum(dtype=np.float64)

    def reference_parameters(self, logits: Array) -> dict[str, Array]:
        return {"bias": logits / 2}

    def stored_as_values(self, stored: Array) -> Array:
        return 2 * stored - 1
