"""How the path of a training run follows its model, on temperatures or on the trajectory."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from ...adaptation import clusters, moment_path, newton, on_trajectory
from ...adaptation.calibration import calibrated
from ...adaptation.in_training import Ladder, follow_model, next_tuning
from ...adaptation.on_trajectory import Trail
from ...adaptation.population import PopulationAnnealer
from ...kernels import philox
from ...kernels.jit import Array
from ...kernels.threads import Threads
from ...learning.coordinates import Coordinates
from ...learning.monitor import Probe
from ...learning.optimiser import OptimiserState
from ...models.rbm import RBM
from ...models.trajectory import Rung, rung_target
from ...settings.presets import MAX_SHORT_BITS
from ...settings.training import TrainSettings
from ...tempering.gaps import Gaps
from ...tempering.paths.linear import linear_path
from ...tempering.paths.path import Path
from ...tempering.paths.trajectory import ReservoirPath
from .training_state import TrainingState


class Follower(Protocol):
    """Holds nothing that changes: all that it learns goes into the state."""

    def start(self, state: TrainingState, threads: Threads) -> TrainingState:
        """The state before the first step, with a path to the starting model."""

    def path(self, state: TrainingState, target: Rung) -> Path:
        """The path that the roles are to follow."""

    def next_check(self, step: int) -> int | None:
        """The next step before which `follow` is due, if any."""

    def follow(self, state: TrainingState, threads: Threads) -> tuple[TrainingState, bool]:
        """Adapt the path to the model. Returns the state, and whether the roles are out of date."""

    def complete(
        self, state: TrainingState, model: RBM, threads: Threads, *, is_last: bool
    ) -> tuple[TrainingState, RBM, float | None]:
        """At an epoch's end: the state, its `model` with the way to it, and its log Z if known."""

    def finished_model(self, state: TrainingState, threads: Threads) -> RBM:
        """The run's result, once its last epoch is closed."""


def follower_for(settings: TrainSettings, coordinates: Coordinates, probe: Probe) -> Follower:
    """The one for `settings.tempering`. `probe` is a sample of the training data."""
    kind = TrajectoryFollower if settings.is_on_trajectory else TemperatureFollower
    return kind(settings, coordinates, probe)


@dataclass(frozen=True)
class TemperatureFollower:
    """Implements `Follower`, by tuning the reference and the betas if the settings say so."""

    settings: TrainSettings
    coordinates: Coordinates
    probe: Probe

    def start(self, state: TrainingState, threads: Threads) -> TrainingState:
        return self.follow(state, threads)[0] if self.settings.is_tuned else state

    def path(self, state: TrainingState, target: Rung) -> Path:
        return linear_path(target, state.chains.betas)

    def next_check(self, step: int) -> int | None:
        return next_tuning(step) if self.settings.is_tuned else None

    def follow(self, state: TrainingState, threads: Threads) -> tuple[TrainingState, bool]:
        coding, base_rates = state.model.coding, state.model.base_rates
        assert base_rates is not None
        chains, reference, gaps = follow_model(
            Ladder(state.chains, state.reference, state.gaps),
            self.settings.on_ladder(state.chains.betas),
            self.coordinates,
            state.optimiser.parameters,
            coding.rates(base_rates),
            self.probe,
            threads,
        )
        return replace(state, chains=chains, reference=reference, gaps=gaps), True

    def complete(
        self, state: TrainingState, model: RBM, threads: Threads, *, is_last: bool
    ) -> tuple[TrainingState, RBM, float | None]:
        if self.settings.is_tuned and self.settings.reference == "fitted" and model._is_tuned:
            model = replace(model, reference_rates=state.reference.visible_means())
        if model.trajectory:  # that of a finished run, which is now being extended
            model = replace(model, trajectory=())
        return state, model, None

    def finished_model(self, state: TrainingState, threads: Threads) -> RBM:
        """A preset's model of a domain gets a trajectory, since heat does not mix its modes."""
        is_short = state.model.coding.n_bits <= MAX_SHORT_BITS
        if self.settings.preset is None or not is_short or not state.model._is_tuned:
            return state.model
        rows = self.probe.some_rows(moment_path.N_CHAINS_FROM_DATA, 0)
        seed = philox.derived_seed(self.settings.seed, philox.BUILDING)
        return moment_path.with_trajectory_from_rows(state.model, rows, seed, threads)


