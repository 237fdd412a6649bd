"""The model's samples as they look, beside the data if there is any."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...analysis.comparing import MIN_ROWS, compare
from ...analysis.sites import site_labels
from ...kernels.jit import Array
from ...models.model import Model
from ..figures import Panel
from ..marks import (
    BLUE,
    MAX_NAMES,
    ORANGE,
    histograms,
    legend_above,
    shortened,
    unit_axis,
    unit_axis_inches,
)
from ..rows import Rows
from ..sheets import images_of, sheet_of
from .agreement import agreement_panels
from .components import component_panels
from .sites import site_panel

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_N_COLUMNS, _N_ROWS = 8, 6
_MAX_HISTOGRAMS = 12
_MAX_COMPARED = 10_000


def sample_panels(model: Model, samples: Rows, data: Rows | None) -> list[Panel]:
    """Images, site frequencies, histograms or means, and then the comparison with the data."""
    sets = {"Samples": samples} if data is None else {"Samples": samples, "Data": data}
    if model.image_shape is not None:
        panels = [_images(model, title, rows.bits) for title, rows in sets.items()]
    elif model.coding.has_alphabet:
        panels = [
            site_panel(model, f"{title}, site by site", model.coding.means(rows.rates), "frequency")
            for title, rows in sets.items()
        ]
    elif model.coding.is_continuous:
        panels = _columns(model, samples, data)
    elif data is None or model.n_visible <= MAX_NAMES:
        panels = [_means(model, sets)]
    else:
        panels = []
    if data is not None and min(len(data.bits), len(samples.bits)) >= MIN_ROWS:
        found = compare(data.source, samples.source, max_rows=_MAX_COMPARED)
        means = found.means[0], model.coding.means(samples.rates)  # the run's own estimate
        panels += agreement_panels(replace(found, means=means, _labels=site_labels(model)))
    return panels + component_panels(model, samples, data)


def _columns(model: Model, samples: Rows, data: Rows | None) -> list[Panel]:
    """A histogram for each of the first real-valued units, in the units that it was measured in."""

    def panel(unit: int, name: str) -> Panel:
        sampled, observed = samples.bits[:, unit], None if data is None else data.bits[:, unit]
        description = f"In the samples it lies between {sampled.min():.4g} and {sampled.max():.4g}."
        title = shortened(name) if model.columns else f"Unit {name}"
        return Panel(title, description, lambda x: histograms(x, observed, sampled), height=1.9)

    return [panel(*unit) for unit in enumerate(site_labels(model)[:_MAX_HISTOGRAMS])]


def _images(model: Model, title: str, bits: Array) -> Panel:
    picks = np.linspace(0, len(bits) - 1, min(len(bits), _N_COLUMNS * _N_ROWS)).astype(int)
    sheet = sheet_of(images_of(model, bits[picks]), 0.5, _N_COLUMNS)

    def draw(axes: Axes) -> None:
        axes.imshow(sheet, cmap="gray", vmin=0, vmax=1, interpolation="none")
        axes.set_anchor("W")
        axes.set_axis_off()

    height = min(4.5, 0.35 + 4.6 * len(sheet) / len(sheet.T))
    return Panel(title, f"{len(picks)} images.", draw, height=max(1.0, height))


def _means(model: Model, sets: dict[str, Rows]) -> Panel:
    means = {title.lower(): model.coding.means(rows.rates) for title, rows in sets.items()}
    size = 5 if model.n_visible <= MAX_NAMES else 2

    def draw(axes: Axes) -> None:
        axes.plot(means["samples"], "o", color=BLUE, ms=size, label="samples")
        if "data" in means:
            axes.plot(means["data"], "_", color=ORANGE, ms=3 * size, mew=1.6, label="data")
            legend_above(axes)
        axes.set(ylabel="mean", ylim=(model.coding.values[0] - 0.04, 1.04))
        unit_axis(axes, model)

    least, most = means["samples"].min(), means["samples"].max()
    description = f"In the samples they lie between {least:.3g} and {most:.3g}."
    return Panel(
        "Each unit's mean", description, draw, height=2.4 + unit_axis_inches(model), is_wide=True
    )
