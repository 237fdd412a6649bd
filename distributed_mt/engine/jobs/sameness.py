"""Whether a stored training run is the one that a new call would begin."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import numpy as np

from ...data import Data
from ...errors import InputError
from ...settings.training import TrainSettings
from ...storage.run_folder import SETTINGS, RunFolder


def require_same_settings(folder: RunFolder, settings: TrainSettings) -> None:
    """Raise unless the run in `folder` began with these, wherever tuning has taken them."""
    stored = _fixed_settings(TrainSettings.from_stored(folder.read_json(SETTINGS)))
    for name, value in _fixed_settings(settings).items():
        if stored[name] != value:
            raise _mismatch(folder, f"{name}={stored[name]!r:.80}, not {value!r:.80}")


def require_same_rows(folder: RunFolder, data: Data, validation: Data | None) -> None:
    """Raise unless the run in `folder` began with these rows and weights."""
    description, arrays = folder.read_json(SETTINGS), folder.read_checkpoint().arrays
    for name, rows in (("data", data), ("validation", validation)):
        if (description[name] or {}).get("fingerprint") != (rows and rows.fingerprint()):
            raise _mismatch(folder, f"other {name} rows")
        weights: Any = arrays.get(f"{name}_weights"), rows and rows.weights
        if not np.array_equal(*weights):
            raise _mismatch(folder, f"other weights on its {name} rows")


def _fixed_settings(settings: TrainSettings) -> dict[str, Any]:
    """The settings, with None for whatever tuning is free to change."""
    is_tuned = settings.is_tuned
    return asdict(settings) | {
        "betas": None if is_tuned else settings.betas,
        "beta_min": None if settings.finds_beta_min else settings.betas[-1],
        "n_temperatures": None if settings.tunes_length else settings.n_temperatures,
        "n_exchanges": None if is_tuned and settings.exchanges_follow else settings.n_exchanges,
    }


def _mismatch(folder: RunFolder, difference: str) -> InputError:
    return InputError(
        f"{folder.name} began with {difference}; give what it began with, or remove that folder "
        "and those of the layers above to train them again"
    )
