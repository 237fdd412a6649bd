"""Population annealing (Hukushima and Iba): carries many draws from one RBM on to the next."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..data import Data
from ..kernels import philox
from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..learning.batches import binarise, epoch_of
from ..learning.start import parameters_of
from ..models.functions import log_sum_exp
from ..models.parameters import Panels
from ..models.rbm import RBM
from ..models.rbm_trainable import TrainableRBM
from ..models.reference import Reference
from ..models.target import Sweeps
from ..models.trajectory import Rung, between, rung_target
from .clusters import Clusters
from .reseeding import seeds_for

N_STAGES = 8
"""The models on the straight way from one rung to the next, with a sweep at each."""

MIN_EFFECTIVE_SHARE = 0.15  # of the population, if it were reweighted in a single stage
MIN_STRIDE = 1 / 256  # of the way between two models, so that a hopeless way still ends
_STAGES_PER_RESAMPLING = 4
_DRAWS_TO_JUDGE, _ROWS_TO_RESEED = 512, 1024
_SETTLING_SWEEPS, _AVERAGED_SWEEPS = 8, 8


@dataclass(frozen=True, eq=False)
class DataChains:
    """Chains from rows of the data: their whole packed `states`, and their means of p(h | v).

    Those means are None if the states have no hidden units, from which to reseed.
    """

    states: Array
    hidden_rates: Array | None


@dataclass(frozen=True, eq=False)
class Population:
    """Draws of a `model`, as whole packed `states` whose `weights` average 1, and its log Z."""

    model: RBM
    states: Array
    weights: Array
    log_z: float

    def draws(self, count: int) -> Array:
        """`count` states that need no weights."""
        return self.states[systematic_resampling(self.weights, count, 0.5)]

    def thinned(self, count: int) -> Population:
        """The population of just those."""
        return replace(self, states=self.draws(count), weights=np.ones(count))

    def merged(self, other: Population) -> Population:
        """Half of this population and half of another, of the same model and size."""
        states = np.concatenate([self.states[::2], other.states[1::2]])
        halves = self.weights[::2], other.weights[1::2]
        weights = np.concatenate([half / half.mean() for half in halves])
        return Population(self.model, states, weights, (self.log_z + other.log_z) / 2)


class PopulationAnnealer:
    """Each call uses new random numbers. `reference` is uniform, but for any one row of clamps.

    With the data's `clusters`, resampling keeps enough chains in each of them.
    """

    def __init__(
        self, reference: Reference, seed: int, threads: Threads, clusters: Clusters | None = None
    ) -> None:
        self.clusters = clusters
        self._reference, self._seed, self._threads = reference, seed, threads
        self._tick = 0
        self._targets: dict[RBM, Rung] = {}

    def start(self, first: RBM, count: int) -> Population:
        """Exact draws of a model with zero weights. Its log Z is that without clamps."""
        log_z = first._in_bits().log_partition_without_weights()
        states = np.zeros((count, self._target(first).n_words), np.uint64)
        self.sweep(first, states, 1)
        return Population(first, states, np.ones(count), log_z)

    def along(self, models: Sequence[RBM], count: int) -> Iterator[Population]:
        """The population at each of `models`, from noise."""
        yield (population := self.start(models[0], count))
        for model in models[1:]:
            *_, population = self.towards(population, model)
            yield population

    def towards(self, population: Population, goal: RBM) -> Iterator[Population]:
        """The population at `goal`, after those at any models that are needed on the way."""
        origin, done, stride = population.model, 0.0, 1.0
        while done < 1:
            some = population.draws(_DRAWS_TO_JUDGE)
            before = self.sweep(population.model, some, 0)
            while True:
                share = min(1.0, done + stride)
                model = goal if share == 1 else between(origin, goal, share)
                works = before - self.sweep(model, some, 0)
                if _effective_share(works) >= MIN_EFFECTIVE_SHARE or stride <= MIN_STRIDE:
                    break
                stride /= 2
            yield (population := self._annealed(population, model))
            done, stride = share, 1.5 * stride

    def _annealed(self, population: Population, goal: RBM) -> Population:
        # The first sweep undoes whatever learning has fitted to these very draws.
        states, log_z = population.states.copy(), population.log_z
        energies, logs = self.sweep(population.model, states, 1), np.log(population.weights)
        for stage in range(1, N_STAGES + 1):
            is_last = stage == N_STAGES
            model = goal if is_last else between(population.model, goal, stage / N_STAGES)
            target = self._target(model)
            before, after = target.anneal(states, *self._order(target, len(states), 1))
            logs, energies = logs + energies - before, after
            if stage % _STAGES_PER_RESAMPLING == 0:
                gain = _log_mean(logs)
                chosen, weights = self._resampled(states, np.exp(logs - gain), len(states))
                states, energies, logs = states[chosen], energies[chosen], np.log(weights)
                log_z += gain
        return Population(goal, states, weights, log_z)

    def from_data(self, model: RBM, rows: Array) -> DataChains:
        """Chains that start at packed `rows`, and have had time to leave whatever is no mode."""
        states = np.zeros((len(rows), self._target(model).n_words), np.uint64)
        states[:, : rows.shape[1]] = rows
        self.sweep(model, states, _SETTLING_SWEEPS)
        if model._is_dense:
            return DataChains(states, None)
        parameters, means = Panels.from_arrays(*parameters_of(model)), []
        for _ in range(_AVERAGED_SWEEPS):
            self.sweep(model, states, 1)
            means.append(parameters.hidden_means(states[:, : rows.shape[1]], self._threads))
        return DataChains(states, np.mean(means, axis=0)[:, : model.n_hidden])

    def reseeded(self, population: Population, chains: DataChains) -> Population:
        """The population with the right weight in any narrow modes that the `chains` are in."""
        target, old = self._target(population.model), population.states
        if chains.hidden_rates is None or not isinstance(target, TrainableRBM):
            return population
        split, seed = population.model.coding.n_words, philox.derived_seed(self._seed, self._tick)
        seeds = seeds_for(
            target, population.log_z, old[:, split:], chains.hidden_rates, seed, self._threads
        )
        if seeds is None:
            return population
        new = np.pad(seeds.hidden, ((0, 0), (split, 0)))
        target.sweep(new, *self._order(target, len(new), 1))
        logs = np.log(population.weights / len(old)) + seeds.log_kept
        states, logs = np.concatenate([old, new]), np.concatenate([logs, seeds.log_masses])
        gain = log_sum_exp(logs)
        chosen, weights = self._resampled(states, np.exp(logs - gain), len(old))
        return Population(population.model, states[chosen], weights, population.log_z + gain)

    def reseeded_from(self, population: Population, data: Data) -> Population:
        """`reseeded`, with chains from rows of `data`. No unit may be clamped."""
        chosen = epoch_of(data, self._seed, philox.START, 0)[:_ROWS_TO_RESEED]
        rows = binarise(data, chosen, self._seed, philox.START, 1)
        return self.reseeded(population, self.from_data(population.model, rows))

    def log_partition_near(self, population: Population, model: RBM) -> float | None:
        """That of `model` by importance sampling, or None if it is too far for that."""
        states = population.states.copy()
        works = self.sweep(population.model, states, 1) - self.sweep(model, states, 0)
        if _effective_share(works) < MIN_EFFECTIVE_SHARE:
            return None
        return population.log_z + _log_mean(works + np.log(population.weights))

    def acceptance(self, first: Population, second: Population) -> float:
        """The chance that a swap between two `thinned` populations is accepted."""
        there, back = (
            self.sweep(first.model, x.states, 0) - self.sweep(second.model, x.states, 0)
            for x in (first, second)
        )
        return float(np.exp(np.minimum(0, np.subtract.outer(there, back))).mean())

    def sweep(self, model: RBM, states: Array, n_sweeps: int) -> Array:
        """Sweep `states` in place, and return their free energies."""
        target = self._target(model)
        return target.sweep_marginal(states, *self._order(target, len(states), n_sweeps))

    def _order(self, target: Rung, count: int, n_sweeps: int) -> tuple[Sweeps, Any]:
        ticks, self._tick = range(self._tick, self._tick + n_sweeps), self._tick + n_sweeps
        order = Sweeps(np.ones(count), philox.streams(np.arange(count)), self._seed, ticks)
        return order, target.workspace(count, self._threads, cache_bytes=0)

    def _target(self, model: RBM) -> Rung:
        target = self._targets.pop(model, None) or rung_target(model, self._reference)
        self._targets = {**dict([*self._targets.items()][-2:]), model: target}  # the latest three
        return target

    def _resampled(self, states: Array, weights: Array, count: int) -> tuple[Array, Array]:
        """Which `count` chains go on, and their weights, which undo any boost."""
        boosts = self.clusters.boosts(states, weights) if self.clusters else np.ones(len(states))
        offset = philox.uniforms(self._seed, philox.RESAMPLE, self._tick, philox.streams(0), 1)
        chosen = systematic_resampling(weights * boosts, count, offset[0, 0])
        weights = 1 / boosts[chosen]
        return chosen, weights / weights.mean()


def systematic_resampling(weights: Array, count: int, offset: float) -> Array:
    """`count` indices, each its expected number of times, rounded up or down."""
    ends = np.cumsum(weights)
    return ends[:-1].searchsorted((np.arange(count) + offset) * (ends[-1] / count), "right")


def _log_mean(logs: Array) -> float:
    return log_sum_exp(logs) - math.log(len(logs))


def _effective_share(works: Array) -> float:
    weights = np.exp(works - works.max())
    return float(weights.mean() ** 2 / np.square(weights).mean())
