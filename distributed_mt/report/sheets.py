"""Images side by side, as one array."""

from __future__ import annotations

import math

import numpy as np

from ..analysis.scoring import zero_sum_weights
from ..analysis.sites import residue_states
from ..kernels.jit import Array
from ..models.model import Model
from ..models.rbm import RBM


def images_of(model: Model, bits: Array) -> Array:
    """Rows of bits as (image, height, width), from 0 to 1."""
    assert model.image_shape is not None
    values = model.coding.from_bits(bits)
    least, *_, most = model.coding.values or np.quantile(values, [0.001, 0.999])
    return ((values - least) / (most - least or 1)).clip(0, 1).reshape(-1, *model.image_shape)


def filters_of(model: RBM) -> Array:
    """The hidden units' weights, (hidden, unit[, state]), in a form that can be compared.

    A categorical unit's weights lose their mean, which the hidden bias could take over. A Gaussian
    unit's are multiplied by its spread given the hidden layer.
    """
    filters = np.moveaxis(zero_sum_weights(model), -1, 0)
    precision = model.visible_precision
    return filters if precision is None else filters / np.sqrt(precision)


def strongest_units(model: RBM, count: int) -> Array:
    """The hidden units with the largest weights. Those on an alignment's gaps do not count."""
    filters = filters_of(model)
    if model.coding.has_alphabet:
        filters = filters[..., residue_states(model.coding)]
    sizes = np.square(filters).reshape(len(filters), -1).sum(axis=1)
    return np.argsort(-sizes, kind="stable")[:count]


def filter_images(model: RBM, units: Array) -> Array:
    """Those hidden units' filters as (image, height, width), each scaled to reach 1 or -1."""
    assert model.image_shape is not None
    filters = filters_of(model)[units]
    scaled = filters / np.maximum(np.abs(filters).max(axis=1, keepdims=True), 1e-12)
    return scaled.reshape(-1, *model.image_shape)


def sheet_of(tiles: Array, gutter: float, across: int | None = None) -> Array:
    """(tile, height, width) as (height, width): square by default, with lines of `gutter`."""
    count, height, width = tiles.shape
    across = min(count, across or math.ceil(math.sqrt(count)))
    down = math.ceil(count / across)
    cells = np.full((down * across, height + 1, width + 1), gutter)
    cells[:count, 1:, 1:] = tiles
    sheet = cells.reshape(down, across, height + 1, width + 1).swapaxes(1, 2)
    return np.pad(sheet.reshape(down * (height + 1), -1), (0, 1), constant_values=gutter)
