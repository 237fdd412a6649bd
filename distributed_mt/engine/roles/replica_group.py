"""The role that sweeps."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from ...kernels.jit import Array
from ...kernels.threads import Threads
from ...models.target import GradientSums, Statistics
from ...results.timing import Stopwatch, Timing
from ...tempering.moves import MoveInput
from .messages import Broadcast, Exchanged, Sampler, Slots, Swept


class ReplicaGroup:
    """The chains of some ladders at one temperature, or at a run of adjacent ones.

    It holds only caches between calls, so losing one loses nothing.
    """

    def __init__(self, slots: Slots, sampler: Sampler, threads: Threads) -> None:
        self._slots, self._threads = slots, threads
        self._settings, self._path, self._move = sampler.settings, sampler.path, sampler.move
        self._streams = slots.streams()
        self._rungs = np.tile(np.array(slots.temperatures), len(slots.ladders))
        self._workspace = sampler.path.workspace(
            self._rungs, threads, cache_bytes=sampler.cache_bytes
        )
        self._caches_follow = bool(sampler.cache_bytes and sampler.settings.n_exchanges)
        self._sweeping, self._summing = Stopwatch(), Stopwatch()

    def sweep(self, step: int, chains: Exchanged, model: Broadcast | None = None) -> Swept:
        """Make a step's move, under `model` if that has changed."""
        with self._sweeping:
            if model is not None:
                self._path = self._path.ending_at(model.target)
            elif self._caches_follow:
                self._workspace.follow(self._origins(chains.sources))
            states = chains.states.copy()
            scores, accepted = self._move(
                MoveInput(
                    path=self._path,
                    workspace=self._workspace,
                    states=states.reshape(len(self._streams), -1),
                    rungs=self._rungs,
                    streams=self._streams,
                    seed=self._settings.seed,
                    step=step,
                    n_sweeps=self._settings.n_sweeps,
                    rows=None if model is None else model.rows,
                )
            )
            return Swept(states, scores.reshape(states.shape[:2] + scores.shape[1:]), accepted)

    def add_statistics(
        self, step: int, chains: Exchanged, batch: Array | None, rows: range
    ) -> None:
        """Sum the chains' part of the model term, and any `rows`' part of a `batch`'s data term."""
        with self._summing:
            weighted = chains.weighted(step, self._settings)
            self._statistics.add(self._path.target, weighted, batch, rows)

    def collect_statistics(self) -> GradientSums:
        """The sums since the last call."""
        with self._summing:
            return self._statistics.collect()

    def busy(self) -> Timing:
        """The time spent working since the last call."""
        return Timing(sweeps=self._sweeping.collect(), update=self._summing.collect())

    @cached_property
    def _statistics(self) -> Statistics:
        target: Any = self._path.target  # only a `TrainableTarget` is asked for statistics
        return target.statistics(self._threads)

    def _origins(self, sources: Array) -> Array:
        """Where each chain was in this group. Newcomers take the places of those that left."""
        width = sources.shape[1]
        within = sources.astype(np.int64) - self._slots.temperatures.start
        origins = (within + width * np.arange(len(sources))[:, None]).ravel()
        if width < self._settings.n_temperatures:
            stayed = ((within >= 0) & (within < width)).ravel()
            vacant = np.ones(len(origins), np.bool_)
            vacant[origins[stayed]] = False
            origins[~stayed] = np.flatnonzero(vacant)
        return origins
