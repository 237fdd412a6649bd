"""How widely the columns of real-valued data vary."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from distributed_mt.data import Data, row_chunks


def unit_spreads(data: Data) -> NDArray[np.float64]:
    """Each column's standard deviation, by the rows' weights. No value may be missing."""
    means, totals = data.unit_means(), np.zeros(data.n_units)
    weights = np.ones(len(data)) if data.weights is None else data.weights / data.weights.max()
    for rows in row_chunks(*data.shape):
        totals += (weights[rows, None] * np.square(data.probabilities(rows) - means)).sum(axis=0)
    return np.sqrt(totals / weights.sum())
