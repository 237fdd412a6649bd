"""The role that sweeps."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ...kernels.jit import Array
from ...kernels.threads import Threads
from ...models.parameters import Panels
from ...models.rbm_statistics import Accumulator
from ...models.rbm_target import RBMTarget
from ...models.target import Target
from ...results.timing import Stopwatch, Timing
from ...settings.chains import ChainSettings
from ...tempering.methods import method_named
from ...tempering.moves import Turn
from .messages import Dealt, Lesson, Slots, Swept


class ReplicaGroup:
    """The chains of some ladders at one temperature, or at a run of adjacent ones.

    It holds only caches between calls, so losing one loses nothing.
    """

    def __init__(
        self,
        slots: Slots,
        settings: ChainSettings,
        target: Target,
        cache_bytes: int,
        threads: Threads,
        modes: object = None,
    ) -> None:
        self._modes = modes
        self._slots = slots
        self._settings = settings
        self._target = target
        self._threads = threads
        self._move = method_named(settings.method, settings.pairing).move
        self._streams = slots.streams()
        self._betas = np.tile(np.array(settings.betas)[slots.temperatures], len(slots.ladders))
        self._workspace = target.workspace(len(slots), threads, cache_bytes=cache_bytes)
        self._follows = bool(cache_bytes and settings.n_exchanges)
        self._sweeping, self._summing = Stopwatch(), Stopwatch()

    def sweep(self, step: int, dealt: Dealt, lesson: Lesson | None = None) -> Swept:
        """Make a step's move, under the model of `lesson` if it has changed."""
        with self._sweeping:
            if lesson is not None:
                self._target = lesson.target
            if self._follows:
                self._workspace.follow(self._origins(dealt.sources))
            states, settings = dealt.states.copy(), self._settings
            turn = Turn(
                self._target, self._workspace, states.reshape(len(self._streams), -1), self._betas,
                self._streams, settings.seed, step, settings.n_sweeps, settings.path,
                None if lesson is None else lesson.rows,
            )  # fmt: skip
            if self._modes is not None:
                from ...models.target import Sweeps

                order = Sweeps(turn.betas, turn.streams, turn.seed, turn.ticks())
                turn.target.jump(turn.states, order, self._modes, self._threads)
            energies, accepted = self._move(turn)
            return Swept(states, energies.reshape(states.shape[:2]), accepted)

    def statistics(self, step: int, dealt: Dealt) -> Panels:
        """The weighted sum of the dealt chains' statistics: their part of the model term."""
        with self._summing:
            target = self._target
            assert isinstance(target, RBMTarget)
            sums = Panels.zeros(target.n_visible, target.n_hidden, np.int32)
            self._accumulator.add(
                target, dealt.factors(step, self._settings, target.n_visible), sums
            )
            return sums

    @staticmethod
    def add(first: Panels, *others: Panels) -> Panels:
        """Add up several groups' statistics, so that no role has to receive them all."""
        sums = Panels.zeros(first.n_visible, first.n_hidden, np.int32)
        for part in (first, *others):
            sums.add(part)
        return sums

    def busy(self) -> Timing:
        """The time spent working since the last call."""
        return Timing(sweeps=self._sweeping.collect(), update=self._summing.collect())

    @cached_property
    def _accumulator(self) -> Accumulator:
        assert isinstance(self._target, RBMTarget)
        return Accumulator(self._target.n_visible, self._target.n_hidden, self._threads)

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
