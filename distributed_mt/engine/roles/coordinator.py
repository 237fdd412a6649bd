"""The role that decides the swaps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...kernels.jit import Array
from ...kernels.threads import Threads
from ...models.target import Target
from ...results.timing import Stopwatch, Timing
from ...settings.chains import ChainSettings
from ...settings.sampling import SampleSettings
from ...tempering.exchanger import Exchanger
from ...tempering.state import ChainState
from .messages import Dealt, LadderReport, Slots, Swept
from .recorder import Recorder


class Coordinator:
    """Exchanges and weighs the chains of some whole ladders, and records their draws.

    `groups` are the slots of the replica groups that serve it, coldest first. Methods that deal
    return one message per group: as a tuple, or bare if there is a single group.
    """

    def __init__(
        self,
        groups: Sequence[Slots],
        settings: ChainSettings,
        target: Target,
        state: ChainState,
        threads: Threads,
    ) -> None:
        self._groups = groups
        self._states, self._step = state.packed, state.step
        self._first = replace(state, packed=state.packed[:0].copy())
        self._exchanger = Exchanger(settings, groups[0].ladders, state.from_hot, threads)
        self._recorder = None
        if isinstance(settings, SampleSettings):
            self._recorder = Recorder(settings, target, groups[0].ladders, state.levels)
        n_ladders, count = state.from_hot.shape
        self._first_slots = count * np.arange(n_ladders)[:, None]
        self._transitions = np.zeros(2, np.int64)
        self._exchanging = Stopwatch()

    def deal(self) -> Dealt | tuple[Dealt, ...]:
        """Hand out the chains as they stand, before any step."""
        shape = self._states.shape[:2]
        return self._deal(np.broadcast_to(np.arange(shape[1]), shape), np.zeros(shape))

    def exchange(self, step: int, *swept: Swept) -> Dealt | tuple[Dealt, ...]:
        """Make a step's exchanges, given every group's sweeps."""
        with self._exchanging:
            energies = _side_by_side([part.energies for part in swept])
            states = _side_by_side([part.states for part in swept])
            if swept[0].accepted is not None:
                self._transitions += (energies.size, sum(part.accepted or 0 for part in swept))
            after = self._exchanger.rearrange(step, energies)
            if states.shape[1] > 1:
                states = states.reshape(energies.size, -1).take(
                    self._first_slots + after.sources, 0
                )
            self._states, self._step = states, step + 1
            if self._recorder is not None:
                self._recorder.record(step, self._states, after.energies, after.weights)
            return self._deal(after.sources, after.weights)

    def report(self) -> LadderReport:
        """The ladders now, and what they did since the last report."""
        from_hot, (counts, gaps) = self._exchanger.from_hot, self._exchanger.collect()
        # A tempered transition counts as an exchange of the cold slot with itself.
        counts.proposals[0, 0] += self._transitions[0]
        counts.swaps[0, 0] += self._transitions[1]
        self._transitions[:] = 0
        return LadderReport(
            replace(self._first, packed=self._states, from_hot=from_hot, step=self._step),
            counts,
            gaps,
            None if self._recorder is None else self._recorder.collect(),
        )

    def busy(self) -> Timing:
        """The time spent working since the last call."""
        return Timing(exchange=self._exchanging.collect())

    def _deal(self, sources: Array, weights: Array) -> Dealt | tuple[Dealt, ...]:
        arrays, messages = (self._states, sources.astype(np.int16), weights), []
        if len(self._groups) == 1:
            return Dealt(self._groups[0], *arrays)
        for slots in self._groups:
            columns = slice(slots.temperatures.start, slots.temperatures.stop)
            messages.append(Dealt(slots, *(np.ascontiguousarray(x[:, columns]) for x in arrays)))
        return tuple(messages)


def _side_by_side(parts: list[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
