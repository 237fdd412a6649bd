"""Sampling as a job."""

from __future__ import annotations

import secrets
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...adaptation.in_warmup import after_round, round_ends
from ...coding import Coding
from ...models.custom import CustomModel
from ...models.kinds import target_of
from ...models.model import Model
from ...models.modes import Modes
from ...models.reference import Reference
from ...results.draws import Draws
from ...results.estimates import Sums
from ...results.precision import batch_length
from ...results.recording import DrawBlock, Recording
from ...results.tallies import Totals
from ...results.timing import Timing
from ...runtime.base import Runtime
from ...settings.sampling import SampleSettings
from ...storage import draws_file
from ...storage.checkpoint import Checkpoint
from ...storage.run_folder import RunFolder
from ...tempering.diagnostics import Diagnostics
from ...tempering.gaps import Gaps
from ...tempering.state import ChainState
from ..ensemble import Ensemble
from .states import SamplingState
from .stored import Output, StoredJob

_BYTES_PER_PART = 1 << 23


def first_sampling_state(
    chains: ChainState, reference: Reference, modes: Modes | None
) -> SamplingState:
    """The state before the first step."""
    return SamplingState(
        chains=chains,
        reference=reference,
        modes=modes,
        diagnostics=Diagnostics.empty(chains.from_hot.shape[1]),
        gaps=Gaps.empty(len(chains.betas)),
        timing=Timing(),
        run=secrets.token_hex(8),
        sums=Totals.of(np.zeros((0, 0), np.int64)),
    )


def draws_of(
    model: Model,
    settings: SampleSettings,
    state: SamplingState,
    status: str,
    folder: RunFolder | None,
    layout: str | None = None,
) -> Draws:
    """The result that a state stands for."""
    settings, n_draws = (
        settings.on_ladder(state.chains.betas),
        settings.draws_before(state.chains.step),
    )
    blocks: list[Callable[[], DrawBlock]] = []
    if folder is not None:
        read = partial(_read_part, folder, model.coding, state.run)
        blocks += [partial(read, first) for first in state.parts[:-1]]
    blocks += [partial(replace, block) for block in state.held]
    return Draws(
        model=model,
        settings=settings,
        diagnostics=state.diagnostics,
        final_state=state.chains,
        timing=state.timing,
        status=status,
        out=None if folder is None else folder.name,
        _layout=layout,
        _sums=Sums(settings, model.coding, n_draws, state.sums, state.marks),
        _log_partition_at_zero=state.reference.log_partition - model._offset,
        _lowest=state.lowest,
        _blocks=blocks,
    )


def _read_part(folder: RunFolder, coding: Coding, run: str, first_draw: int) -> DrawBlock:
    name = draws_file.part_name(first_draw)
    return draws_file.read_draws(folder.store.read(name), f"{folder.name}/{name}", coding, run=run)


class Sampling(StoredJob):
    """Implements `Job`."""

    kind, label = "sample", "Sampling"

    def __init__(
        self, settings: SampleSettings, state: SamplingState, model: Model, output: Output | None
    ) -> None:
        super().__init__(settings, output)
        self._settings = settings.on_ladder(state.chains.betas)
        self._state, self._model = state, model
        self._target = target_of(model, state.reference)
        self.steps = range(
            settings.first_step, settings.warm_step + settings.n_draws * settings.thin
        )
        self._is_tidy = False
        self._layout: str | None = None

    @property
    def step(self) -> int:
        return self._state.chains.step

    def next_stop(self) -> int:
        settings = self._settings
        if self.step < settings.warm_step:
            return min(end for end in round_ends(settings) if end > self.step)
        # A segment's draws have to fit a file, and their fixed-point sums 63 bits.
        most = _BYTES_PER_PART // max(1, settings.bytes_per_draw(self._model.coding.n_bits))
        most = max(1, min(most, 2**30 // settings.n_ladders))
        drawn = settings.draws_before(self.step)
        end_of_batch = (drawn // batch_length(drawn) + 1) * batch_length(drawn)
        stop = settings.warm_step + min(drawn + most, end_of_batch) * settings.thin
        return min(stop, self.steps.stop)

    def launch(self, runtime: Runtime, layout: str) -> None:
        self._layout = layout
        self._ensemble = Ensemble(
            runtime, layout, self._settings, self._target, self._state.chains, self._state.modes
        )

    def advance(self, steps: range) -> bool:
        state, settings, began = self._state, self._settings, time.perf_counter()
        self._ensemble.sample(steps)
        report, timing = self._ensemble.report()
        recording = report.recording
        assert recording is not None
        state = replace(
            state,
            chains=report.state,
            timing=state.timing + timing.within(time.perf_counter() - began),
            lowest=recording.lowest and recording.lowest.after(state.lowest),
        )
        if steps.start >= settings.warm_step:
            self._state = self._with_draws(state, report.diagnostics, recording)
            return False
        state = replace(state, gaps=Gaps.total([state.gaps, report.gaps]))
        self._state = after_round(state, settings) if steps.stop in round_ends(settings) else state
        self._settings = settings.on_ladder(self._state.chains.betas)
        return self._state.chains is not state.chains

    def _with_draws(
        self, state: SamplingState, diagnostics: Diagnostics, recording: Recording
    ) -> SamplingState:
        settings, step = self._settings, state.chains.step
        sums, drawn = state.sums.plus(recording.sums), settings.draws_before(step)
        marks = state.marks
        if drawn > settings.draws_before(step - 1):
            marks = (*marks, (drawn, sums.values()))
        return replace(
            state,
            diagnostics=state.diagnostics + diagnostics,
            sums=sums,
            marks=tuple(mark for mark in marks if not mark[0] % batch_length(drawn)),
            held=state.held if recording.block is None else (*state.held, recording.block),
        )

    def remark(self) -> str:
        if self.step <= self._settings.warm_step:
            return "warming up"
        return f"{self._state.diagnostics.returns} returns" if self._settings.n_exchanges else ""

    def result(self) -> Draws:
        """The draws so far."""
        folder = None if self._output is None else self._output.folder
        return draws_of(self._model, self._settings, self._state, self.status, folder, self._layout)

    def _inputs(self) -> dict[str, Any]:
        return {"model": {"fingerprint": self._model.fingerprint()}}

    def _not_stored(self) -> list[str]:
        return ["model"] if isinstance(self._model, CustomModel) else []

    def _publish(self, folder: RunFolder, *, everything: bool) -> None:
        state = self._state
        if not self._is_tidy:
            folder.write_model(self._model)
            # Files written after the checkpoint that we resumed from would repeat draws.
            for name in folder.store.names(draws_file.FOLDER):
                if draws_file.first_draw_of(name) >= state.parts[-1]:
                    folder.store.remove(name)
            self._is_tidy = True
        is_full = sum(block.nbytes for block in state.held) >= _BYTES_PER_PART // 2
        if not state.held or not (everything or is_full):
            return
        block, first = DrawBlock.join(state.held, axis=0), state.parts[-1]
        with folder.writing(draws_file.part_name(first)) as file:
            draws_file.write_draws(
                file,
                block,
                first,
                self._model,
                weighted=self._settings.keep == "all",
                run=state.run,
            )
        self._state = replace(state, parts=(*state.parts, first + len(block)), held=())

    def _checkpoint(self) -> Checkpoint:
        return self._state.to_checkpoint(self.status)
