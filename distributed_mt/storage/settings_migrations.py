"""Brings the settings that an earlier version stored up to date.

A file lacks the settings that were added after it was written. The values here are those that
repeat what its version did, whatever the defaults have become since.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

_CHAINS: dict[str, Any] = {
    # Added in version 2.
    "tuning": "nothing",
    "exchanges_follow": False,
    "n_weighings": 1,
    # Added in version 3.
    "path": (),
    # Added in version 4.
    "tempering": "temperature",
}
_TRAINING: dict[str, Any] = {
    # Added in version 2.
    "l1": 0.0,
    "reweight": None,
    "optimiser": "sgd",
    "centred": False,
    "schedule": "linear",
    "average": 0.0,
    "keep_best": False,
    "finds_beta_min": False,
    # Added in version 3.
    "fast_learning_rate": None,
    # Added in version 5.
    "preset": None,
    "hidden": "binary",
    "l1_squared": 0.0,
}
_SAMPLING: dict[str, Any] = {
    # Added in version 2.
    "n_clamps": 0,
    "most_groups": 1,
    # Added in version 4.
    "pools_at_random": False,
}


def migrated_settings(description: Mapping[str, Any]) -> dict[str, Any]:
    """Today's settings, from the content of a run's settings file of any version.

    It adds none of the fields that the settings derive from others, such as `beta_min`.
    """
    if description["kind"] != "train":
        return {**_CHAINS, **_SAMPLING, **description["settings"]}
    data = description["data"]  # version 1 had only binary units, and did not name them
    units = {"visible": data.get("visible", "binary"), "alphabet": data.get("alphabet")}
    return {**_CHAINS, **_TRAINING, **units, **description["settings"]}
