"""Binary units, which are 0 or 1."""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from .base import Array, BitEnergy, Layer, Parameters
from .functions import sigmoid, softplus


class Binary(Layer):
    """Bernoulli units. Each is its own bit."""

    kind = "binary"
    is_tuned = True
    activity_title: ClassVar[str | None] = "Share of units on"

    @property
    def values(self) -> tuple[int, ...]:
        return 0, 1

    def statistics(self, values: Array) -> dict[str, Array]:
        return {"bias": values.astype(np.float64)}

    def cumulant(self, inputs: Array, parameters: Parameters) -> Array:
        return softplus(inputs + parameters["bias"])

    def conditional_mean(self, inputs: Array, parameters: Parameters) -> Array:
        return sigmoid(inputs + parameters["bias"])

    def conditional_variance(self, inputs: Array, parameters: Parameters) -> Array:
        means = self.conditional_mean(inputs, parameters)
        return (means - self.mean_range[0]) * (self.mean_range[1] - means)

    def draw(self, inputs: Array, parameters: Parameters, noise: Array) -> Array:
        return (noise[..., 0] < self.conditional_mean(inputs, parameters)).astype(np.int8)

    def to_bits(self, values: Array) -> Array:
        return values > 0

    def from_bits(self, bits: Array) -> Array:
        return bits.view(np.int8)

    def likeliest(self, rates: Array) -> Array:
        return np.take(self.values, (rates > 0.5).astype(int))

    def in_bits(self, weights: Array, parameters: Parameters, other_bias: Array) -> BitEnergy:
        return BitEnergy(weights, parameters["bias"], other_bias)

    def from_bit_energy(self, energy: BitEnergy) -> tuple[Array, Array, Array]:
        return energy.weights, energy.logits, energy.other_bias

    def summed_out(self, logits: Array) -> tuple[Array, Array]:
        return softplus(logits).sum(axis=1), sigmoid(logits)

    def reference_logits(self, rates: Array, floor: float) -> Array:
        smoothed = floor + (1 - 2 * floor) * np.asarray(rates, np.float64)
        return np.log(smoothed / (1 - smoothed)).astype(np.float32)

    def reference_parameters(self, logits: Array) -> dict[str, Array]:
        return {"bias": logits}

    def reference_log_partition(self, logits: Array) -> float:
        return float(softplus(logits).sum())
