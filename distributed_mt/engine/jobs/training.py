"""Training as a job."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...adaptation.references import reference_for
from ...data import Data
from ...errors import DivergenceError
from ...kernels import philox
from ...kernels.threads import Threads
from ...learning.batches import TrainingRows, binarise, epoch_of, rows_per_epoch
from ...learning.coordinates import Coordinates
from ...learning.dense_learner import DenseLearner
from ...learning.learner import LearnerReport
from ...learning.monitor import Probe, against_divergence, has_collapsed
from ...learning.optimiser import OptimiserState
from ...learning.rbm_learner import RBMLearner
from ...learning.start import first_directions
from ...models.normalisable import RunawayError
from ...models.rbm import RBM
from ...results.run import Epoch, Run, metrics_table
from ...results.timing import Startup, Stopwatch, Timing
from ...runtime.base import Demand, Runtime
from ...settings.training import TrainSettings
from ...storage.run_store import Output, RunStore, Status, status_after
from ...tempering.diagnostics import Diagnostics
from ...tempering.gaps import Gaps
from ...tempering.state import ChainState
from ..ensemble import LearnerRecipe, ensemble_on
from ..plan import demand_of, work_of
from ..progress import long_wait
from .epochs import Scorer, close_epoch
from .followers import follower_for
from .training_state import TrainingState
from .training_writer import TrainingWriter

Callback = Callable[[Epoch], object]


def first_training_state(
    settings: TrainSettings, model: RBM, data: Data, threads: Threads,
    coordinates: Coordinates | None = None,
) -> TrainingState:  # fmt: skip
    """The state before the first step. Chains start from rows of the data."""
    reference = reference_for(settings.reference, model, data, settings.seed, threads)
    coordinates, seed = coordinates or Coordinates.of(data, settings), settings.seed
    parameters = coordinates.parameters_of(model)
    target = coordinates.target_of(parameters, reference, threads)
    rows = np.resize(epoch_of(data, seed, philox.START, 0), settings.n_chains)
    streams = philox.streams(range(settings.n_ladders), range(settings.n_temperatures))
    states = target.pack(binarise(data, rows, seed, philox.START, 1), seed, streams)
    probe = Probe(data, seed, rows_per_epoch(data))
    state = TrainingState(
        chains=ChainState.fresh(states, settings.betas, model),
        reference=reference,
        diagnostics=Diagnostics.empty(settings.n_temperatures),
        gaps=Gaps.empty(settings.n_temperatures),
        timing=Timing(),
        optimiser=OptimiserState(parameters, directions=first_directions(settings, data, threads)),
        model=model,
        metrics=(),
        this_epoch=Diagnostics.empty(settings.n_temperatures),
        first_fit=probe.measure(target, threads)[0],
    )
    return follower_for(settings, coordinates, probe).start(state, threads)


class Training:
    """Implements `Job`."""

    label = "Training"

    def __init__(
        self,
        settings: TrainSettings,
        state: TrainingState,
        data: Data,
        validation: Data | None,
        callback: Callback | None,
        output: Output | None,
        *,
        startup: Startup | None = None,
        coordinates: Coordinates | None = None,
    ) -> None:
        self.status: Status = "running"
        self._startup = startup or Startup()
        self.n_chains = settings.n_chains
        self.checkpoint_every = output.checkpoint_every if output else math.inf
        self._store = RunStore(output, TrainingWriter(settings, data, validation))
        self._settings = settings.on_ladder(state.chains.betas)
        self._state, self._callback = state, callback
        self._data, self._validation = data, validation
        n_rows = rows_per_epoch(data)
        self._probes: tuple[Probe, ...] = (Probe(data, settings.seed, n_rows),)
        if validation is not None:  # `keep_best` may judge by it, and is worth the time
            n_trained = None if settings.keep_best else n_rows
            self._probes += (Probe(validation, settings.seed, n_trained),)
        self._coordinates = coordinates or Coordinates.of(data, settings)
        self._rows = TrainingRows(data)
        self._follower = follower_for(settings, self._coordinates, self._probes[0])
        self._scorer = Scorer(settings, data, validation)
        assert state.model.base_rates is not None
        self._rates = data.coding.rates(state.model.base_rates)
        self._per_epoch = settings.steps_per_epoch(n_rows)
        self.steps = range(settings.epochs * self._per_epoch)
        self._stopped, self._tuning = False, Stopwatch()
        self._latest_model = state.model

    @property
    def step(self) -> int:
        return self._state.chains.step

    def next_stop(self) -> int:
        end_of_epoch = (self.step // self._per_epoch + 1) * self._per_epoch
        check = self._follower.next_check(self.step) or end_of_epoch
        return self.step if self._stopped else min(end_of_epoch, check, self.steps.stop)

    def demand(self, layout: str) -> Demand:
        return demand_of(self._settings, layout, work_of(self._state.model._shape))

    def launch(self, runtime: Runtime, layout: str) -> None:
        state, threads = self._state, runtime.helper_threads
        target = self._coordinates.target_of(state.optimiser.parameters, state.reference, threads)
        path = self._follower.path(state, target)
        self._runtime = runtime
        rows, probes = (runtime.share(x, lasting=True) for x in (self._rows, self._probes))
        arguments = runtime.share(state.optimiser), state.reference, rows, self._rates, probes
        learner = LearnerRecipe(RBMLearner, arguments)
        if self._coordinates.is_dense:
            learner = LearnerRecipe(DenseLearner, (self._coordinates, *arguments))
        self._ensemble = ensemble_on(
            runtime, layout, self._settings, path, state.chains, learner=learner
        )

    def advance(self, steps: range) -> bool:
        try:
            return self._advance(steps)
        except RunawayError:
            raise self._divergence("the density grew without bound") from None

    def _advance(self, steps: range) -> bool:
        began, end_of_epoch = time.perf_counter(), steps.stop % self._per_epoch == 0
        outcome = self._ensemble.run(steps, end_of_epoch)
        ladders, server = outcome.ladders, outcome.learner
        assert ladders is not None
        assert server is not None
        if server.overflowed:
            raise self._divergence("the weights grew without bound")
        state = replace(
            self._state,
            chains=ladders.state,
            optimiser=server.optimiser,
            this_epoch=self._state.this_epoch + ladders.diagnostics,
            gaps=Gaps.total([self._state.gaps, ladders.gaps]),
        )
        is_outdated = False
        if steps.stop == self._follower.next_check(steps.start):
            with self._tuning:
                state, is_outdated = self._follower.follow(state, self._runtime.helper_threads)
        worked = outcome.timing + Timing(exchange=self._tuning.collect())
        worked = worked.within(time.perf_counter() - began) + self._startup.until(began)
        state = replace(state, timing=state.timing + worked)
        self._state = self._with_epoch_closed(state, server) if end_of_epoch else state
        self._settings = self._settings.on_ladder(state.chains.betas)
        if end_of_epoch and self._callback is not None:
            metrics = self._state.metrics[-1]
            try:
                self._callback(Epoch(metrics.epoch, self._latest_model, metrics))
            except StopIteration:
                self._stopped = self.step < self.steps.stop
        return is_outdated

    def progress_note(self) -> str:
        if not self._state.metrics:
            return ""
        last = self._state.metrics[-1]
        if last.likelihood is not None:
            held_out = last.validation_likelihood
            note = f"epoch {last.epoch}, likelihood {last.likelihood:.1f}"
            return note if held_out is None else f"{note}, held out {held_out:.1f}"
        return f"epoch {last.epoch}, pseudo-likelihood {last.pseudo_likelihood:.1f}"

    def save_progress(self) -> None:
        self._store.save_progress(self._state)

    def finish(self) -> None:
        self.status = "stopped" if self._stopped else "finished"
        self._store.save_final(self._state, self.status)

    def abort(self, error: BaseException) -> None:
        self.status = status_after(error)
        self._store.save_after_error(self._state, self.status, error)

    def result(self) -> Run:
        """The run as of its last good epoch."""
        state = self._state
        return Run(
            model=state.model,
            kept_epoch=state.kept_epoch,
            settings=self._settings,
            metrics=metrics_table(state.metrics),
            diagnostics=state.diagnostics,
            timing=state.timing,
            status=self.status,
            out=self._store.name,
        )

    def _with_epoch_closed(self, state: TrainingState, server: LearnerReport) -> TrainingState:
        fit = server.fits[0]
        if has_collapsed(fit, state.first_fit, self._data.coding):
            raise self._divergence(
                f"the pseudo-likelihood fell from {state.first_fit.pseudo_likelihood:.4g} at the "
                f"start to {fit.pseudo_likelihood:.4g}, far below that of coin flips"
            )
        began, threads = time.perf_counter(), self._runtime.helper_threads
        model = self._coordinates.with_parameters(state.model, state.optimiser.result)
        is_last = state.chains.step == self.steps.stop
        state, model, log_z = self._follower.complete(
            state, replace(model, hidden_base_rates=server.hidden_rates), threads, is_last=is_last
        )
        likelihoods = self._scorer.likelihoods(model, log_z, threads)
        state = replace(state, timing=state.timing + Timing(update=time.perf_counter() - began))
        state = close_epoch(state, self._settings, model, server.fits, likelihoods)
        if is_last:
            with self._tuning, long_wait("Finishing the model"):
                result = self._follower.finished_model(state, threads)
            model = result if state.model is model else model
            timing = state.timing + Timing(update=self._tuning.collect())
            state = replace(state, model=result, timing=timing)
        self._latest_model = model
        return state

    def _divergence(self, sign: str) -> DivergenceError:
        advice, good = against_divergence(self._settings), len(self._state.metrics)
        kept = f"The model of epoch {self._state.kept_epoch}" if good else "The starting model"
        place = f"{self._store.name}/model.npz" if self._store.name else "this error's run.model"
        return DivergenceError(
            f"training diverged in epoch {good + 1}: {sign}; {advice}. {kept} is kept in {place}",
            replace(self.result(), status="diverged"),
        )
