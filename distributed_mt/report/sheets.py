"""Images side by side, as one array."""

from __future__ import annotations

import math

import numpy as np

from ..kernels.jit import Array
from ..models.model import Model
from ..models.rbm import RBM


def images_of(model: Model, bits: Array) -> Array:
    """Rows of bits as (image, height, width), from 0 to 1."""
    assert model.image_shape is not None
    least, *_, most = model.coding.values
    return ((model.coding.from_bits(bits) - least) / (most - least)).reshape(-1, *model.image_shape)


def strongest_filters(model: RBM, count: int) -> tuple[Array, Array]:
    """The hidden units with the largest weights, and their weights, (hidden, unit[, state]).

    A categorical unit's weights lose their mean, which the hidden bias could take over.
    """
    filters = np.moveaxis(model.weights, -1, 0)
    if model.coding.has_alphabet:
        filters = filters - filters.mean(axis=2, keepdims=True)
    sizes = np.square(filters).reshape(len(filters), -1).sum(axis=1)
    hidden = np.argsort(-sizes, kind="stable")[:count]
    return hidden, filters[hidden]


def filter_images(model: RBM, count: int) -> Array:
    """The strongest filters as (image, height, width), each scaled to reach 1 or -1."""
    assert model.image_shape is not None
    _, filters = strongest_filters(model, count)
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
