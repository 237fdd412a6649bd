"""Passing rows through an RBM in one direction, to the same bits on any machine."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..data import Data, row_chunks
from ..data.storage import pack
from ..kernels import philox
from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..layers import Gaussian, Layer
from .dense_rbm import DenseRBM
from .fixed_point import scale_for
from .kinds import target_of
from .rbm import RBM
from .target import Sweeps
from .trajectory import uniform_reference

_INPUT_STEPS = 2.0**22  # a field's 30 bits and these 22 fit the 53 of a float64
_SQUARINGS = 16
_CERTAIN = 40.0  # nats, beyond which a chance is held, so that none turns subnormal


def upwards(model: RBM, data: Data) -> Data:
    """The hidden units' means for each row of `data`, as rows of the same weights.

    For discrete units, the weights and the inputs are rounded to whole numbers whose products and
    sums a float64 holds exactly. So it cannot matter how BLAS orders the sums, or shares them among
    threads.
    """
    means, above = (
        (_dense_means if model._is_dense else _chances)(model, data),
        layer_above(model.hidden_layer),
    )
    packed = pack(map(means, row_chunks(len(data), max(model._shape))), "data", type(above))
    return Data(packed, above, None, None, data.weights)


def layer_above(hidden: Layer) -> Layer:
    """The visible layer of an RBM that models these hidden units."""
    return Gaussian(hidden.n_units) if hidden.is_continuous else hidden


def _chances(model: RBM, data: Data) -> Callable[[slice], Array]:
    form = model._in_bits()
    weights = form.weights.astype(np.float64)
    scale = scale_for(float(np.abs(weights).sum(axis=0).max()))
    weights = np.rint(weights * scale)

    def chances(rows: slice) -> Array:
        inputs = np.rint(data.probabilities(rows).astype(np.float64) * _INPUT_STEPS)
        return _sigmoid(inputs @ weights / (scale * _INPUT_STEPS) + form.hidden)

    return chances


def _dense_means(model: RBM, data: Data) -> Callable[[slice], Array]:
    target = DenseRBM.from_form(model._in_bits(), uniform_reference(model))
    return lambda rows: target.hidden_means(data.probabilities(rows))


def downwards(model: RBM, hidden: Array, seed: int, threads: Threads) -> Array:
    """A draw from p(v | h) for each row of `hidden`, (row, hidden): (row, visible)."""
    coding, n_rows = model.coding, len(hidden)
    target = target_of(model, uniform_reference(model))
    order = Sweeps(np.ones(n_rows), philox.streams(range(n_rows)), seed, range(1))
    if isinstance(target, DenseRBM):
        states = np.zeros((n_rows, coding.n_words), np.uint64)
        values = np.clip(hidden, *model.hidden_layer.mean_range)  # a Gaussian above knows no floor
        target.draw_visible(states, np.ascontiguousarray(values, np.float32), order, 0)
        return coding.unpack(states)
    states = np.zeros((n_rows, coding.n_words + model.hidden_layer.n_words), np.uint64)
    states[:, coding.n_words :] = model.hidden_layer.pack(hidden)
    # A sweep goes h → v → h, so the visible units that it leaves are the draw.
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
