"""A replica group that has whole ladders, together with their coordinator."""

from __future__ import annotations

from typing import Any

from ...kernels.threads import Threads
from ...tempering.state import ChainState
from .coordinator import Coordinator
from .messages import Broadcast, Exchanged, Outcome, Sampler, Slots, Swept
from .replica_group import ReplicaGroup


class WholeLadders:
    """Implements `Ladders` with no messages."""

    def __init__(self, slots: Slots, sampler: Sampler, state: ChainState, threads: Threads) -> None:
        self.group, self._settings = ReplicaGroup(slots, sampler, threads), sampler.settings
        self._coordinator = Coordinator([slots], sampler, state, threads)
        self._chains = self._coordinator.unexchanged()

    def sweep(self, step: int, model: Broadcast | None) -> Swept:
        return self.group.sweep(step, self._chains, model)

    def exchange(self, step: int, swept: Swept) -> Exchanged:
        self._chains = self._coordinator.exchange(step, swept)
        return self._chains

    def weigh(self, step: int, exchanged: Exchanged) -> list[Any]:
        return [exchanged.weighted(step, self._settings)]

    def outcome(self) -> Outcome:
        """The ladders now, and the time spent on them since the last call."""
        return Outcome(self.group.busy() + self._coordinator.busy(), self._coordinator.report())
