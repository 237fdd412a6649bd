"""Whether data has well-separated clusters, between which Gibbs sampling will not move."""

from __future__ import annotations

import numpy as np

from ..data import Data
from ..kernels import bits, philox
from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..learning.batches import binarise, shuffled
from ..learning.principal_directions import MAX_VARIANCE, visible_directions
from .clusters import N_ROWS, Clusters

_MIN_EXPLAINED = 0.78  # a normal distribution has 0.64, a uniform one 0.75, and two points 1
_MIN_CLOSE_SHARE, _MIN_MARGIN = 0.3, 10  # the margin is in bits


def is_clustered(data: Data, threads: Threads) -> bool:
    """Whether a principal component falls into two groups, or many rows lie close to one centre.

    The first finds a few large clusters, and the second many tight ones. It depends on no seed and
    on no weights, so that a default does not either.
    """
    if data.coding.is_continuous:  # nothing rules that out
        return True
    chosen = shuffled(len(data), 0, philox.MONITOR, 0)[:N_ROWS]
    rows, n_bits = binarise(data, chosen, 0, philox.MONITOR, 1), data.coding.n_bits
    distances = np.sort(Clusters.of(rows).distances(rows), axis=0)
    is_close = 2 * distances[0] + _MIN_MARGIN < distances[min(1, len(distances) - 1)]
    if is_close.mean() > _MIN_CLOSE_SHARE:
        return True
    vectors = visible_directions(rows, n_bits, MAX_VARIANCE, 0, threads).vectors
    units = bits.unpack(rows, n_bits)
    return any(best_cut(np.einsum("rb,b->r", units, x))[1] > _MIN_EXPLAINED for x in vectors)


def best_cut(values: Array) -> tuple[float, float]:
    """The cut in two that explains most of the variance (Otsu's method), and that share."""
    mean = values.mean(dtype=np.float64)
    centred, below = np.sort(values - mean), np.arange(1, len(values))
    between = np.square(centred.cumsum()[:-1]) / (below * (len(centred) - below))
    at = between.argmax()
    return float(mean + centred[at : at + 2].mean()), float(between[at] / centred.var())
