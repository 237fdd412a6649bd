"""A run's status, headline figures and settings, as text."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from ..models.model import Model
from ..models.rbm import RBM
from ..results.draws import Draws
from ..results.run import Run
from ..results.verdict import MIN_DRAWS_FOR_R_HAT
from .sources import Result

_MAX_LISTED = 200
_OF_TEMPERATURES = (
    "betas", "beta_min", "finds_beta_min", "n_temperatures", "reference", "tune", "tuning",
)  # fmt: skip
_NOTICES = {
    "running": "This run is still going. Only what it last stored is shown.",
    "killed": "This run was killed. Only what it last stored is shown. dmt resume goes on with it.",
    "interrupted": "This run was interrupted. dmt resume goes on with it.",
    "failed": "This run ended with an error. Once that is put right, dmt resume goes on with it.",
    "stopped": "This run's callback stopped it early.",
    "diverged": "Training diverged. Only the epochs before that are shown.",
}


def outline(result: Result) -> str:
    """What was done to which model, and how far it got."""
    settings = result.settings
    if isinstance(result, Run):
        done = f"trained by {settings.method}, {result.metrics.num_rows:,} of "
        done += f"{result.settings.epochs:,} epochs"
    else:
        done = f"sampled by {settings.method}, {result.n_draws:,} of "
        done += f"{result.settings.n_draws:,} draws from each of {settings.n_ladders:,} ladders"
    return f"{result.model}, {done}, {result.status}"


def notice(status: str) -> str | None:
    """What to know about a run that did not simply finish."""
    return _NOTICES.get(status)


def figures(result: Result) -> dict[str, str]:
    """The few numbers that matter most, by their labels. Those that a run lacks are left out."""
    settings, mixing = result.settings, result.diagnostics
    found = _training_figures(result) if isinstance(result, Run) else _sampling_figures(result)
    found["chains"] = f"{settings.n_chains:,}"
    if settings.is_on_trajectory:
        found["rungs before the model"] = f"{result.model._n_rungs - 1:,}"
    elif len(betas := settings.path or settings.betas) > 1:
        found[f"temperatures, to β = {betas[-1]:.3g}"] = f"{len(betas):,}"
    if not math.isnan(mixing.acceptance):
        found["accepted"] = f"{mixing.acceptance:.0%}"
    if settings.n_temperatures > 1 and mixing.n_steps and not result._evidence.has_reservoir:
        found["returns in all"] = f"{mixing.returns:,}"
    return found


def settings_of(result: Result) -> dict[str, str]:
    """Every resolved setting that applies, by its name in the settings file."""
    unused = _OF_TEMPERATURES if result.settings.is_on_trajectory else ()
    return {
        name: _format(value)
        for name, value in asdict(result.settings).items()
        if value not in (None, ()) and name not in unused
    }


def model_facts(model: Model) -> dict[str, str]:
    """The model's units and their names."""
    facts = {
        "visible": f"{model.n_visible:,} {model.coding.visible}",
        "hidden": f"{model.n_hidden:,}" + (f" {model.hidden}" if isinstance(model, RBM) else ""),
        "trajectory": f"{len(x):,} rungs" if (x := getattr(model, "trajectory", ())) else None,
        "focus": model.focus.name if model.focus else None,
        "image_shape": model.image_shape,
        "alphabet": model.coding.alphabet,
        "columns": model.columns,
        "fingerprint": model.fingerprint(),
    }
    return {name: _format(value) for name, value in facts.items() if value is not None}


def _training_figures(run: Run) -> dict[str, str]:
    fit = "likelihood" if np.isfinite(run._metric("likelihood")).any() else "pseudo_likelihood"
    labels = {fit: fit.replace("_", "-"), f"validation_{fit}": "on validation data"}
    kept = {label: run._metric(name)[: run.kept_epoch][-1:] for name, label in labels.items()}
    return {label: f"{x[0]:,.2f}" for label, x in kept.items() if np.isfinite(x).any()}


def _sampling_figures(draws: Draws) -> dict[str, str]:
    found = {}
    if draws.n_draws >= MIN_DRAWS_FOR_R_HAT and draws._evidence.r_hats.size:
        found["median effective draws"] = f"{np.nanmedian(draws.ess()):,.0f}"
        found["largest standard error"] = f"{np.nanmax(draws.standard_error()):.2g}"
    if (log_z := draws.log_partition) is not None and log_z.reliable:
        found[f"log Z, ± {log_z.upper - log_z.value:.2g}"] = f"{log_z.value:,.2f}"
    return found


def _format(value: object) -> str:
    if isinstance(value, Sequence) and not isinstance(value, str):
        rest = f", and {len(value) - _MAX_LISTED:,} more" if len(value) > _MAX_LISTED else ""
        return ", ".join(map(_format, value[:_MAX_LISTED])) + rest
    return f"{value:.6g}" if isinstance(value, float) else str(value)
