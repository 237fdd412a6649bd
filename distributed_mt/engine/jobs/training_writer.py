"""What a training run writes to its folder."""

from __future__ import annotations

import time
from dataclasses import asdict, replace
from typing import Any

import pyarrow.parquet as pq

from ...data import Data
from ...data.record import record_of
from ...results.run import metrics_table
from ...settings.training import TrainSettings
from ...storage.checkpoint import Checkpoint
from ...storage.run_folder import METRICS, SUMMARY, RunFolder
from ...storage.run_store import Status
from .training_state import TrainingState

_MIN_SECONDS_BETWEEN_RESULTS = 2.0


class TrainingWriter:
    """Implements `RunWriter`. `settings` are those that the run began with, before any tuning."""

    def __init__(self, settings: TrainSettings, data: Data, validation: Data | None) -> None:
        self._settings = settings
        self._data_sets = {"data": data, "validation": validation}
        self._written_epochs, self._written_at = -1, 0.0

    def description(self) -> dict[str, Any]:
        records = {name: None if x is None else record_of(x) for name, x in self._data_sets.items()}
        return {"kind": "train", "settings": asdict(self._settings), **records}

    def missing_arguments(self) -> list[str]:
        origins = {name: x._origin or {} for name, x in self._data_sets.items() if x is not None}
        return [name for name, origin in origins.items() if not origin.get("path")]

    def write_results(
        self, folder: RunFolder, state: TrainingState, status: Status, *, complete: bool
    ) -> None:
        is_due = (
            len(state.metrics) != self._written_epochs
            and time.monotonic() - self._written_at > _MIN_SECONDS_BETWEEN_RESULTS
        )
        if not (complete or is_due):
            return
        # A trajectory is too large to write every few seconds.
        model = state.model if complete else replace(state.model, trajectory=())
        folder.write_model(model._contents())
        with folder.writing(METRICS) as file:
            pq.write_table(metrics_table(state.metrics), file)
        summary = {
            "status": status,
            "kept_epoch": state.kept_epoch,
            "betas": state.chains.betas,
            "timing": asdict(state.timing),
            "diagnostics": state.diagnostics.to_json(),
        }
        folder.write_json(SUMMARY, summary)
        self._written_epochs, self._written_at = len(state.metrics), time.monotonic()

    def checkpoint(self, state: TrainingState, status: Status) -> Checkpoint:
        row_weights = {
            f"{name}_weights": data.weights
            for name, data in self._data_sets.items()
            if data is not None and data.weights is not None
        }
        return state.to_checkpoint().extended(arrays=row_weights)
