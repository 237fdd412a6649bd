"""The two layouts of a set of ladders: over several workers, or all within one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..kernels.threads import Threads
from ..results.timing import Timing
from ..tempering.state import ChainState
from .roles.coordinator import Coordinator
from .roles.messages import Broadcast, Exchanged, LadderReport, Sampler, Slots, Swept
from .roles.replica_group import ReplicaGroup
from .step import run_steps


class LadderSet:
    """Implements `Ladders` with some replica groups and their coordinator, or proxies for them.

    If `summed`, the groups sum their own chains' statistics. Otherwise the server gets the chains.
    """

    def __init__(
        self, groups: Sequence[ReplicaGroup], coordinator: Coordinator, *, summed: bool
    ) -> None:
        self._groups, self._coordinator, self._summed = groups, coordinator, summed
        self._chains = _as_list(coordinator.distribute())

    def sweep(self, step: int, model: Broadcast | None) -> list[Swept]:
        pairs = zip(self._groups, self._chains, strict=True)
        return [group.sweep(step, chains, model) for group, chains in pairs]

    def exchange(self, step: int, swept: list[Swept]) -> list[Exchanged]:
        self._chains = _as_list(self._coordinator.exchange(step, *swept))
        return self._chains

    def weigh(self, step: int, exchanged: list[Exchanged]) -> list[Any]:
        if not self._summed:
            return exchanged
        pairs = zip(self._groups, exchanged, strict=True)
        return [group.statistics(step, chains) for group, chains in pairs]

    def report(self) -> LadderReport:
        """The ladders now, and what they did since the last report."""
        return self._coordinator.report()


class WholeLadders:
    """A worker that holds a group and its coordinator, and so runs its own steps."""

    def __init__(
        self, slots: Slots, sampler: Sampler, state: ChainState, summed: bool, threads: Threads
    ) -> None:
        self._group = ReplicaGroup(slots, sampler, threads)
        self._coordinator = Coordinator([slots], sampler, state, threads)
        self._ladders = LadderSet([self._group], self._coordinator, summed=summed)

    def sample(self, steps: range) -> None:
        """Run a whole segment under an unchanging model."""
        run_steps(steps, self._ladders)

    def learn(self, step: int, model: Broadcast | None) -> Any:
        """Run a step up to its update, and return these ladders' part of the model term."""
        outbox = _Outbox()
        run_steps(range(step, step + 1), self._ladders, outbox, model)
        return outbox.model_term

    def add(self, *parts: Any) -> Any:
        """As `ReplicaGroup.add`."""
        return self._group.add(*parts)

    def report(self) -> LadderReport:
        """The ladders now, and what they did since the last report."""
        return self._ladders.report()

    def busy(self) -> Timing:
        """The time spent working since the last call."""
        return self._group.busy() + self._coordinator.busy()


class WorkerLadders:
    """Implements `Ladders` for the driver of a `WholeLadders`, with one call a step.

    The worker exchanges and weighs straight after its sweeps, so those have nothing left to do.
    """

    def __init__(self, worker: WholeLadders) -> None:
        self._worker = worker

    def sweep(self, step: int, model: Broadcast | None) -> list[Any]:
        return [self._worker.learn(step, model)]

    def exchange(self, step: int, swept: list[Any]) -> list[Any]:
        return swept

    def weigh(self, step: int, exchanged: list[Any]) -> list[Any]:
        return exchanged

    def report(self) -> LadderReport:
        """The ladders now, and what they did since the last report."""
        return self._worker.report()


class _Outbox:
    """Implements `Server` inside a worker, by holding the model term for the driver to pass on."""

    def update(self, step: int, *model_term: Any) -> None:
        (self.model_term,) = model_term


def _as_list(messages: Any) -> list[Any]:
    """The messages of a call that returns a tuple of them, or a single one bare."""
    return list(messages) if isinstance(messages, tuple) else [messages]
