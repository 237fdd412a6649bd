"""Sums of exponentials, in NumPy and without overflow."""

from __future__ import annotations

import numpy as np

from ..kernels.jit import Array


def log_sum_exp(values: Array) -> float:
    """log Σ exp(values)."""
    peak = values.max()
    return float(peak + np.log(np.exp(values - peak).sum()))
