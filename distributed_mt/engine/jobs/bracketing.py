"""Brackets log Z, in rounds of ever slower annealing."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...adaptation.phases import MIN_WEIGHT, survey
from ...adaptation.population import Population, PopulationAnnealer
from ...data import Data
from ...evaluation.bracket import Bracket
from ...evaluation.estimate import Estimate
from ...evaluation.routes import Route, TemperatureRoute
from ...evaluation.schedule import Schedule
from ...kernels import philox
from ...kernels.jit import Array
from ...learning.batches import binarise, epoch_of
from ...models.model import Model
from ...models.rbm import RBM
from ...models.trajectory import uniform_reference
from ...runtime.placement import Placement
from ...settings.ladder import default_temperatures
from ...settings.sampling import SampleSettings
from ...tempering.state import ChainState
from ..driver import drive
from .annealing import Annealing
from .sampling import Sampling, first_sampling_state

_FIRST_STEPS = 1000
_MIN_GROWTH, _MAX_GROWTH = 2.0, 16.0
_TARGET_WIDTH = 0.85  # of the tolerance, so that one more round is seldom needed
_MAX_RELIABLE_WIDTH = 1.0
_TEMPERED_CHAINS = 240
_POPULATION = 1024
_MAX_PROBES = 8
_TEMPERED_SWEEPS = 0.3  # for each forward one
_SETTLING = 0.05  # steps at β = 1 before a reverse run, for each of its own
_MIN_SETTLING_STEPS = 10
_SWEEPS_PER_STEP = 2 + _TEMPERED_SWEEPS + _SETTLING  # and per chain


@dataclass(frozen=True, kw_only=True)
class Effort:
    """The budget of an estimate. With `n_steps` there is one round of that length."""

    n_chains: int
    n_steps: int | None
    tolerance: float
    max_sweeps: int

    @property
    def n_sweeps(self) -> float:
        """The most that it allows."""
        return self.n_steps * self.n_chains * _SWEEPS_PER_STEP if self.n_steps else self.max_sweeps

    @property
    def first_steps(self) -> int:
        """The length of the first round."""
        affordable = int(self.max_sweeps / (self.n_chains * _SWEEPS_PER_STEP))
        return self.n_steps or max(1, min(_FIRST_STEPS, affordable))


class Bracketing:
    """A round anneals forwards, tempers the chains that arrive, and anneals those backwards.

    Attributes:
        misses_a_phase: Whether `estimate` showed that annealing misses most of Z.
    """

    def __init__(
        self,
        model: Model,
        route: Route,
        data: Data | None,
        effort: Effort,
        seed: int,
        placement: Placement,
        progress: bool,
    ) -> None:
        self._model, self._data, self._effort = model, data, effort
        self._placement, self._progress = placement, progress
        self._route, self._target, self._schedule = route, route.target, route.first_schedule()
        self._at_zero = route.log_partition_at_zero
        self._streams = philox.streams(range(effort.n_chains))
        self._seed, self._n_seeds = seed, 0
        length = effort.n_steps or min(_FIRST_STEPS, effort.max_sweeps // effort.n_chains)
        self._survey = survey(
            model, route.target.reference, effort.n_chains, length, seed, placement.local_threads()
        )
        self.misses_a_phase = False

    def estimate(self) -> Estimate:
        """The last round's result."""
        effort = self._effort
        steps_left = int(effort.max_sweeps / (effort.n_chains * _SWEEPS_PER_STEP))
        n_steps, bracket = effort.first_steps, self.first_round
        while True:
            steps_left -= n_steps
            is_done = bracket.width <= effort.tolerance and bracket.has_enough_runs
            # Forward runs that agree on too low a value would agree on it again.
            is_done |= bracket.misses_a_phase and bracket.has_enough_runs
            if is_done or effort.n_steps or steps_left < 1.25 * n_steps:
                break
            # Once a bracket is narrow, it narrows as 1 / √steps.
            growth = (bracket.width / (_TARGET_WIDTH * effort.tolerance)) ** 2
            n_steps = int(n_steps * min(_MAX_GROWTH, max(_MIN_GROWTH, growth)))
            if steps_left < 2.5 * n_steps:  # no room for a longer round after this one
                n_steps = steps_left if growth > _MAX_GROWTH else min(n_steps, steps_left)
            bracket = self._round(n_steps)
        starts = f"tempered samples{'' if self._data is None else ', the data'} and quenched noise"
        along = "" if isinstance(self._route, TemperatureRoute) else " along the trajectory"
        note = (
            f"by AIS{along} over {n_steps} steps, forwards and back from {starts}; "
            f"{bracket.effective_runs:.0f} of {effort.n_chains} forward runs carry the weight"
        )
        if bracket.misses_a_phase:
            self.misses_a_phase = True
            note = f"by importance sampling in phases that AIS over {n_steps} steps missed"
        is_narrow = bracket.width <= max(effort.tolerance, _MAX_RELIABLE_WIDTH)
        reliable = is_narrow and bracket.has_enough_runs and not bracket.misses_a_phase
        return Estimate(bracket.value, bracket.lower, bracket.upper, reliable, "ais", note)

    @property
    def model(self) -> Model:
        """The model, with the trajectory that annealing follows if there is one."""
        return self._model

    @cached_property
    def first_round(self) -> Bracket:
        """A trial of the route, which `estimate` goes on from."""
        return self._round(self._effort.first_steps)

    def _round(self, n_steps: int) -> Bracket:
        betas, seed = self._schedule.betas(n_steps), self._next_seed()
        start = self._route.draw(seed, self._streams)
        forward = Annealing(self._route, start, betas, seed, Schedule.ends(n_steps))
        drive(forward, self._placement, progress=self._progress)
        self._schedule = self._schedule.refitted(forward.works_between_marks())

        starts, seed = self._reverse_starts(forward, n_steps), self._next_seed()
        probes, bounds = self._heavy_probes(forward)
        settling = np.ones(_MIN_SETTLING_STEPS + int(_SETTLING * n_steps))
        reverse = Annealing(
            self._route,
            np.concatenate([*starts, *probes]),
            np.concatenate([settling, betas[::-1]]),
            seed,
        )
        drive(reverse, self._placement, progress=self._progress)
        ends = np.cumsum([len(group) for group in starts], dtype=int)
        *groups, from_probes = np.split(self._at_zero - reverse.particles.works, ends)
        bracket = Bracket.of(self._at_zero + forward.particles.works, groups)
        if self._survey is None:
            return bracket.raised_by(self._gain_from_narrow_modes(forward, bracket.value))
        unseen = np.minimum(bounds, from_probes - math.log(self._effort.n_chains))
        return bracket.allowing_for(self._survey.phases, unseen)

    def _gain_from_narrow_modes(self, forward: Annealing, log_z: float) -> float:
        """What reseeding the forward runs from the data adds to their `log_z`."""
        model, runs = self._model, forward.particles
        if self._data is None or not (isinstance(model, RBM) and model._is_tuned):
            return 0.0
        if self._target.reference.is_clamped:
            return 0.0
        uniform = uniform_reference(model)
        seed = philox.derived_seed(self._seed, philox.POPULATIONS + self._n_seeds)
        annealer = PopulationAnnealer(uniform, seed, self._placement.local_threads())
        weights = np.exp(self._at_zero + runs.works - log_z).clip(min=np.finfo(float).tiny)
        arrived = Population(model, runs.states, weights, log_z)
        return annealer.reseeded_from(arrived, self._data).log_z - log_z

    def _heavy_probes(self, forward: Annealing) -> tuple[list[Array], Array]:
        """The lowest probes whose modes may add to what `forward` found, and bounds on how much.

        The bounds allow for as many modes of that weight as there are probes.
        """
        if (found := self._survey) is None:
            return [], np.empty(0)
        bounds = found.log_weights + math.log(len(found.states))
        is_heavy = bounds > self._at_zero + forward.particles.works.mean() + math.log(MIN_WEIGHT)
        return [found.states[is_heavy][:_MAX_PROBES]], bounds[is_heavy][:_MAX_PROBES]

    def _reverse_starts(self, forward: Annealing, n_steps: int) -> list[Array]:
        """Tempered samples, which should be draws of the model; and others, in case they are not.

        Rows of the data, and noise that is quenched at β = 1, land in modes that cooling may miss.
        """
        n_chains, seed, model = self._effort.n_chains, self._next_seed(), self._model
        share = n_chains // 4 if n_chains >= 8 else 0
        n_rows = 0 if self._data is None else share
        visible = [self._tempered(forward, n_chains - share - n_rows, n_steps)]
        if self._data is not None and n_rows:
            rows = np.resize(epoch_of(self._data, seed, philox.START, 0), n_rows)
            visible.append(binarise(self._data, rows, seed, philox.START, 1))
        starts = [
            self._target.pack(rows, self._next_seed(), self._streams[: len(rows)])
            for rows in visible
        ]
        if share:
            starts.append(uniform_reference(model).draw(seed, self._streams[:share]))
        return starts

    def _tempered(self, forward: Annealing, count: int, n_steps: int) -> Array:
        """Packed draws of the model. On temperatures, tuned ladders go on from the forward runs."""
        if not isinstance(route := self._route, TemperatureRoute):
            return self._target.visible(self._population.draws(count))
        seed, n_temperatures = self._next_seed(), default_temperatures(_TEMPERED_CHAINS)
        length = int(_TEMPERED_SWEEPS * n_steps * self._effort.n_chains / _TEMPERED_CHAINS)
        n_draws = max(1, min(count, length // 2))
        settings = SampleSettings(
            method="mt", tempering="temperature",
            n_chains=_TEMPERED_CHAINS, reference="fitted", n_sweeps=1, pairing=None,
            betas=tuple(np.linspace(1, 0, n_temperatures).tolist()), n_exchanges=n_temperatures,
            seed=seed, tuning="ladder", exchanges_follow=True, n_weighings=1, path=(),
            first_step=0, n_clamps=0, most_groups=1,
            n_draws=n_draws, warmup=length // 2, thin=max(1, length // 2 // n_draws), keep="cold",
        )  # fmt: skip
        sums = np.cumsum(np.exp(forward.particles.works - forward.particles.works.max()))
        noise = philox.long_uniforms(seed, philox.RESAMPLE, 0, _TEMPERED_CHAINS)
        states = forward.particles.states[sums.searchsorted(noise * sums[-1])]
        chains = ChainState.fresh(states, settings.betas, self._model)
        job = Sampling(
            settings,
            first_sampling_state(chains, self._target.reference, route.modes),
            self._model,
            None,
        )
        # So few chains would only wait for a cluster's messages.
        here = self._placement if self._placement.cluster is None else Placement()
        drive(job, here, progress=self._progress)
        return job.result()._some_packed(count)

    @cached_property
    def _population(self) -> Population:
        """Draws that were annealed along the trajectory as a population, once for all rounds."""
        model = self._model
        assert isinstance(model, RBM)
        threads = self._placement.local_threads()
        annealer = PopulationAnnealer(self._target.reference, self._next_seed(), threads)
        *_, population = annealer.along((*model.trajectory, model), _POPULATION)
        return population

    def _next_seed(self) -> int:
        self._n_seeds += 1
        return philox.derived_seed(self._seed, philox.ANNEALINGS + self._n_seeds)
