"""The colours, axes and marks that panels share. They suit light and dark themes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..kernels.jit import Array
from ..models.model import Model

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

BLUE, ORANGE, GREEN, PURPLE, GREY = "#2f7fe0", "#e2711d", "#1b9e77", "#b05cc8", "#8a9099"
SERIES = (BLUE, ORANGE, GREEN, PURPLE)
MAX_NAMES = 40
"""How many units an axis has room to name."""

_MAX_NAME_LENGTH = 16
_MAX_DOTS = 40


def unit_name(model: Model, unit: int) -> str:
    """A unit by its column's name, or else by its position."""
    if model.columns is not None:
        return f"column {model.columns[unit]}"
    return f"{_unit_word(model)} {unit}"


def _unit_word(model: Model) -> str:
    return model.coding.unit_noun


def name_ticks(axis: Axis, names: Sequence[str], **style: Any) -> None:
    """Label 0, 1, 2 and so on with users' text, which is never taken for TeX."""
    short = [x if len(x) <= _MAX_NAME_LENGTH else f"{x[: _MAX_NAME_LENGTH - 1]}…" for x in names]
    short = [name.replace("\n", " ") for name in short]
    axis.set_ticks(range(len(names)), short, parse_math=False, usetex=False, **style)


def unit_axis(axes: Axes, model: Model) -> None:
    """Put the visible units along x, by name if there is room."""
    axes.set_xlim(-0.6, model.n_visible - 0.4)
    if model.columns is not None and model.n_visible <= MAX_NAMES:
        name_ticks(axes.xaxis, model.columns, rotation=90, fontsize="small")
    else:
        whole_ticks(axes.xaxis)
        axes.set_xlabel(_unit_word(model))


def unit_axis_inches(model: Model) -> float:
    """The height that `unit_axis` needs for names."""
    if model.columns is None or model.n_visible > MAX_NAMES:
        return 0.0
    return 0.08 * min(_MAX_NAME_LENGTH, max(map(len, model.columns)))


def whole_ticks(*axes: Axis) -> None:
    """Put ticks at integers only, as counts need."""
    from matplotlib.ticker import MaxNLocator

    for axis in axes:
        axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5], integer=True, min_n_ticks=1))


def shares_axis(axis: Axis) -> None:
    """Label an axis of shares in per cent."""
    axis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")


def legend_above(axes: Axes) -> None:
    """Put the legend beside the title, where it covers nothing."""
    axes.legend(
        loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0, frameon=False,
        handlelength=1.2, handletextpad=0.4, columnspacing=1,
    )  # fmt: skip


def curve(axes: Axes, x: Array, y: Array, colour: str = BLUE, **style: Any) -> None:
    """A line over whole numbers, with dots if there are few."""
    axes.plot(x, y, color=colour, marker="o" if len(x) <= _MAX_DOTS else "", ms=3.5, **style)
    axes.grid(axis="y", color=GREY, alpha=0.25)
    whole_ticks(axes.xaxis)


def heat_map(axes: Axes, values: Array, label: str = "", **style: Any) -> None:
    """Draw 0 transparent, more in blue and less in orange. A `label` adds a colour bar."""
    from matplotlib.colors import LinearSegmentedColormap

    stops = [(ORANGE, 1.0), (ORANGE, 0.0), (BLUE, 0.0), (BLUE, 1.0)]
    most = float(np.nanmax(np.abs(values))) or 1.0
    if np.nanmin(values) < 0:
        places, least = [0, 0.499, 0.501, 1], -most
    else:
        places, least, stops = [0, 1], 0, stops[2:]
    colours = LinearSegmentedColormap.from_list("heat", list(zip(places, stops, strict=True)))
    limits: dict[str, Any] = {} if "norm" in style else {"vmin": least, "vmax": most}
    image = axes.imshow(values, cmap=colours, interpolation="none", **limits | style)
    axes.set_anchor("W")
    if label:
        strip = axes.inset_axes((1.015, 0, 0.012, 1) if "aspect" in style else (1.04, 0, 0.04, 1))
        axes.figure.colorbar(image, cax=strip, label=label)
        strip.spines["outline"].set_visible(False)
