"""Sampling as a job."""

from __future__ import annotations

import secrets
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..coding import Coding
from ..io import draws_file
from ..io.checkpoint import Checkpoint
from ..io.run_folder import RunFolder
from ..kernels import bits
from ..models.kinds import target_of
from ..models.model import Model
from ..models.reference import Reference
from ..results.draws import Draws
from ..roles.timing import Timing
from ..runtime.base import Runtime
from ..runtime.ensemble import Ensemble
from ..tempering.diagnostics import Diagnostics
from ..tempering.recorder import DrawBlock, SampleSettings
from ..tempering.state import ChainState
from ..tempering.tallies import Totals
from .states import SamplingState
from .stored import Output, StoredJob

_BYTES_PER_PART = 1 << 23


def first_sampling_state(chains: ChainState, reference: Reference) -> SamplingState:
    """The state before the first step."""
    shape = len(reference.table), bits.WORD * bits.words(chains.shape[0])
    return SamplingState(
        chains=chains,
        reference=reference,
        diagnostics=Diagnostics.empty(chains.from_hot.shape[1]),
        timing=Timing(),
        run=secrets.token_hex(8),
        sums=Totals.of(np.zeros(shape, np.int64)),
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
        _sums=state.sums.values(),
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
        self._settings, self._state, self._model = settings, state, model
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
            return settings.warm_step
        # A segment's draws have to fit a file, and their fixed-point sums 63 bits.
        most = _BYTES_PER_PART // max(1, settings.bytes_per_draw(self._model.coding.n_bits))
        most = max(1, min(most, 2**30 // settings.n_ladders))
        return min(self.step + most * settings.thin, self.steps.stop)

    def launch(self, runtime: Runtime, layout: str) -> None:
        self._layout = layout
        self._ensemble = Ensemble(runtime, layout, self._settings, self._target, self._state.chains)

    def advance(self, steps: range) -> None:
        state, began = self._state, time.perf_counter()
        self._ensemble.sample(steps)
        report, timing = self._ensemble.report()
        recording, is_warm = report.recording, steps.start >= self._settings.warm_step
        assert recording is not None
        self._state = replace(
            state,
            chains=report.state,
            diagnostics=state.diagnostics + report.diagnostics if is_warm else state.diagnostics,
            timing=state.timing + timing.within(time.perf_counter() - began),
            sums=state.sums.plus(recording.sums),
            lowest=recording.lowest and recording.lowest.after(state.lowest),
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
