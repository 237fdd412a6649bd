"""PNG files of samples and of filters, for models of images. They need no matplotlib."""

from __future__ import annotations

from typing import IO

import numpy as np
from PIL import Image

from ..kernels.jit import Array
from ..models.rbm import RBM
from ..results.draws import Draws
from ..storage.run_folder import PICTURES
from ..storage.store import Store
from .annealing import along_trajectory, cooled
from .rows import bits_in
from .sheets import filter_images, images_of, sheet_of, strongest_units
from .sources import Result

_TILES = 100
_COOLING_STEPS = 3000
_POPULATION = 1024
_SHEET_PIXELS = 900
_GUTTER = 0.25


def write_pictures(result: Result, store: Store) -> tuple[str, ...]:
    """Put the sheets in a run's folder if its model is of images, and return their names."""
    model = result.model
    if model.image_shape is None:
        return ()
    if isinstance(result, Draws):
        packed = result._some_packed(_TILES, repeats=False)
    elif result.model.trajectory:
        (population,) = along_trajectory(result.model, 1, _POPULATION, result.settings.seed)
        packed = population.draws(_TILES)
    else:
        packed = cooled(result.model, _TILES, _COOLING_STEPS, result.settings.seed).states
    samples, filters = PICTURES
    with store.writing(samples) as file:
        _write_sheet(file, images_of(model, bits_in(model.coding, packed)))
    if not isinstance(model, RBM) or model.coding.has_alphabet:
        return (samples,)
    with store.writing(filters) as file:
        _write_sheet(file, 0.5 + filter_images(model, strongest_units(model, _TILES)) / 2)
    return PICTURES


def _write_sheet(file: IO[bytes], tiles: Array) -> None:
    sheet = sheet_of(tiles, _GUTTER)
    zoom = max(1, _SHEET_PIXELS // max(sheet.shape))
    pixels = np.rint(255 * sheet).astype(np.uint8).repeat(zoom, axis=0).repeat(zoom, axis=1)
    Image.fromarray(pixels).save(file, format="PNG")
