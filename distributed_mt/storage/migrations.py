"""Upgrades old checkpoints and summaries, version by version, to the current format.

The rest of the package reads only the current format. To change it, raise the format's version and
add a function here, under the version that it upgrades from.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from .checkpoint import FORMAT, Checkpoint

Json: TypeAlias = dict[str, Any]

_SUMS_UNIT = 2**32  # version 1 has each sum as one integer, in units of 1 / this


def upgrade_checkpoint(checkpoint: Checkpoint, description: Mapping[str, Any]) -> Checkpoint:
    """A checkpoint in the current format. `description` is the run's settings file."""
    for version in range(checkpoint.version, FORMAT.version):
        upgraded = _CHECKPOINT_UPGRADES[version](checkpoint, description)
        checkpoint = replace(upgraded, version=version + 1)
    return checkpoint


def upgrade_summary(summary: Json, description: Mapping[str, Any], n_epochs: int) -> Json:
    """A training run's summary in the current format. `n_epochs` have finished."""
    if summary["version"] < 2:  # there was no tuning, and the last epoch was always the kept one
        summary = {"kept_epoch": n_epochs, "betas": description["settings"]["betas"], **summary}
    if summary["version"] < 3:
        summary = {**summary, "diagnostics": _diagnostics_2_to_3(summary["diagnostics"])}
    return summary


def _checkpoint_1_to_2(checkpoint: Checkpoint, description: Mapping[str, Any]) -> Checkpoint:
    """Version 1 has only binary units, a fixed ladder, and plain gradient ascent with momentum."""
    betas, arrays = description["settings"]["betas"], dict(checkpoint.arrays)
    facts = {
        "visible": "binary",
        "alphabet": None,
        "betas": betas,
        "levels": None,
        "gaps": {"sums": [[0] * len(betas)] * 2, "count": 0},
        **checkpoint.facts,
    }
    if description["kind"] == "train":
        counts = {"n_updates": checkpoint.step, "n_averaged": 0}
        facts = {"kept_epoch": len(facts["metrics"]), **counts, **facts}
    else:
        sums = np.array([facts.pop("sums")], object)  # they may not fit 64 bits
        arrays["sums_whole"] = (sums // _SUMS_UNIT).astype(np.int64)
        arrays["sums_parts"] = (sums % _SUMS_UNIT).astype(np.int64)
    return replace(checkpoint, facts=facts, arrays=arrays)


def _checkpoint_2_to_3(checkpoint: Checkpoint, _: Mapping[str, Any]) -> Checkpoint:
    names = {"diagnostics", "this_epoch"} & set(checkpoint.facts)
    upgraded = {name: _diagnostics_2_to_3(checkpoint.facts[name]) for name in names}
    return replace(checkpoint, facts=checkpoint.facts | upgraded)


def _diagnostics_2_to_3(diagnostics: Json) -> Json:
    """Version 2 follows neither the weights nor the first ladder's chains."""
    return {"weight_sums": [0] * len(diagnostics["swaps"]), "sources": [], **diagnostics}


def _checkpoint_3_to_4(checkpoint: Checkpoint, description: Mapping[str, Any]) -> Checkpoint:
    """Version 3 measures every gap at every step, has a level for each temperature, and never
    backs the learning rate off."""
    facts = dict(checkpoint.facts)
    if description["kind"] == "train":
        facts["rate_factor"] = 1.0
    rejections, energies = facts["gaps"]["sums"]
    facts["gaps"] = {**facts["gaps"], "sums": [rejections, energies, [0] * len(energies)]}
    if facts["levels"] is not None:
        facts["levels"] = [(colder + hotter) / 2 for colder, hotter in pairwise(facts["levels"])]
    return replace(checkpoint, facts=facts)


def _checkpoint_4_to_5(checkpoint: Checkpoint, description: Mapping[str, Any]) -> Checkpoint:
    """Version 4 has only binary hidden units, and no focus sequence."""
    added = {"hidden": "binary", "focus": None} if description["kind"] == "train" else {}
    return replace(checkpoint, facts=added | checkpoint.facts)


_CHECKPOINT_UPGRADES: dict[int, Callable[[Checkpoint, Mapping[str, Any]], Checkpoint]] = {
    1: _checkpoint_1_to_2,
    2: _checkpoint_2_to_3,
    3: _checkpoint_3_to_4,
    4: _checkpoint_4_to_5,
}
