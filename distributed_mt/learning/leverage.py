"""Keeps rows that lie far out from shaking a model of real values.

A step along a row's own gradient raises its log density in proportion to its *leverage*: the
product of the two layers' squared distances from their means. For real values that has no bound.
"""

from __future__ import annotations

import numpy as np

from ..kernels.jit import Array

MAX_LEVERAGE = 20.0
"""Relative to the median of a minibatch. A row with more counts for that much less."""


def damped_weights(values: Array, hidden: Array) -> Array:
    """Weights that sum to 1, for standardised rows with these hidden means."""
    distances = (np.square(x).sum(axis=1) + 1 for x in (values, hidden - hidden.mean(axis=0)))
    leverages = np.multiply(*distances)
    weights = np.minimum(1, MAX_LEVERAGE * np.median(leverages) / leverages)
    return weights / weights.sum()


def stretched_means(values: Array, hidden: Array) -> Array:
    """The centred hidden means, each row times its distance, so that rare clusters look stiff."""
    distances = np.sqrt(np.square(values).mean(axis=1, keepdims=True))
    return ((hidden - hidden.mean(axis=0)) * distances).astype(np.float32)
