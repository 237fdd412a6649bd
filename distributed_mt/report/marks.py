"""The colours, axes and marks that panels share. They suit light and dark themes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..analysis.sites import has_residues, site_labels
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
_BINS = 40


def name_ticks(axis: Axis, names: Sequence[str], **style: Any) -> None:
    """Label 0, 1, 2 and so on with users' text, which is never taken for TeX."""
    short = list(map(shortened, names))
    axis.set_ticks(range(len(names)), short, parse_math=False, usetex=False, **style)


def shortened(name: str) -> str:
    """A user's name for something, on one short line."""
    short = name if len(name) <= _MAX_NAME_LENGTH else f"{name[: _MAX_NAME_LENGTH - 1]}…"
    return short.replace("\n", " ")


def unit_axis(axes: Axes, model: Model) -> None:
    """Put the visible units along x."""
    axes.set_xlim(-0.6, model.n_visible - 0.4)
    label_units(axes.xaxis, model)


def label_units(axis: Axis, model: Model) -> None:
    """Label the visible units by residue number, by name if there is room, or else by position."""
    labels, step = site_labels(model), 5 * -(-model.n_visible // 60)
    if has_residues(model.coding) and (model.focus is not None or model.columns is None):
        numbers = {at: int(label) for at, label in enumerate(labels) if label.isdecimal()}
        step = step if len(numbers) > 2 * step else 1
        shown = [at for at, number in numbers.items() if number % step == 0]
        axis.set_ticks(shown, [labels[at] for at in shown])
        axis.set_label_text("residue")
    elif model.columns is not None and model.n_visible <= MAX_NAMES:
        name_ticks(axis, labels, rotation=90 * (axis is axis.axes.xaxis), fontsize="small")
    else:
        whole_ticks(axis)
        axis.set_label_text(model.coding.unit_noun)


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


def dots(axes: Axes, points: Array, colour: str, label: str = "", scale: float = 1.0) -> None:
    """A scatter plot of `points`, (2, point)."""
    size, alpha = (5, 0.8) if points.shape[1] < 200 else (3, 0.6)
    axes.plot(
        *points, "o", color=colour, ms=scale * size, mew=0, alpha=alpha / scale, label=label,
        rasterized=True,
    )  # fmt: skip


def bin_edges(values: Array, count: int = _BINS) -> Array:
    """Up to `count` bins that hold equally many levels of gridded values, to avoid aliasing."""
    levels = np.unique(values).astype(np.float64)
    if len(levels) == 1:
        return levels[0] + np.array([-0.5, 0.5])
    span, gaps = levels[-1] - levels[0], np.diff(levels)
    steps = gaps[gaps > 1e-4 * span]  # the others are rounding, or show that there is no grid
    spacing = span / round(span / steps.min()) if steps.size else span / count
    width = spacing * np.ceil(span / spacing / count)
    return np.arange(levels[0] - spacing / 2, levels[-1] + width, width)


def shares_in(values: Array, edges: Array) -> Array:
    """The share of the values that is in each bin."""
    return np.histogram(values, edges)[0] / len(values)


def histograms(axes: Axes, data: Array | None, samples: Array | None) -> None:
    """The data's histogram filled, and the samples' as a line over it."""
    edges = bin_edges(np.concatenate([x for x in (data, samples) if x is not None]))
    if data is not None:
        shares = shares_in(data, edges)
        axes.stairs(shares, edges, fill=True, color=ORANGE, alpha=0.55, lw=0, label="data")
    if samples is not None:
        axes.stairs(shares_in(samples, edges), edges, color=BLUE, lw=1.6, label="samples")
    axes.set_ylabel("share of rows")
    shares_axis(axes.yaxis)
    legend_above(axes)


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
