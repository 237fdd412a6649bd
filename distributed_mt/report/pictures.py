"""Sheets of samples and of filters, for models of images."""

from __future__ import annotations

import math
from typing import IO

import numpy as np
from PIL import Image

from ..evaluation.schedule import Schedule
from ..io.run_folder import PICTURES
from ..jobs.annealing import Annealing
from ..jobs.driver import drive
from ..kernels import bits, philox
from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..learning.references import reference_for
from ..models.rbm import RBM
from ..models.rbm_target import RBMTarget
from ..results.draws import Draws
from ..results.run import Run
from ..runtime.base import Placement
from ..store import Store

_TILES = 100
_COOLING_STEPS = 3000
_SHEET_PIXELS = 900
_GUTTER = 0.25


def write_pictures(result: Run | Draws, store: Store) -> tuple[str, ...]:
    """Put the sheets in a run's folder if its model is of images, and return their names."""
    model = result.model
    if model.image_shape is None:
        return ()
    if isinstance(result, Draws):
        n_kept = result.n_draws if result.settings.keep != "none" else 1
        packed = result._some_packed(min(_TILES, max(1, n_kept) * result.settings.n_ladders))
    else:
        packed = _annealed(result.model, result.settings.seed)
    states = model.coding.from_bits(bits.unpack(packed, model.coding.n_bits))
    samples, filters = PICTURES
    least, *_, most = model.coding.values
    with store.writing(samples) as file:
        _write_sheet(file, ((states - least) / (most - least)).reshape(-1, *model.image_shape))
    if not isinstance(model, RBM) or model.alphabet is not None:
        return (samples,)
    with store.writing(filters) as file:
        _write_sheet(file, _filters(model).reshape(-1, *model.image_shape))
    return PICTURES


def _annealed(model: RBM, seed: int) -> Array:
    """Chains that cool down from noise, so that they cannot be echoing the data."""
    reference = reference_for("fitted", model, None, seed, Threads())
    start, betas = (
        reference.draw(seed, philox.streams(range(_TILES))),
        Schedule.usual().betas(_COOLING_STEPS),
    )
    job = Annealing(RBMTarget.from_model(model, reference), start, betas, seed)
    drive(job, Placement(), progress=False)
    return job.particles.states


def _filters(model: RBM) -> Array:
    """The strongest hidden units' weights, each scaled so that mid-grey is zero."""
    strongest = np.argsort(-np.square(model.weights).sum(axis=0), kind="stable")[:_TILES]
    filters = model.weights.T[strongest]
    return 0.5 + filters / np.maximum(np.abs(filters).max(axis=1, keepdims=True), 1e-12) / 2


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
