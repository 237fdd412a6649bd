"""The parts of a likelihood that involve the data."""

from __future__ import annotations

import numpy as np

from ..data import Data, row_chunks
from ..kernels import bits, philox
from ..kernels.jit import Array
from ..models.model import Model

GREY_NOTE = "values between 0 and 1 were replaced by seeded Bernoulli draws"


def binary_rows(data: Data, rows: slice, seed: int) -> Array:
    """Some rows as bits. A row's draws depend only on the seed and on its place."""
    if data.is_certain:
        return data.probabilities(rows)
    streams = philox.streams(np.arange(rows.start, rows.stop))
    packed = bits.draw(data.probabilities(rows), seed, philox.SCORE, 0, streams)
    return bits.unpack(packed, data.coding.n_bits)


def mean_free_energy(model: Model, data: Data, seed: int) -> float:
    """The mean of F(v) over the rows, by their weights."""
    formula = model._free_energy_formula()
    weights = np.ones(len(data)) if data.weights is None else data.weights / data.weights.max()
    counts = weights > 0  # the other rows would change how the sums round
    energies = [
        formula(binary_rows(data, rows, seed)[counts[rows]].astype(np.float64))
        for rows in row_chunks(len(data), max(1, data.coding.n_bits // 16))
        if counts[rows].any()
    ]
    return float(np.average(np.concatenate(energies), weights=weights[counts]))
