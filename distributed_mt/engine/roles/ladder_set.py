"""The step: the one loop behind every method, layout and runtime."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...kernels.threads import Threads
from ...models.target import Target
from ...results.timing import Timing
from ...settings.chains import ChainSettings
from ...tempering.state import ChainState
from .coordinator import Coordinator
from .messages import LadderReport, Lesson, Slots
from .replica_group import ReplicaGroup


def each(messages: Any) -> tuple[Any, ...]:
    """The messages of a call that returns a tuple of them, or a single one bare."""
    return messages if isinstance(messages, tuple) else (messages,)


class LadderSet:
    """Some whole ladders: their replica groups and their coordinator.

    The roles may be stand-ins for actors. Their results are then promises, which this class only
    ever passes on, so it can queue up steps well ahead of the actors that carry them out.
    """

    def __init__(self, groups: Sequence[ReplicaGroup], coordinator: Coordinator) -> None:
        self._groups = groups
        self._coordinator = coordinator
        self._dealt = each(coordinator.deal())

    def sample(self, steps: range) -> Any:
        """Make steps under an unchanging model. Returns something that is ready once they are."""
        for step in steps:
            self._step(step, None)
        return self._dealt[0]

    def learn(self, step: int, lesson: Lesson | None, summed: bool) -> Any:
        """Make a step under a new model, and return each group's part of the model term."""
        self._step(step, lesson)
        terms = self._dealt
        if summed:
            terms = tuple(group.statistics(step, dealt) for group, dealt in self._pairs())
        return terms[0] if len(terms) == 1 else terms

    def report(self) -> LadderReport:
        """The ladders now, and what they did since the last report."""
        return self._coordinator.report()

    def _step(self, step: int, lesson: Lesson | None) -> None:
        swept = [group.sweep(step, dealt, lesson) for group, dealt in self._pairs()]
        self._dealt = each(self._coordinator.exchange(step, *swept))

    def _pairs(self) -> list[tuple[ReplicaGroup, Any]]:
        return list(zip(self._groups, self._dealt, strict=True))


class WholeLadders(LadderSet):
    """A ladder set that is a single worker, with its group and its coordinator inside."""

    add = staticmethod(ReplicaGroup.add)

    def __init__(
        self,
        slots: Slots,
        settings: ChainSettings,
        target: Target,
        cache_bytes: int,
        state: ChainState,
        threads: Threads,
        modes: Any = None,
    ) -> None:
        group = ReplicaGroup(slots, settings, target, cache_bytes, threads, modes)
        super().__init__([group], Coordinator([slots], settings, target, state, threads))

    def sample(self, steps: range) -> None:
        """Make steps under an unchanging model, and send nothing back."""
        super().sample(steps)

    def busy(self) -> Timing:
        """The time spent working since the last call."""
        return self._groups[0].busy() + self._coordinator.busy()
