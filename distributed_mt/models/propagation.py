"""Passing rows through an RBM in one direction, to the same bits on any machine."""

from __future__ import annotations

import numpy as np

from ..data import Data, row_chunks
from ..data.storage import pack
from ..kernels import philox
from ..kernels.jit import Array
from ..kernels.threads import Threads
from .fixed_point import scale_for
from .kinds import target_of
from .rbm import RBM
from .reference import Reference
from .target import Sweeps

_INPUT_STEPS = 2.0**22  # a field's 30 bits and these 22 fit the 53 of a float64
_SQUARINGS = 16
_CERTAIN = 40.0  # nats, beyond which a chance is held, so that none turns subnormal


def upwards(model: RBM, data: Data) -> Data:
    """p(h = 1 | v) for each row of `data`, as rows of the same weights.

    The weights and the inputs are rounded to whole numbers whose products and sums a float64
    holds exactly. So it cannot matter how BLAS orders the sums, or shares them among threads.
    """
    form = model._in_bits()
    weights = form.weights.astype(np.float64)
    scale = scale_for(float(np.abs(weights).sum(axis=0).max()))
    weights = np.rint(weights * scale)

    def chances(rows: slice) -> Array:
        inputs = np.rint(data.probabilities(rows).astype(np.float64) * _INPUT_STEPS)
        return _sigmoid(inputs @ weights / (scale * _INPUT_STEPS) + form.hidden)

    packed = pack(
        map(chances, row_chunks(len(data), max(model._shape))), "data", type(model.hidden_layer)
    )
    return Data(packed, model.hidden_layer, None, None, data.weights)


def downwards(model: RBM, hidden: Array, seed: int, threads: Threads) -> Array:
    """A draw from p(v | h) for each row of `hidden`, (row, hidden): (row, visible), int8."""
    coding, n_rows = model.coding, len(hidden)
    target = target_of(model, Reference.uniform(coding, model.n_hidden))
    states = np.zeros((n_rows, coding.n_words + model.hidden_layer.n_words), np.uint64)
    states[:, coding.n_words :] = model.hidden_layer.pack(hidden)
    # A sweep goes h → v → h, so the visible units that it leaves are the draw.
    order = Sweeps(np.ones(n_rows), philox.streams(range(n_rows)), seed, range(1))
    target.sweep(states, order, target.workspace(n_rows, threads, cache_bytes=0))
    return coding.unpack(states)


def _sigmoid(fields: Array) -> Array:
    """The float32 sigmoid without `exp`, whose last bit differs between processors."""
    # exp(-x) = exp(-x / n)^n, and exp(-2y) = (1 - y) / (1 + y) but for a term in y³.
    y = np.minimum(np.abs(fields), _CERTAIN) / 2 ** (_SQUARINGS + 1)
    small = (1 - y) / (1 + y)
    for _ in range(_SQUARINGS):
        small *= small
    return (np.where(fields > 0, 1, small) / (1 + small)).astype(np.float32)
