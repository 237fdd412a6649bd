"""What a sampling run writes to its folder."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from ...models.custom import CustomModel
from ...models.model import Model
from ...settings.sampling import SampleSettings
from ...storage.checkpoint import Checkpoint
from ...storage.draw_store import DrawStore
from ...storage.run_folder import RunFolder
from ...storage.run_store import Status
from .sampling_state import SamplingState


class SamplingWriter:
    """Implements `RunWriter`. `settings` are those that the run began with, before any tuning.

    Between checkpoints, draws stay in memory until they take `min_file_bytes`.
    """

    def __init__(
        self, settings: SampleSettings, model: Model, draws: DrawStore, min_file_bytes: int
    ) -> None:
        self._settings, self._model, self._draws = settings, model, draws
        self._min_file_bytes = min_file_bytes
        self._is_first_write = True

    def description(self) -> dict[str, Any]:
        model = {"fingerprint": self._model.fingerprint()}
        if self._settings.is_on_trajectory:
            model["trajectory"] = self._model._trajectory_fingerprint()
        return {"kind": "sample", "settings": asdict(self._settings), "model": model}

    def missing_arguments(self) -> list[str]:
        return ["model"] if isinstance(self._model, CustomModel) else []

    def write_results(
        self, folder: RunFolder, state: SamplingState, status: Status, *, complete: bool
    ) -> None:
        if self._is_first_write:
            folder.write_model(self._model._contents())
            self._draws.remove_unindexed_files()
            self._is_first_write = False
        self._draws.flush(
            self._settings.draws_before(state.chains.step),
            min_bytes=0 if complete else self._min_file_bytes,
            columns=self._model.columns,
            weighted=self._settings.keep == "all",
        )

    def checkpoint(self, state: SamplingState, status: Status) -> Checkpoint:
        return state.to_checkpoint().extended(facts={**self._draws.index(), "status": status})
