"""The functions that sum a bit out, in NumPy and without overflow."""

from __future__ import annotations

import numpy as np

from .base import Array


def softplus(x: Array) -> Array:
    """log(1 + exp(x))."""
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


def sigmoid(x: Array) -> Array:
    """1 / (1 + exp(-x))."""
    small = np.exp(-np.abs(x))
    return np.where(x > 0, 1, small) / (1 + small)
