"""Sampling as a job."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ...adaptation.in_warmup import after_round, round_ends
from ...adaptation.phases import Phases
from ...models.dense_visible import SUMS_SPREAD, centres_and_spreads
from ...models.model import Model
from ...models.modes import Modes
from ...models.rbm import RBM
from ...models.reference import Reference
from ...results.draws import Draws
from ...results.estimates import RealSums, Sums
from ...results.precision import batch_length
from ...results.recording import DrawBlock, Recording
from ...results.tallies import Totals
from ...results.timing import Startup, Timing
from ...runtime.base import Demand, Runtime
from ...settings.sampling import SampleSettings
from ...storage.draw_store import DrawStore
from ...storage.draws_file import DrawArrays
from ...storage.run_store import Output, RunStore, Status, status_after
from ...tempering.diagnostics import Diagnostics
from ...tempering.gaps import Gaps
from ...tempering.state import ChainState
from ..ensemble import ensemble_on
from ..plan import demand_of, work_of
from .paths import log_partition_at_hot_end, path_for
from .sampling_state import SamplingState
from .sampling_writer import SamplingWriter

_BYTES_PER_PART = 1 << 23
_DRAWS_OVER_STATE = 2  # in bytes: fewer in a segment, and the driver would mostly fetch states


def first_sampling_state(
    chains: ChainState, reference: Reference, modes: Modes | None, phases: Phases | None = None
) -> SamplingState:
    """The state before the first step."""
    return SamplingState(
        chains=chains,
        reference=reference,
        modes=modes,
        phases=phases,
        diagnostics=Diagnostics.empty(chains.from_hot.shape[1]),
        gaps=Gaps.empty(len(chains.betas)),
        timing=Timing(),
        sums=Totals.of(np.zeros((0, 0), np.int64)),
    )


def draws_of(
    model: Model,
    settings: SampleSettings,
    state: SamplingState,
    draws: DrawStore,
    status: str,
    out: str | None,
    layout: str | None = None,
) -> Draws:
    """The result of a run that has reached `state`."""
    settings, n_draws = (
        settings.on_ladder(state.chains.betas),
        settings.draws_before(state.chains.step),
    )
    sums = Sums(settings, model.coding, n_draws, state.sums, state.marks, state.phases)
    if isinstance(model, RBM) and model.coding.is_continuous:
        centres, spreads = centres_and_spreads(model._in_bits())
        sums = RealSums(**vars(sums), centres=centres, scales=SUMS_SPREAD * spreads)
    return Draws(
        model=model,
        settings=settings,
        diagnostics=state.diagnostics,
        final_state=state.chains,
        timing=state.timing,
        status=status,
        out=out,
        _layout=layout,
        _sums=sums,
        _log_partition_at_zero=log_partition_at_hot_end(settings, model, state.reference),
        _lowest=state.lowest,
        _blocks=[partial(_load_block, load) for load in draws.loaders(n_draws)],
    )


def _load_block(load: Callable[[], DrawArrays]) -> DrawBlock:
    return DrawBlock(*load())


class Sampling:
    """Implements `Job`. A resumed run is given the `draws` that it has made so far."""

    label = "Sampling"

    def __init__(
        self,
        settings: SampleSettings,
        state: SamplingState,
        model: Model,
        output: Output | None,
        draws: DrawStore | None = None,
        *,
        startup: Startup | None = None,
    ) -> None:
        self.status: Status = "running"
        self._startup = startup or Startup()
        self.n_chains = settings.n_chains
        self.checkpoint_every = output.checkpoint_every if output else math.inf
        self._draws = draws or DrawStore(None if output is None else output.folder, model.coding)
        writer = SamplingWriter(settings, model, self._draws, _BYTES_PER_PART // 2)
        self._store = RunStore(output, writer)
        self._settings = settings.on_ladder(state.chains.betas)
        self._state, self._model = state, model
        self._path = path_for(settings, model, state)
        self.steps = range(
            settings.first_step, settings.warm_step + settings.n_draws * settings.thin
        )
        self._layout: str | None = None

    @property
    def step(self) -> int:
        return self._state.chains.step

    def next_stop(self) -> int:
        settings = self._settings
        if self.step < settings.warm_step:
            return min(end for end in round_ends(settings) if end > self.step)
        # A segment's draws have to fit a file, and their fixed-point sums 63 bits.
        max_bytes = max(_BYTES_PER_PART, _DRAWS_OVER_STATE * self._state.chains.packed.nbytes)
        max_draws = max_bytes // max(1, settings.bytes_per_draw(self._model.coding.n_words))
        max_draws = max(1, min(max_draws, 2**30 // settings.n_ladders))
        drawn = settings.draws_before(self.step)
        end_of_batch = (drawn // batch_length(drawn) + 1) * batch_length(drawn)
        stop = settings.warm_step + min(drawn + max_draws, end_of_batch) * settings.thin
        return min(stop, self.steps.stop)

    def demand(self, layout: str) -> Demand:
        return demand_of(self._settings, layout, work_of(self._model._shape))

    def launch(self, runtime: Runtime, layout: str) -> None:
        state = self._state
        ceilings = () if state.phases is None else state.phases.ceilings
        self._ensemble = ensemble_on(
            runtime, layout, self._settings, self._path, state.chains, modes=state.modes,
            ceilings=ceilings,
        )  # fmt: skip
        self._layout = self._ensemble.layout

    def advance(self, steps: range) -> bool:
        state, settings, began = self._state, self._settings, time.perf_counter()
        outcome = self._ensemble.run(steps)
        report, timing = outcome.ladders, outcome.timing
        assert report is not None
        recording = report.recording
        assert recording is not None
        timing = timing.within(time.perf_counter() - began) + self._startup.until(began)
        state = replace(
            state,
            chains=report.state,
            timing=state.timing + timing,
            lowest=recording.lowest and recording.lowest.after(state.lowest),
        )
        if steps.start >= settings.warm_step:
            if (block := recording.block) is not None:
                arrays = DrawArrays(block.visible, block.energies, block.weights)
                self._draws.add(settings.draws_before(steps.start), arrays)
            self._state = self._with_statistics(state, report.diagnostics, recording)
            return False
        state = replace(state, gaps=Gaps.total([state.gaps, report.gaps]))
        self._state = self._after_round(state) if steps.stop in round_ends(settings) else state
        self._settings = settings.on_ladder(self._state.chains.betas)
        if self._state.chains.betas != state.chains.betas:
            self._path = path_for(self._settings, self._model, self._state)
        return self._state.chains is not state.chains

    def _after_round(self, state: SamplingState) -> SamplingState:
        """The state on its tuned ladder, with the counts of a round of the warm-up cleared."""
        chains = after_round(state.chains, self._path, state.gaps, self._settings)
        n_ladders, count = chains.from_hot.shape
        return replace(
            state,
            chains=chains,
            lowest=state.lowest and state.lowest.best(max(1, self._settings.n_clamps), n_ladders),
            gaps=Gaps.empty(count),
            diagnostics=Diagnostics.empty(count),
        )

    def _with_statistics(
        self, state: SamplingState, diagnostics: Diagnostics, recording: Recording
    ) -> SamplingState:
        settings, step = self._settings, state.chains.step
        sums = state.sums.plus(recording.sums_by_group(settings.n_groups))
        marks, drawn = state.marks, settings.draws_before(step)
        if drawn > settings.draws_before(step - 1):
            marks = (*marks, (drawn, sums.values()))
        return replace(
            state,
            diagnostics=state.diagnostics + diagnostics,
            sums=sums,
            marks=tuple(mark for mark in marks if not mark[0] % batch_length(drawn)),
        )

    def progress_note(self) -> str:
        if self.step <= self._settings.warm_step:
            return "warming up"
        return f"{self._state.diagnostics.returns} returns" if self._settings.n_exchanges else ""

    def save_progress(self) -> None:
        self._store.save_progress(self._state)

    def finish(self) -> None:
        self.status = "finished"
        self._store.save_final(self._state, self.status)

    def abort(self, error: BaseException) -> None:
        self.status = status_after(error)
        self._store.save_after_error(self._state, self.status, error)

    def result(self) -> Draws:
        """The draws so far."""
        return draws_of(
            self._model, self._settings, self._state, self._draws, self.status, self._store.name,
            self._layout,
        )  # fmt: skip
