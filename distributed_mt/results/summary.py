"""Lines that the summaries of training and sampling share."""

from __future__ import annotations

from dataclasses import asdict

from ..settings.chains import ChainSettings
from ..settings.training import TrainSettings
from ..tempering.diagnostics import Diagnostics
from .timing import Timing

_LONG_RUN, _LONG_SWEEPS = 60.0, 0.02  # seconds


def chain_lines(settings: ChainSettings, diagnostics: Diagnostics) -> list[str]:
    """The ladder, and how well chains moved along it."""
    if settings.path:
        lines = [
            f"Chains:  {settings.n_chains:,}, each through {len(settings.path)} temperatures, "
            f"β from 1 to {settings.path[-1]:g}, {settings.reference} reference"
        ]
        accepted = f"Mixing:  {diagnostics.acceptance:.0%} of transitions accepted"
        return [*lines, accepted] if diagnostics.proposals.any() else lines
    if settings.n_temperatures == 1:
        return [f"Chains:  {settings.n_chains:,}, untempered"]
    tuned = " (tuned)" if settings.is_tuned else ""
    rungs = (
        f"temperatures{tuned}, β from 1 to {settings.betas[-1]:g}, {settings.reference} reference"
    )
    if settings.is_on_trajectory:
        rungs = "rungs of the trajectory"
    count = f"{settings.n_ladders:,} × {settings.n_temperatures}"
    lines = [f"Chains:  {settings.n_chains:,} = {count} {rungs}"]
    if diagnostics.proposals.any():
        lines.append(
            f"Mixing:  {diagnostics.acceptance:.0%} of exchanges accepted, "
            f"{diagnostics.returns:,} returns, {diagnostics.effective_chains:,.1f} effective chains"
        )
    return lines


def reservoir_lines(settings: TrainSettings, diagnostics: Diagnostics) -> list[str]:
    """`chain_lines` for training on the trajectory, whose chains never cross a ladder."""
    lines = [
        f"Chains:  {settings.n_chains:,} = {settings.n_ladders:,} on the model, and as many from "
        "the reservoir at the trajectory's last rung"
    ]
    if diagnostics.proposals.any():
        lines.append(
            f"Mixing:  {diagnostics.acceptance:.0%} of exchanges accepted, "
            f"{diagnostics.effective_chains:,.1f} effective chains"
        )
    return lines


def time_lines(timing: Timing, *, could_use_ladders: bool, n_steps: int = 0) -> list[str]:
    """Where the time went in so many steps, and what would shorten it."""
    if not timing.total:
        return []
    shares = ", ".join(f"{x / timing.total:.0%} {name}" for name, x in asdict(timing).items())
    lines = [f"Time:    {timing.total:,.1f} s: {shares}"]
    advice = waiting_advice(timing, could_use_ladders=could_use_ladders)
    if timing.sweeps > max(timing.total / 2, _LONG_RUN, _LONG_SWEEPS * n_steps) and n_steps:
        advice = (
            f"A step's sweeps take {1e3 * timing.sweeps / n_steps:,.0f} ms, so more CPUs would "
            "help: raise n_workers, or use a larger cluster."
        )
    return [*lines, f"         {advice}"] if advice else lines


def waiting_advice(timing: Timing, *, could_use_ladders: bool) -> str:
    """Advice if most of the time went on waiting, and otherwise an empty string."""
    if timing.waiting <= max(timing.stepping / 2, timing.startup):
        return ""
    advice = "raise n_chains or n_sweeps, lower n_workers, or run without a cluster"
    if could_use_ladders:
        advice = f"use layout='ladders', or {advice}"
    return f"Steps are short next to their messages: {advice}."
