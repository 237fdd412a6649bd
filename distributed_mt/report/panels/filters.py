"""What the hidden units look for."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from ... import checks
from ...errors import InputError
from ...kernels.jit import Array
from ...models.model import Model
from ...models.rbm import RBM
from ...results.run import Run
from ..figures import Panel
from ..marks import heat_map, name_ticks, unit_axis, unit_axis_inches
from ..sheets import filter_images, filters_of, sheet_of, strongest_units
from ..sources import Result, model_of, require_progress
from .sites import site_panel

if TYPE_CHECKING:
    from matplotlib.axes import Axes

N_SHOWN = 6
"""How many hidden units get a panel of their own, by default."""

_N_COLUMNS, _N_IMAGE_ROWS = 16, 6
_MAX_ROWS = 24
_SIGNS = "Blue weights are positive, and orange ones negative."


def filter_panels(
    source: Result | Model, units: Iterable[int] | None = None, top: int | None = None
) -> list[Panel]:
    """The chosen or the strongest hidden units, in the form that suits the visible ones."""
    model = rbm_of(source)
    if model.coding.has_alphabet:
        filters = filters_of(model)
        return [
            site_panel(model, f"Hidden unit {unit}", filters[unit], "weight")
            for unit in chosen_units(model, units, top, N_SHOWN)
        ]
    is_image = model.image_shape is not None
    shown = chosen_units(model, units, top, _N_COLUMNS * _N_IMAGE_ROWS if is_image else _MAX_ROWS)
    title = f"The strongest {len(shown)} of {model.n_hidden:,} hidden units"
    if units is not None:
        title = f"Hidden units {textwrap.shorten(', '.join(map(str, shown)), 80)}"
    elif len(shown) == model.n_hidden:
        title = "The hidden units, strongest first"
    return [(_as_images if is_image else _as_rows)(model, shown, title)]


def rbm_of(source: Result | Model) -> RBM:
    """The model, if it has hidden units to show."""
    model = model_of(source)
    if not isinstance(model, RBM):
        raise InputError("this model has no hidden units, and so no filters")
    if isinstance(source, Run):
        require_progress(source)
    return model


def chosen_units(model: RBM, units: Iterable[int] | None, top: int | None, default: int) -> Array:
    """Check a plot's choice of hidden units."""
    if units is None:
        return strongest_units(model, default if top is None else checks.whole_number("top", top))
    if top is not None:
        raise InputError("units and top both choose the hidden units; give only one of them")
    listed = list(units) if isinstance(units, Iterable) else [units]
    if not listed:
        raise InputError("units is empty; give hidden units' numbers, such as [0, 3]")
    last = model.n_hidden - 1
    return np.array([checks.whole_number("units", x, least=0, most=last) for x in listed])


def _as_images(model: RBM, units: Array, title: str) -> Panel:
    tiles = filter_images(model, units)
    sheet = sheet_of(tiles, np.nan, _N_COLUMNS)

    def draw(axes: Axes) -> None:
        heat_map(axes, sheet)
        axes.images[0].set_cmap(axes.images[0].get_cmap().with_extremes(bad=("grey", 0.35)))
        axes.set_axis_off()

    height = min(
        4.0, 0.4 + 9.2 * len(sheet) / len(sheet.T), 0.4 + 1.2 * -(-len(tiles) // _N_COLUMNS)
    )
    caption = f"{_SIGNS} Each image has its own scale."
    return Panel(title, "Their weights, as images.", draw, caption, height, is_wide=True)


def _as_rows(model: RBM, hidden: Array, title: str) -> Panel:
    filters = filters_of(model)[hidden]
    label = "weight × spread given h" if model.coding.is_continuous else "weight"

    def draw(axes: Axes) -> None:
        heat_map(axes, filters, label, aspect="auto")
        name_ticks(axes.yaxis, list(map(str, hidden)), fontsize="small")
        axes.set_ylabel("hidden unit")
        unit_axis(axes, model)

    description = f"A row of weights for each, from {filters.min():.3g} to {filters.max():.3g}."
    height = 1.4 + 0.12 * len(hidden) + unit_axis_inches(model)
    return Panel(title, description, draw, _SIGNS, height, is_wide=True)
