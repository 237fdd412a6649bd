"""The ladder, and how the chains moved along it."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...errors import InputError
from ...kernels.jit import Array
from ...results.run import Run
from ...results.terms import terms_for
from ..figures import Panel
from ..marks import BLUE, GREY, SERIES, curve, heat_map, shares_axis, whole_ticks
from ..sources import Result, require_progress
from .learning import by_epoch
from .trajectory import rung_panel, trail_panels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TOO_OLD = "this run was stored before {} were recorded; extend it with resume to record some"
_CLOSER = "more temperatures, or closer ones"
_STEPS_SHOWN_PER_SLOT = 25


def ladder_panels(result: Result) -> list[Panel]:
    """The temperatures or rungs and their acceptance; in training also over the epochs."""
    if isinstance(result, Run) and result.settings.path:
        require_progress(result)
        return [_betas("The path of a transition", result), *_acceptance_by_epoch(result)]
    _require_ladder(result)
    if not result.settings.is_on_trajectory:
        panels = [_betas("The ladder", result)]
    elif isinstance(result, Run):
        return [*trail_panels(result), *_acceptance_by_epoch(result)]
    else:
        panels = [rung_panel(result)]
    if result.diagnostics.proposals.any():
        panels.append(_acceptance(result))
    return panels + (_ladder_by_epoch(result) if isinstance(result, Run) else [])


def swap_panels(result: Result) -> list[Panel]:
    """The paper's Fig. 3: who swapped with whom, and how far that took them."""
    _require_whole_ladder(result)
    matrix, terms = result.diagnostics.swap_matrix, terms_for(result.settings)
    if not matrix.any():
        advice = "more n_draws" if result.settings.is_on_trajectory else _CLOSER
        raise InputError(f"no exchange was accepted; use {advice}")
    sizes = np.arange(1, len(matrix))
    jumps = np.array([np.trace(matrix, size) for size in sizes])
    shares, mean = jumps / jumps.sum(), sizes @ jumps / jumps.sum()
    longest = sizes[jumps > 0][-1]

    def draw_matrix(axes: Axes) -> None:
        from matplotlib.colors import PowerNorm

        heat_map(axes, matrix, "swaps", norm=PowerNorm(0.5, 0, matrix.max()))
        axes.set(xlabel=terms.axis, ylabel=terms.rung)
        whole_ticks(axes.xaxis, axes.yaxis)

    def draw_jumps(axes: Axes) -> None:
        _bars(axes, sizes[:longest], shares[:longest])
        axes.set(xlabel=f"{terms.rung}s apart", ylabel="share of swaps")

    cut = "Blocks that hardly touch along the diagonal are a ladder that is cut in two."
    panel = Panel(
        "Swap matrix", f"{jumps.sum():,} swaps among {len(matrix)} {terms.rung}s.", draw_matrix,
        cut if len(matrix) > 3 else "", 3.4 if len(matrix) > 3 else 2.4,
    )  # fmt: skip
    if longest == 1:
        return [replace(panel, caption=f"Every swap was between neighbours. {panel.caption}")]
    description = f"{shares[0]:.0%} of the swaps are between neighbours."
    caption = f"The mean jump is {mean:.2f}, and the longest {longest}."
    return [panel, Panel("Jump sizes", description, draw_jumps, caption, panel.height)]


def path_panels(result: Result) -> list[Panel]:
    """A few chains of the first ladder, from evenly spaced places on it."""
    _require_whole_ladder(result)
    paths, terms = result.diagnostics.paths, terms_for(result.settings)
    if not len(paths):
        raise InputError(_TOO_OLD.format("paths"))
    if len(paths) == 1:
        raise InputError("a single step makes no path; let the run go on, or extend it with resume")
    count = paths.shape[1]
    paths = paths[-max(100, _STEPS_SHOWN_PER_SLOT * count) :]  # more would blur a short ladder's
    starts = np.unique(np.linspace(0, count - 1, 3 if count > 4 else 1).round().astype(int))
    shown = paths[:, np.argsort(paths[0])[starts]]
    n_crossed = int(((paths.min(axis=0) == 0) & (paths.max(axis=0) == count - 1)).sum())

    def draw(axes: Axes) -> None:
        for path, colour in zip(shown.T, SERIES, strict=False):
            axes.step(np.arange(1 - len(path), 1), path, color=colour, lw=1.1, where="mid")
        for end in (0, count - 1):
            axes.axhline(end, color=GREY, lw=0.8, ls=":")
        axes.set(xlabel="steps before the last", ylabel=terms.axis)
        axes.margins(x=0.005)
        whole_ticks(axes.xaxis, axes.yaxis)

    return [
        Panel(
            f"{len(starts)} of the first ladder's {count} chains",
            f"Their {terms.rung}s over the last {len(paths)} steps.", draw,
            f"In these {len(paths)} steps, {n_crossed} of the {count} chains touched both ends.",
            3.0 if count > 4 else 2.2, is_wide=True,
        )
    ]  # fmt: skip


