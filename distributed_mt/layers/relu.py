"""Rectified linear units, which are Gaussian ones cut off at zero."""

from __future__ import annotations

import math

import numpy as np

from .base import Array, Parameters
from .continuous import ContinuousLayer

_FAR_TAIL = 100.0  # standard deviations, beyond which differences cancel and series take over


class ReLU(ContinuousLayer):
    """p(x) ∝ exp((bias + I) x - precision x² / 2) on x ≥ 0."""

    kind = "relu"
    parameter_names = ("bias", "precision")
    mean_range = (0, math.inf)

    def statistics(self, values: Array) -> dict[str, Array]:
        return {"bias": values, "precision": -np.square(values) / 2}

    def cumulant(self, inputs: Array, parameters: Parameters) -> Array:
        centre, spread = _standardised(inputs, parameters)
        return _log_integral(centre) + np.log(spread)

    def conditional_mean(self, inputs: Array, parameters: Parameters) -> Array:
        centre, spread = _standardised(inputs, parameters)
        return spread * _moments(centre)[0]

    def conditional_variance(self, inputs: Array, parameters: Parameters) -> Array:
        centre, spread = _standardised(inputs, parameters)
        return np.square(spread) * _moments(centre)[1]

    def draw(self, inputs: Array, parameters: Parameters, noise: Array) -> Array:
        from scipy.special import log_ndtr, ndtri_exp  # slow to import

        centre, spread = _standardised(inputs, parameters)
        return spread * (centre - ndtri_exp(np.log1p(-noise[..., 0]) + log_ndtr(centre))).clip(0)


def _standardised(inputs: Array, parameters: Parameters) -> tuple[Array, Array]:
    """The uncut Gaussian's mean, in standard deviations, and its standard deviation."""
    spread = 1 / np.sqrt(parameters["precision"].astype(np.float64))
    return (inputs + parameters["bias"]) * spread, spread


def _log_integral(centre: Array) -> Array:
    """log ∫ exp(centre t - t² / 2) dt over t ≥ 0."""
    from scipy.special import erfcx

    smaller = math.sqrt(np.pi / 2) * erfcx(np.abs(centre) / math.sqrt(2))
    half_square = np.square(centre) / 2
    larger = math.sqrt(2 * np.pi) - smaller * np.exp(-half_square)
    return np.where(centre > 0, half_square, 0) + np.log(np.where(centre > 0, larger, smaller))


def _moments(centre: Array) -> tuple[Array, Array]:
    """The mean and the variance of t."""
    at_zero = np.exp(-_log_integral(centre))
    mean, y = centre + at_zero, 1 / np.maximum(-centre, _FAR_TAIL)
    return (
        np.where(centre < -_FAR_TAIL, y - 2 * y**3 + 10 * y**5, mean),
        np.where(centre < -_FAR_TAIL, y**2 - 6 * y**4 + 50 * y**6, 1 - at_zero * mean),
    )
