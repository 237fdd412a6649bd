"""Lets an estimator load that was pickled in mid-stream, with its state under earlier names."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..data.old_pickles import unpickle_as
from ..engine.jobs.training_state import TrainingState
from ..results.timing import Timing
from ..settings.training import TrainSettings


def _settings(old: dict[str, Any]) -> TrainSettings:
    return TrainSettings.from_stored({"kind": "train", "settings": old, "data": {}})


def _state(old: dict[str, Any]) -> TrainingState:
    """Its gaps were measured at every step, so they lack the row that counts the times not."""
    gaps = replace(old["gaps"], sums=np.pad(old["gaps"].sums, ((0, 1), (0, 0))))
    return TrainingState(**old | {"gaps": gaps})


unpickle_as("distributed_mt.learning.settings.TrainSettings", TrainSettings, _settings)
unpickle_as("distributed_mt.jobs.states.TrainingState", TrainingState, _state)
unpickle_as("distributed_mt.roles.timing.Timing", Timing, lambda old: Timing(**old))
