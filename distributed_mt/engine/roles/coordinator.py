"""The role that decides the swaps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...kernels.jit import Array
from ...kernels.threads import Threads
from ...results.timing import Stopwatch, Timing
from ...settings.sampling import SampleSettings
from ...tempering.exchanger import Exchanger
from ...tempering.methods import method_named
from ...tempering.state import ChainState
from .messages import Exchanged, LadderReport, Sampler, Slots, Swept
from .recorder import Recorder


class Coordinator:
    """Exchanges and weighs the chains of some whole ladders, and records their draws.

    `groups` are the slots of the replica groups that serve it, coldest first.
    """

    def __init__(
        self,
        groups: Sequence[Slots],
        sampler: Sampler,
        state: ChainState,
        threads: Threads,
    ) -> None:
        self._groups = groups
        self._states, self._step = state.packed, state.step
        self._first = replace(state, packed=state.packed[:0].copy())
        settings, path, ladders = sampler.settings, sampler.path, groups[0].ladders
        self._slots = Slots(ladders, range(state.from_hot.shape[1]))
        self._exchanger = Exchanger(
            path, method_named(settings.method, settings.pairing), ladders, state.from_hot, threads,
            seed=settings.seed, n_attempts=settings.n_exchanges, n_weighings=settings.n_weighings,
        )  # fmt: skip
        self._recorder = None
        if isinstance(settings, SampleSettings):
            self._recorder = Recorder(
                settings, path, ladders, state.levels, sampler.ceilings, threads
            )
        n_ladders, count = state.from_hot.shape
        self._first_slots = count * np.arange(n_ladders)[:, None]
        self._transitions = np.zeros(2, np.int64)
        self._exchanging = Stopwatch()

    def unexchanged(self) -> Exchanged:
        """The chains as they stand, before any step."""
        shape = self._states.shape[:2]
        sources = np.tile(np.arange(shape[1], dtype=np.int16), (shape[0], 1))
        return Exchanged(self._slots, self._states, sources, np.zeros(shape))

    def exchange(self, step: int, *swept: Swept) -> Exchanged:
        """Make a step's exchanges, given every group's sweeps."""
        with self._exchanging:
            scores = _side_by_side([part.scores for part in swept])
            states = _side_by_side([part.states for part in swept])
            n_chains = states.shape[0] * states.shape[1]
            if swept[0].accepted is not None:
                self._transitions += (n_chains, sum(part.accepted or 0 for part in swept))
            after = self._exchanger.rearrange(step, scores)
            if states.shape[1] > 1:
                states = states.reshape(n_chains, -1).take(self._first_slots + after.sources, 0)
            self._states, self._step = states, step + 1
            if self._recorder is not None:
                self._recorder.record(step, self._states, after.scores, after.weights)
            return Exchanged(self._slots, states, after.sources.astype(np.int16), after.weights)

    def distribute(self, chains: Exchanged) -> list[Exchanged]:
        """Each group's part of the chains."""
        arrays, parts = (chains.states, chains.sources, chains.weights), []
        for slots in self._groups:
            columns = slice(slots.temperatures.start, slots.temperatures.stop)
            parts.append(Exchanged(slots, *(x[:, columns] for x in arrays)))
        return parts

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


def _side_by_side(parts: list[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
