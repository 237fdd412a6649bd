"""The samples and the data on their first principal components."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...kernels.jit import Array
from ...models.model import Model
from ..figures import Panel
from ..marks import BLUE, ORANGE, bin_edges, dots, histograms, legend_above, shares_in
from ..rows import Rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_BITS = 1024  # the most variable ones stand for all
_MAX_POINTS = 2000
_HEIGHT = 3.3


def component_panels(model: Model, samples: Rows, data: Rows | None) -> list[Panel]:
    """The data's components, or else the samples' own. Real values are standardised first."""
    basis = samples if data is None else data
    spreads = basis.spreads(model.coding)
    chosen = np.sort(np.argsort(-spreads, kind="stable")[:_MAX_BITS])
    scales = np.where(spreads > 0, spreads, 1)[chosen] if model.coding.is_continuous else 1

    def centred(rows: Rows) -> Array:
        return ((rows.bits[:, chosen] - basis.rates[chosen]) / scales).astype(np.float32)

    if len(chosen) < 2 or not np.ptp(basis.bits[:, chosen], axis=0).any():
        return []
    covariance = np.cov(centred(basis).T, ddof=0, dtype=np.float32)
    variances, directions = (x[..., :-3:-1] for x in np.linalg.eigh(covariance))
    shares = [f"{x:.1%}" for x in variances.clip(min=0) / covariance.trace()]
    sampled = (centred(samples) @ directions).T
    observed = None if data is None else (centred(data) @ directions).T
    count = min(_MAX_POINTS, len(samples.bits))
    first = f"first ({shares[0]} of the variance)"

    def some(points: Array) -> Array:
        return points[:, np.linspace(0, len(points.T) - 1, min(count, len(points.T))).astype(int)]

    def draw_plane(axes: Axes) -> None:
        if observed is not None:  # larger, so that a sample cannot hide a row that it equals
            dots(axes, some(observed), ORANGE, "data", 1.6)
        dots(axes, some(sampled), BLUE, "samples")
        if observed is not None:
            legend_above(axes)
        axes.set(xlabel=first, ylabel=f"second ({shares[1]})")

    title, description = "Principal components", f"{count:,} samples on the first two components."
    if observed is None:
        return [Panel(title, description, draw_plane, height=_HEIGHT)]
    edges = bin_edges(np.concatenate([sampled[0], observed[0]]))
    expected, found = (shares_in(x[0], edges) for x in (observed, sampled))

    def draw_shares(axes: Axes) -> None:
        histograms(axes, observed[0], sampled[0])
        axes.set_xlabel(first)

    overlap = f"The two histograms overlap by {np.minimum(expected, found).sum():.0%}."
    modes = "Orange with no blue is a mode that the samples miss. The reverse is a spurious one."
    weights = "Peaks of unequal area are modes that the samples weigh differently from the data."
    return [
        Panel(title, description, draw_plane, modes, _HEIGHT),
        Panel("Along the first", overlap, draw_shares, weights, _HEIGHT),
    ]
