"""Sheets of samples and of filters, for models of images."""

from __future__ import annotations

import math
from typing import IO

import numpy as np
from PIL import Image

from ..kernels.jit import Array
from ..models.rbm import RBM

TILES = 100
_SHEET_PIXELS = 900
_GUTTER = 0.25


def write_samples(file: IO[bytes], states: Array, image_shape: tuple[int, int]) -> None:
    """A PNG of (image, unit) states, with units that are on in white."""
    _write_sheet(file, states.reshape(-1, *image_shape))


def write_filters(file: IO[bytes], model: RBM) -> None:
    """A PNG of the strongest hidden units' weights, each scaled so that mid-grey is zero."""
    assert model.image_shape is not None
    strongest = np.argsort(-np.square(model.weights).sum(axis=0), kind="stable")[:TILES]
    filters = model.weights.T[strongest]
    peaks = np.maximum(np.abs(filters).max(axis=1, keepdims=True), 1e-12)
    _write_sheet(file, (0.5 + filters / peaks / 2).reshape(-1, *model.image_shape))


def _write_sheet(file: IO[bytes], tiles: Array) -> None:
    count, height, width = tiles.shape
    across = math.ceil(math.sqrt(count))
    down = math.ceil(count / across)
    cells = np.full((down * across, height + 1, width + 1), _GUTTER)
    cells[:count, 1:, 1:] = tiles
    sheet = cells.reshape(down, across, height + 1, width + 1).swapaxes(1, 2)
    sheet = np.pad(sheet.reshape(down * (height + 1), -1), (0, 1), constant_values=_GUTTER)
    zoom = max(1, _SHEET_PIXELS // max(sheet.shape))
    pixels = np.rint(255 * sheet).astype(np.uint8).repeat(zoom, axis=0).repeat(zoom, axis=1)
    Image.fromarray(pixels).save(file, format="PNG")