def weight_panels(result: Result) -> list[Panel]:
    """How much the chains at each place on the ladder add to MTw's estimate."""
    if result.settings.method != "mtw":
        raise InputError(
            f"only method='mtw' weighs its chains, and this run used {result.settings.method}"
        )
    _require_ladder(result)
    shares, terms = result.diagnostics.weight_by_temperature, terms_for(result.settings)
    if np.isnan(shares).any():
        raise InputError(_TOO_OLD.format("weights"))

    def draw(axes: Axes) -> None:
        _bars(axes, np.arange(len(shares)), shares)
        axes.set(xlabel=terms.axis, ylabel="share of the estimate")

    effective, n_chains = result.diagnostics.effective_chains, result.settings.n_chains
    panel = Panel(
        "Mean weight, by where a chain was swept",
        f"{shares[0]:.0%} comes from {terms.near_end} and {shares[-1]:.0%} from {terms.far_end}.",
        draw,
        f"A step's estimate rested on {effective:,.1f} effective chains, out of {n_chains:,}.",
    )  # fmt: skip
    if not isinstance(result, Run):
        return [panel]
    series = {"their number": result._metric("effective_chains")}
    return [panel, *by_epoch(result, "Effective chains", "chains", series, from_zero=True)]


def _require_ladder(result: Result) -> None:
    if result.settings.n_temperatures == 1:
        raise InputError(
            f"the chains of this {result.settings.method} run exchange no temperatures; for a "
            "ladder, use method='mtw'"
        )
    require_progress(result)
    if len(result.diagnostics.swaps) == 1:
        raise InputError("the ladder has only just been tuned; ask again after another epoch")


def _require_whole_ladder(result: Result) -> None:
    _require_ladder(result)
    if result._evidence.has_reservoir:
        raise InputError(
            "in training, chains exchange only with the reservoir at the last rung; to see them "
            "cross the whole trajectory, sample the model and report on that run"
        )


def _betas(title: str, result: Result) -> Panel:
    betas = np.array(result.settings.path or result.settings.betas)

    def draw(axes: Axes) -> None:
        curve(axes, np.arange(len(betas)), betas)
        axes.set(xlabel=terms_for(result.settings).axis, ylabel="β")

    return Panel(title, f"{len(betas)} temperatures, from β = 1 to {betas.min():.3g}.", draw)


def _acceptance(result: Result) -> Panel:
    shares, terms = result.diagnostics.acceptance_by_temperature, terms_for(result.settings)

    def draw(axes: Axes) -> None:
        _bars(axes, np.arange(len(shares)), np.nan_to_num(shares))
        axes.set(xlabel=terms.axis, ylabel="of the attempts that involved it", ylim=(0, 1))

    worst = int(np.nanargmin(shares))
    caption = f"A dip marks a gap. The lowest is {shares[worst]:.0%}, at {terms.rung} {worst}."
    if isinstance(result, Run) and shares[0] < np.nanmedian(shares) / 2:
        caption += " At the cold end, a high learning rate can also make one."
    description = f"From {shares[worst]:.0%} to {np.nanmax(shares):.0%}."
    return Panel("Exchanges accepted", description, draw, caption)


def _acceptance_by_epoch(run: Run) -> list[Panel]:
    series = {"the share": run._metric("acceptance")}
    return by_epoch(run, "Acceptance as the model learned", "%", series, from_zero=True)


def _ladder_by_epoch(run: Run) -> list[Panel]:
    returns = {"their number": run._metric("returns")}
    panels = _acceptance_by_epoch(run) + by_epoch(
        run, "Returns from the hot end to the cold", "returns per epoch", returns, from_zero=True
    )
    for name, title, unit in (
        ("beta_min", "How hot tuning went", "hottest β"),
        ("n_temperatures", "The ladder's length", "temperatures"),
    ):
        if len(np.unique(values := run._metric(name))) > 1:
            panels += by_epoch(run, title, unit, {"it": values}, from_zero=name != "beta_min")
    return panels


def _bars(axes: Axes, places: Array, shares: Array) -> None:
    axes.bar(places, shares, color=BLUE, width=0.8 if len(places) > 3 else 0.5)
    axes.set_xlim(places[0] - 0.7, places[-1] + 0.7)
    whole_ticks(axes.xaxis)
    shares_axis(axes.yaxis)