@dataclass(frozen=True)
class TrajectoryFollower:
    """Implements `Follower`, by freezing the model as a rung whenever it has moved far enough."""

    settings: TrainSettings
    coordinates: Coordinates
    probe: Probe

    def start(self, state: TrainingState, threads: Threads) -> TrainingState:
        annealer = self._annealer(state, 0, threads)
        trail = on_trajectory.first_trail(state.model, self.settings.n_ladders, annealer)
        model = replace(state.model, trajectory=trail.rungs.models[:-1])
        return _at_last_rung(replace(state, model=model), trail)

    def path(self, state: TrainingState, target: Rung) -> Path:
        reservoir = _trail_of(state).rungs.reservoir
        return ReservoirPath(
            target=target,
            betas=np.array(state.chains.betas),
            earlier=(rung_target(reservoir.model, state.reference),),
            reservoir=reservoir.draws(len(reservoir.states)),
        )

    def next_check(self, step: int) -> int:
        return (step // on_trajectory.CHECK_EVERY + 1) * on_trajectory.CHECK_EVERY

    def follow(self, state: TrainingState, threads: Threads) -> tuple[TrainingState, bool]:
        trail, step, before = _trail_of(state), state.chains.step, state.optimiser
        acceptance = 1 - float(state.gaps.rejections[0])
        change = on_trajectory.rate_change(acceptance, step - trail.frozen_at)
        optimiser = replace(before, rate_factor=min(1.0, before.rate_factor * change))
        state = replace(state, optimiser=optimiser, gaps=Gaps.empty(len(state.chains.betas)))
        if acceptance >= on_trajectory.FREEZE_BELOW and not on_trajectory.is_restart_due(
            trail, step
        ):
            return state, optimiser.rate_factor != before.rate_factor
        if acceptance < on_trajectory.GO_BACK_BELOW:
            parameters = self.coordinates.parameters_of(trail.rungs.reservoir.model)
            state = replace(
                state, optimiser=replace(optimiser, parameters=parameters, velocity=None)
            )
            return _at_last_rung(state, replace(trail, frozen_at=step)), True
        model = self.coordinates.model_of(optimiser.parameters)
        annealer = self._annealer(state, 0, threads)
        trail = on_trajectory.frozen(trail, model, step, self._rows(step), annealer)
        factor = optimiser.rate_factor * on_trajectory.rate_change_at_rung(trail)
        optimiser = replace(optimiser, rate_factor=factor)
        optimiser = self._after_newton_step(optimiser, trail, len(state.metrics), threads)
        return replace(state, trail=trail, optimiser=optimiser), True

    def complete(
        self, state: TrainingState, model: RBM, threads: Threads, *, is_last: bool
    ) -> tuple[TrainingState, RBM, float | None]:
        trail, annealer = _trail_of(state), self._annealer(state, 1, threads)
        if is_last:
            step = state.chains.step
            trail = on_trajectory.restarted(trail, step, self._rows(step), annealer)
        earlier = trail.rungs.models
        log_z = annealer.log_partition_near(trail.rungs.reservoir, model)
        if log_z is None:
            rungs = trail.rungs.towards(model, annealer)
            earlier, log_z = rungs.models[:-1], rungs.reservoir.log_z
        return replace(state, trail=trail), replace(model, trajectory=earlier), log_z

    def finished_model(self, state: TrainingState, threads: Threads) -> RBM:
        model, step, directions = state.model, state.chains.step, state.optimiser.directions
        if directions is None or model.coding.is_continuous:
            return model
        count = on_trajectory.populations_to_calibrate(step, len(model.trajectory))
        annealer, rows = self._annealer(state, 2, threads), self.probe.some_rows(newton.N_ROWS, 0)
        return calibrated(model, directions[0].vectors, rows, count, annealer, threads)

    def _after_newton_step(
        self, optimiser: OptimiserState, trail: Trail, epoch: int, threads: Threads
    ) -> OptimiserState:
        """It shrinks with the learning rate. It knows no penalty, and only discrete units."""
        settings, rows = self.settings, self.probe.some_rows(newton.N_ROWS, 0)
        is_penalised = settings.weight_decay or settings.l1 or settings.l1_squared
        if optimiser.directions is None or is_penalised or self.coordinates.is_dense:
            return optimiser
        changes = newton.newton_step(trail.rungs.reservoir, optimiser.directions, rows, threads)
        if changes is None:
            return optimiser
        share = optimiser.rate_factor * settings.rate_in(epoch) / settings.learning_rate
        weights, visible, hidden = (
            (x + share * change).astype(np.float32)
            for x, change in zip(optimiser.parameters, changes, strict=True)
        )
        return replace(optimiser, parameters=(weights, visible, hidden))

    def _annealer(self, state: TrainingState, use: int, threads: Threads) -> PopulationAnnealer:
        branch = philox.POPULATIONS + 3 * state.chains.step + use
        seed = philox.derived_seed(self.settings.seed, branch)
        return PopulationAnnealer(state.reference, seed, threads, self._clusters)

    @cached_property
    def _clusters(self) -> clusters.Clusters:
        coding, rows = self.coordinates.coding, self.probe.some_rows(clusters.N_ROWS, 0)
        if coding.is_continuous:
            return clusters.Clusters.of_values(coding.unpack(rows))
        return clusters.Clusters.of(rows)

    def _rows(self, step: int) -> Array:
        return self.probe.some_rows(on_trajectory.ROWS_FROM_DATA, step // on_trajectory.CHECK_EVERY)


def _trail_of(state: TrainingState) -> Trail:
    assert state.trail is not None
    return state.trail


def _at_last_rung(state: TrainingState, trail: Trail) -> TrainingState:
    """The state with every chain at a draw from the reservoir."""
    chains, draws = state.chains, trail.rungs.reservoir.draws(state.chains.from_hot.size)
    chains = replace(chains, packed=draws.reshape(chains.packed.shape))
    return replace(state, chains=chains, trail=trail)
