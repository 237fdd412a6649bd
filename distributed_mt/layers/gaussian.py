"""Gaussian units."""

from __future__ import annotations

import numpy as np

from .base import Array, Parameters
from .continuous import ContinuousLayer


class Gaussian(ContinuousLayer):
    """p(x) ∝ exp((bias + I) x - precision x² / 2) on the whole line."""

    kind = "gaussian"
    parameter_names = ("bias", "precision")
    is_tuned = True

    def statistics(self, values: Array) -> dict[str, Array]:
        return {"bias": values, "precision": -np.square(values) / 2}

    def cumulant(self, inputs: Array, parameters: Parameters) -> Array:
        fields, precision = inputs + parameters["bias"], parameters["precision"]
        return (np.square(fields) / precision + np.log(2 * np.pi / precision)) / 2

    def conditional_mean(self, inputs: Array, parameters: Parameters) -> Array:
        return (inputs + parameters["bias"]) / parameters["precision"]

    def conditional_variance(self, inputs: Array, parameters: Parameters) -> Array:
        return np.zeros_like(inputs) + 1 / parameters["precision"]

    def draw(self, inputs: Array, parameters: Parameters, noise: Array) -> Array:
        from scipy.special import ndtri  # slow to import

        deviations = ndtri(noise[..., 0]) / np.sqrt(parameters["precision"])
        return self.conditional_mean(inputs, parameters) + deviations
