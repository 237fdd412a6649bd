"""The cold chains of a sampling run, draw by draw."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...errors import InputError
from ...kernels import bits
from ...kernels.jit import Array
from ...models.rbm import RBM
from ...results.draws import Draws
from ..figures import Panel
from ..marks import BLUE, SERIES, bin_edges, whole_ticks
from ..sources import Result, require_progress

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LADDERS = 3
_MAX_DRAWS = 1000
_MAX_BINS = 60


def trace_panels(draws: Result) -> list[Panel]:
    """The energy and, unless the units are categorical, their mean: traces and histograms."""
    if not isinstance(draws, Draws):
        raise InputError("training keeps no draws; give a sampling run, or use plot_learning")
    require_progress(draws)
    if draws.settings.keep == "none":
        raise InputError("this run kept no draws; sample with keep='cold'")
    coding, n_clamps = draws.model.coding, max(1, draws.settings.n_clamps)
    # Ladders under different clamps sample different distributions, so only the first's are shown.
    packed, energies = (x[-_MAX_DRAWS:, ::n_clamps] for x in draws._latest_cold())
    is_free = isinstance(draws.model, RBM) and draws.model._is_dense
    panels = _traced("Free energy" if is_free else "Energy", energies, draws.n_draws)
    if name := coding.activity_title:
        rates = np.array([bits.unpack(rows, coding.n_bits).mean(axis=1) for rows in packed])
        panels += _traced(name, coding.means(rates), draws.n_draws)
    return panels


def _traced(name: str, values: Array, n_draws: int) -> list[Panel]:
    """A trace and a histogram of `values`, (draw, ladder), the latest of `n_draws` draws."""
    ranks = np.unique(np.linspace(0, values.shape[1] - 1, _LADDERS).astype(int))
    shown = values.T[np.argsort(values.mean(axis=0), kind="stable")[ranks]]
    numbers = np.arange(n_draws - len(values), n_draws)

    def draw_trace(axes: Axes) -> None:
        for trace, colour in zip(shown, SERIES, strict=False):
            axes.plot(numbers, trace, ".", color=colour, ms=3.5, mew=0, rasterized=True)
        axes.set(xlabel="draw", ylabel=name.lower())
        whole_ticks(axes.xaxis)

    def draw_histogram(axes: Axes) -> None:
        edges = bin_edges(values, _MAX_BINS).tolist()
        axes.hist(values.ravel(), edges, histtype="stepfilled", color=BLUE)
        axes.set(xlabel=name.lower(), ylabel="draws")

    spread = f"It lies between {values.min():.4g} and {values.max():.4g}."
    each = f"A colour for each of {len(shown)} ladders, among them the lowest and the highest."
    each = each if len(shown) > 1 else ""
    return [
        Panel(name, f"Its trace over {len(values):,} draws.", draw_trace, each, 2.5),
        Panel(f"{name}, over all ladders", spread, draw_histogram, height=2.5),
    ]
