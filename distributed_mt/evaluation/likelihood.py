"""The parts of a likelihood that involve the data."""

from __future__ import annotations

import numpy as np

from ..data import Data, row_chunks
from ..kernels import bits, philox
from ..kernels.jit import Array
from ..models.rbm import RBM

GREY_NOTE = "values between 0 and 1 were replaced by seeded Bernoulli draws"


def binary_rows(data: Data, rows: slice, seed: int) -> Array:
    """Some rows as zeros and ones. A row's draws depend only on the seed and on its place."""
    streams = philox.streams(np.arange(rows.start, rows.stop))
    packed = bits.draw(data.probabilities(rows), seed, philox.SCORE, 0, streams)
    return bits.unpack(packed, data.n_units)


def mean_free_energy(model: RBM, data: Data, seed: int) -> float:
    """The mean of F(v) over the rows."""
    chunks = row_chunks(len(data), max(1, data.n_units // 16))
    total = sum(float(model.free_energy(binary_rows(data, rows, seed)).sum()) for rows in chunks)
    return total / len(data)
