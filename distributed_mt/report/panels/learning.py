"""Curves over a training run's epochs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ...errors import InputError
from ...kernels.jit import Array
from ...results.run import Run
from ..figures import Panel
from ..marks import BLUE, ORANGE, curve, shares_axis, whole_ticks
from ..sources import Result, require_progress

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLOURS = {"training": BLUE, "validation": ORANGE}


def learning_panels(run: Result) -> list[Panel]:
    """The pseudo-likelihood, the likelihood and the free energy, by epoch."""
    if not isinstance(run, Run):
        raise InputError("sampling learns nothing; give a training run, or use plot_traces")
    require_progress(run)
    fit, energy = (
        {"training": run._metric(name), "validation": run._metric(f"validation_{name}")}
        for name in ("pseudo_likelihood", "free_energy")
    )
    exact = {"validation": run._metric("validation_likelihood")}
    gap = {"validation": energy["validation"] - energy["training"]}
    caption = (
        "Higher is better. Each curve is estimated from one unit a row, so a steady gap between "
        "two may be chance. It cannot see how the model divides its mass among distant modes."
    )
    return [
        *by_epoch(run, "Pseudo-likelihood", "nats per row", fit, caption),
        *by_epoch(run, "Exact likelihood of validation data", "nats per row", exact),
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
) -> list[Panel]:
    """A panel of those `series` that were measured, if any were. A `unit` of "%" is a share."""
    shown = {name: values for name, values in series.items() if np.isfinite(values).any()}
    epochs = np.arange(1, run.metrics.num_rows + 1)

    def draw(axes: Axes) -> None:
        for name, values in shown.items():
            curve(axes, epochs, values, _COLOURS.get(name, BLUE), label=name)
        if run.settings.keep_best and set(shown) <= set(_COLOURS):
            axes.axvline(run.kept_epoch, color=ORANGE, ls=":", label="kept")
        if len(axes.lines) > 1:
            axes.legend()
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

    ends = (f"{name} goes from {x[0]:.4g} to {x[-1]:.4g}" for name, x in shown.items())
    description = f"Over {len(epochs):,} epochs, {' and '.join(ends)}."
    return [Panel(title, description, draw, caption)] if shown else []
