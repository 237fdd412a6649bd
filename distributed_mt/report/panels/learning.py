"""Curves over a training run's epochs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ...errors import InputError
from ...kernels.jit import Array
from ...results.run import Run
from ..figures import Panel
from ..marks import BLUE, GREY, ORANGE, curve, shares_axis, whole_ticks
from ..sources import Result, require_progress

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLOURS = {"training": BLUE, "validation": ORANGE, "scheduled": GREY}


def learning_panels(run: Result) -> list[Panel]:
    """The likelihood, the pseudo-likelihood and the free energy, by epoch."""
    if not isinstance(run, Run):
        raise InputError("sampling learns nothing; give a training run, or use plot_traces")
    require_progress(run)
    likelihood, fit, energy = (
        {"training": run._metric(name), "validation": run._metric(f"validation_{name}")}
        for name in ("likelihood", "pseudo_likelihood", "free_energy")
    )
    source = "Its log Z is summed exactly."
    if run.settings.is_on_trajectory:
        source = "Its log Z comes from the trajectory, and may be off by as much as it drifts."
    gap = {"validation": energy["validation"] - energy["training"]}
    caption = (
        "Higher is better. Each curve is estimated from one unit a row, so a steady gap between "
        "two may be chance. It cannot see how the model divides its mass among distant modes."
    )
    return [
        *by_epoch(run, "Likelihood", "nats per row", likelihood, f"Higher is better. {source}"),
        *by_epoch(run, "Pseudo-likelihood", "nats per row", fit, caption),
        *(
            by_epoch(
                run, "Free energy, validation less training", "nats per row", gap,
                "A gap that keeps growing shows overfitting.",
            )
            or by_epoch(
                run, "Free energy", "nats per row", energy,
                "Its level means nothing alone. Give validation data to see overfitting.",
            )
        ),
    ]  # fmt: skip


def by_epoch(
    run: Run,
    title: str,
    unit: str,
    series: Mapping[str, Array],
    caption: str = "",
    *,
    from_zero: bool = False,
    limit: float | None = None,
) -> list[Panel]:
    """A panel of those `series` that were measured, if any were.

    A `unit` of "%" is a share. A `limit` is marked on both sides of zero.
    """
    shown = {name: values for name, values in series.items() if np.isfinite(values).any()}
    epochs = np.arange(1, run.metrics.num_rows + 1)

    def draw(axes: Axes) -> None:
        for name, values in shown.items():
            curve(axes, epochs, values, _COLOURS.get(name, BLUE), label=name)
        if run.settings.keep_best and set(shown) <= {"training", "validation"}:
            axes.axvline(run.kept_epoch, color=ORANGE, ls=":", label="kept")
        if len(axes.lines) > 1:
            axes.legend()
        for level in () if limit is None else (-limit, limit):
            axes.axhline(level, color=GREY, lw=0.8, ls=":")
        axes.set_xlabel("epoch")
        if unit == "%":
            shares_axis(axes.yaxis)
        else:
            axes.set_ylabel(unit)
        if from_zero:
            most = max(np.nanmax(values) for values in shown.values())
            axes.set_ylim(0, 1.05 * most or 1)
        if all((values == values.round()).all() for values in shown.values()):
            whole_ticks(axes.yaxis)

    known = {name: values[np.isfinite(values)] for name, values in shown.items()}
    ends = (f"{name} goes from {x[0]:.4g} to {x[-1]:.4g}" for name, x in known.items())
    description = f"Over {len(epochs):,} epochs, {' and '.join(ends)}."
    return [Panel(title, description, draw, caption)] if shown else []
