"""The samples' first and second moments against the data's, and both on principal components."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ...kernels.jit import Array
from ...models.model import Model
from ..figures import Panel
from ..marks import BLUE, GREY, ORANGE, legend_above, shares_axis, unit_name
from ..rows import Rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_BITS = 1024  # the most variable ones stand for all in the second moments
_MAX_POINTS = 2000
_GRID = 400  # of the points that share a cell of so fine a grid, one is drawn
_BINS = 30
_HEIGHT = 3.3


def moment_panels(model: Model, samples: Rows, data: Rows | None) -> list[Panel]:
    """Moments and principal components. Without data, only the samples' own components."""
    basis = samples if data is None else data
    chosen = np.sort(np.argsort(basis.rates * (basis.rates - 1), kind="stable")[:_MAX_BITS])
    covariance = _covariance(basis.bits[:, chosen])
    panels = []
    if data is not None:
        panels += [_means(model, samples, data), *_pairs(model, samples, data, chosen, covariance)]
    if len(chosen) > 1 and covariance.any():
        panels += _components(samples, data, chosen, covariance)
    return panels


def _means(model: Model, samples: Rows, data: Rows) -> Panel:
    coding = model.coding
    sampled, observed = coding.means(samples.rates), coding.means(data.rates)
    worst = np.unravel_index(np.abs(sampled - observed).argmax(), sampled.shape)
    place = unit_name(model, int(worst[0]))
    if coding.alphabet is not None:
        place = f"“{coding.alphabet[worst[1]]}” at {place}"
    remark = (
        f"The furthest off is {place}: {sampled[worst]:.3f}, and {observed[worst]:.3f} in the data."
    )
    title = coding.means_title
    return _scatter_panel(title, observed.ravel(), sampled.ravel(), remark)


def _pairs(model: Model, samples: Rows, data: Rows, chosen: Array, observed: Array) -> list[Panel]:
    units = chosen % model.n_visible
    pairs = units[:, None] < units
    if not pairs.any():
        return []
    scale = model.coding.mean_span**2
    again = np.random.default_rng(0).integers(len(data.bits), size=len(samples.bits))
    ceiling = _pearson(observed[pairs], _covariance(data.bits[:, chosen][again])[pairs])
    remark = f"As many independent draws from the data itself give {ceiling:.3f}."
    remark = "" if math.isnan(ceiling) else remark
    if len(chosen) < model.coding.n_bits:
        remark += f" Only the {len(chosen):,} most variable units or states are paired."
    sampled = _covariance(samples.bits[:, chosen])
    return [
        _scatter_panel("Pair covariances", scale * observed[pairs], scale * sampled[pairs], remark)
    ]


def _scatter_panel(title: str, observed: Array, sampled: Array, remark: str) -> Panel:
    points = np.stack([observed, sampled])
    cells = np.rint((points - points.min()) * _GRID / (np.ptp(points) or 1)).astype(int)
    points = points[:, np.unique(cells[0] * (_GRID + 1) + cells[1], return_index=True)[1]]

    def draw(axes: Axes) -> None:
        ends = [points.min(), points.max()]
        axes.plot(ends, ends, color=GREY, lw=0.8)
        _dots(axes, points, BLUE)
        axes.set(xlabel="data", ylabel="samples")

    pearson = _pearson(observed, sampled)
    agreement = "" if math.isnan(pearson) else f"Pearson's r is {pearson:.3f}. "
    description = f"{len(sampled):,} values, in the samples against the data."
    return Panel(title, description, draw, agreement + remark, _HEIGHT)


def _components(samples: Rows, data: Rows | None, chosen: Array, covariance: Array) -> list[Panel]:
    variances, directions = (x[..., :-3:-1] for x in np.linalg.eigh(covariance))
    shares = [f"{x:.1%}" for x in variances.clip(min=0) / covariance.trace()]
    centre = (samples if data is None else data).rates[chosen]
    sampled = ((samples.bits[:, chosen] - centre) @ directions).T
    observed = None if data is None else ((data.bits[:, chosen] - centre) @ directions).T
    count = min(_MAX_POINTS, len(samples.bits))
    first = f"first ({shares[0]} of the variance)"

    def some(points: Array) -> Array:
        return points[:, np.linspace(0, len(points.T) - 1, min(count, len(points.T))).astype(int)]

    def draw_plane(axes: Axes) -> None:
        if observed is not None:  # larger, so that a sample cannot hide a row that it equals
            _dots(axes, some(observed), ORANGE, "data", 1.6)
        _dots(axes, some(sampled), BLUE, "samples")
        if observed is not None:
            legend_above(axes)
        axes.set(xlabel=first, ylabel=f"second ({shares[1]})")

    title, description = "Principal components", f"{count:,} samples on the first two components."
    if observed is None:
        return [Panel(title, description, draw_plane, height=_HEIGHT)]
    edges = np.histogram_bin_edges(np.concatenate([sampled[0], observed[0]]), _BINS)
    expected, found = (np.histogram(x[0], edges)[0] / len(x[0]) for x in (observed, sampled))

    def draw_shares(axes: Axes) -> None:
        axes.stairs(expected, edges, fill=True, color=ORANGE, alpha=0.55, lw=0, label="data")
        axes.stairs(found, edges, color=BLUE, lw=1.6, label="samples")
        axes.set(xlabel=first, ylabel="share of rows")
        shares_axis(axes.yaxis)
        legend_above(axes)

    overlap = f"The two histograms overlap by {np.minimum(expected, found).sum():.0%}."
    modes = "Orange with no blue is a mode that the samples miss. The reverse is a spurious one."
    weights = "Peaks of unequal area are modes that the samples weigh differently from the data."
    return [
        Panel(title, description, draw_plane, modes, _HEIGHT),
        Panel("Along the first", overlap, draw_shares, weights, _HEIGHT),
    ]


def _dots(axes: Axes, points: Array, colour: str, label: str = "", scale: float = 1.0) -> None:
    size, alpha = (5, 0.8) if points.shape[1] < 200 else (3, 0.6)
    axes.plot(
        *points, "o", color=colour, ms=scale * size, mew=0, alpha=alpha / scale, label=label,
        rasterized=True,
    )  # fmt: skip


def _covariance(bits: Array) -> Array:
    centred = bits - bits.mean(axis=0, dtype=np.float32)
    return centred.T @ centred / len(bits)


def _pearson(first: Array, second: Array) -> float:
    is_defined = np.ptp(first) > 1e-9 and np.ptp(second) > 1e-9
    return float(np.corrcoef(first, second)[0, 1]) if is_defined else math.nan
