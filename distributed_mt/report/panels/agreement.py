"""Draws against data: their means, pairs, activity and nearest neighbours."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ...analysis.comparing import pearson
from ...analysis.comparison import Comparison
from ...kernels.jit import Array
from ..figures import Panel
from ..marks import (
    BLUE,
    GREY,
    MAX_NAMES,
    ORANGE,
    PURPLE,
    bin_edges,
    dots,
    histograms,
    legend_above,
    name_ticks,
    shares_axis,
    shares_in,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GRID = 400  # of the points that share a cell of so fine a grid, one is drawn
_HEIGHT = 3.3


def agreement_panels(found: Comparison) -> list[Panel]:
    """A panel for each kind of statistic that the comparison has."""
    means = _real_means(found) if found._coding.is_continuous else _means(found)
    return [means, *_pairs(found), _activity(found), _neighbours(found)]


def _means(found: Comparison) -> Panel:
    coding, (observed, sampled) = found._coding, found.means
    worst = np.unravel_index(np.abs(sampled - observed).argmax(), sampled.shape)
    place = f"{coding.unit_noun} {found._labels[worst[0]]}"
    if coding.alphabet is not None:
        place = f"“{coding.alphabet[worst[1]]}” at {place}"
    remark = (
        f"The furthest off is {place}: {sampled[worst]:.3f}, and {observed[worst]:.3f} in the data."
    )
    return _scatter_panel(coding.means_title, observed.ravel(), sampled.ravel(), remark)


def _real_means(found: Comparison) -> Panel:
    """Columns have units of their own, so each is drawn on the scale of its data."""
    (observed, sampled), labels = found.means, found._labels
    scales = np.where(found._spreads[0] > 0, found._spreads[0], 1)
    shifts, is_named = (sampled - observed) / scales, len(labels) <= MAX_NAMES

    def draw(axes: Axes) -> None:
        axes.axhspan(-1, 1, color=ORANGE, alpha=0.25, lw=0, label="data")
        axes.axhline(0, color=ORANGE, lw=0.8)
        axes.errorbar(
            range(len(shifts)), shifts, found._spreads[1] / scales, fmt="o", color=BLUE,
            ms=4 if is_named else 1.5, elinewidth=1.2 if is_named else 0.3, label="samples",
        )  # fmt: skip
        axes.set_ylabel("the data's standard deviations")
        if is_named:
            name_ticks(axes.xaxis, labels, rotation=90, fontsize="small")
        legend_above(axes)

    worst = np.abs(shifts).argmax()
    remark = (
        f"The furthest off is unit {labels[worst]}: {sampled[worst]:.5g}, and "
        f"{observed[worst]:.5g} in the data."
    )
    description = "Each unit's mean and standard deviation, against the data's."
    return Panel("Means and spreads", description, draw, remark, _HEIGHT)


def _pairs(found: Comparison) -> list[Panel]:
    if not found.pairs[0].size:
        return []
    split = found.split.pairs_pearson
    remark = "" if math.isnan(split) else f"Two halves of the data give {split:.3f}."
    if found.n_paired < found._coding.n_bits:
        remark += f" Only the {found.n_paired:,} most variable units or states are paired."
    title = "Pair correlations" if found._coding.is_continuous else "Pair covariances"
    return [_scatter_panel(title, *found.pairs, remark)]


def _scatter_panel(title: str, observed: Array, sampled: Array, remark: str) -> Panel:
    points = np.stack([observed, sampled])
    cells = np.rint((points - points.min()) * _GRID / (np.ptp(points) or 1)).astype(int)
    points = points[:, np.unique(cells[0] * (_GRID + 1) + cells[1], return_index=True)[1]]

    def draw(axes: Axes) -> None:
        ends = [points.min(), points.max()]
        axes.plot(ends, ends, color=GREY, lw=0.8)
        dots(axes, points, BLUE)
        axes.set(xlabel="data", ylabel="samples")

    agreement = "" if math.isnan(r := pearson(observed, sampled)) else f"Pearson's r is {r:.3f}. "
    description = f"{len(sampled):,} values, in the samples against the data."
    return Panel(title, description, draw, agreement + remark, _HEIGHT)


def _activity(found: Comparison) -> Panel:
    def draw(axes: Axes) -> None:
        histograms(axes, *found.activities)
        axes.set_xlabel(found.activity_name)

    caption = (
        f"The Kolmogorov-Smirnov distance is {found.draws.activity_distance:.3f}, and "
        f"{found.split.activity_distance:.3f} between two halves of the data."
    )
    return Panel("Activity", f"Histograms of the {found.activity_name}.", draw, caption, _HEIGHT)


def _neighbours(found: Comparison) -> Panel:
    distances = found.distances
    own, across, among = distances.data_to_data, distances.draws_to_data, distances.draws_to_draws
    edges = bin_edges(np.concatenate([own, across, among]))

    def draw(axes: Axes) -> None:
        axes.stairs(
            shares_in(own, edges), edges, fill=True, color=ORANGE, alpha=0.55, label="data to data"
        )
        axes.stairs(shares_in(across, edges), edges, color=BLUE, lw=1.6, label="samples to data")
        axes.stairs(shares_in(among, edges), edges, color=PURPLE, label="samples to samples")
        is_real = found._coding.is_continuous
        distance = "distance, in standard deviations" if is_real else "units that differ"
        axes.set(xlabel=distance, ylabel="share of rows")
        axes.margins(y=0.3)
        shares_axis(axes.yaxis)
        axes.legend(frameon=False, fontsize="small")

    caption = (
        f"The nearest neighbour is of their own kind for {found.draws.accuracy_on_data:.0%} of the "
        f"data and {found.draws.accuracy_on_draws:.0%} of the samples: an adversarial accuracy of "
        f"{found.draws.adversarial_accuracy:.3f}, where two halves of the data give "
        f"{found.split.adversarial_accuracy:.3f}. Samples that copy the data put both below 50%. "
        f"{found.draws.copies:.1%} of these equal a row of the data."
    )
    description = f"How far {len(own):,} rows of each kind are from their nearest neighbours."
    return Panel("Nearest neighbours", description, draw, caption, _HEIGHT)
