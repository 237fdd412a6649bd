"""What the hidden units look for."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...errors import InputError
from ...models.model import Model
from ...models.rbm import RBM
from ...results.run import Run
from ..figures import Panel
from ..marks import heat_map, name_ticks, unit_axis, unit_axis_inches
from ..sheets import filter_images, sheet_of, strongest_filters
from ..sources import Result, model_of, require_progress
from .sites import site_panel

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_N_COLUMNS, _N_IMAGE_ROWS = 16, 6
_MAX_FILTERS = 24
_MAX_LOGOS = 4
_SIGNS = "Blue weights are positive, and orange ones negative."


def filter_panels(source: Result | Model) -> list[Panel]:
    """The hidden units with the largest weights, in the form that suits the visible ones."""
    model = model_of(source)
    if not isinstance(model, RBM):
        raise InputError("this model has no hidden units, and so no filters")
    if isinstance(source, Run):
        require_progress(source)
    if model.coding.has_alphabet:
        return [
            site_panel(model, f"Hidden unit {hidden}", weights, "weight")
            for hidden, weights in zip(*strongest_filters(model, _MAX_LOGOS), strict=True)
        ]
    return [_as_rows(model) if model.image_shape is None else _as_images(model)]


def _title(model: RBM, count: int) -> str:
    if count == model.n_hidden:
        return "The hidden units, strongest first"
    return f"The strongest {count} of {model.n_hidden:,} hidden units"


def _as_images(model: RBM) -> Panel:
    tiles = filter_images(model, _N_COLUMNS * _N_IMAGE_ROWS)
    sheet = sheet_of(tiles, np.nan, _N_COLUMNS)

    def draw(axes: Axes) -> None:
        heat_map(axes, sheet)
        axes.images[0].set_cmap(axes.images[0].get_cmap().with_extremes(bad=("grey", 0.35)))
        axes.set_axis_off()

    height = min(
        4.0, 0.4 + 9.2 * len(sheet) / len(sheet.T), 0.4 + 1.2 * -(-len(tiles) // _N_COLUMNS)
    )
    caption = f"{_SIGNS} Each image has its own scale."
    title = _title(model, len(tiles))
    return Panel(title, "Their weights, as images.", draw, caption, height, is_wide=True)


def _as_rows(model: RBM) -> Panel:
    hidden, filters = strongest_filters(model, _MAX_FILTERS)

    def draw(axes: Axes) -> None:
        heat_map(axes, filters, "weight", aspect="auto")
        name_ticks(axes.yaxis, list(map(str, hidden)), fontsize="small")
        axes.set_ylabel("hidden unit")
        unit_axis(axes, model)

    description = f"A row of weights for each, from {filters.min():.3g} to {filters.max():.3g}."
    height = 1.4 + 0.12 * len(hidden) + unit_axis_inches(model)
    return Panel(_title(model, len(hidden)), description, draw, _SIGNS, height, is_wide=True)
