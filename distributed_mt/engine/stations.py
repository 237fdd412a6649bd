"""Roles that live in actors of their own, and run the step for a whole segment.

Each runs `run_steps`. It does its own part of a step, and sends or receives at the others'.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..kernels.threads import Threads, shares
from ..learning.learner import Learner
from ..models.target import WeightedChains
from ..results.timing import Timing
from ..runtime.base import Links
from ..settings.training import TrainSettings
from ..tempering.state import ChainState
from .all_reduce import Total, take_part
from .roles.coordinator import Coordinator
from .roles.messages import Broadcast, Exchanged, LadderReport, Outcome, Sampler, Slots, Swept
from .roles.parameter_server import ParameterServer
from .roles.replica_group import ReplicaGroup
from .roles.whole_ladders import WholeLadders
from .step import run_steps
from .topology import Seat
from .tree import Branch, Tree


def _gather(tree: Tree, chains: WeightedChains) -> None:
    tree.gather([chains.states, chains.weights, chains.dither])


class _RemoteServer:
    """Implements `Server` for a worker, which gets its models from there too."""

    def __init__(self, links: Links, seat: Seat, group: ReplicaGroup, sampler: Sampler) -> None:
        self._links, self._seat, self._tree = links, seat, Tree(links, seat.branch)
        self._gathering = seat.gathering and Tree(links, seat.gathering)
        self._group, self._settings = group, sampler.settings
        self._template: Any = sampler.path.target  # in training, a `TrainableTarget`

    def next_model(self) -> Broadcast:
        *parameters, rows, self._batch = self._tree.relay()
        return Broadcast(self._template.with_parameters(parameters), rows, self._batch)

    def update(self, step: int, *model_term: Callable[[], Exchanged]) -> None:
        """Each part of the model term waits for some chains, and returns them."""
        seat, batch = self._seat, self._batch
        if self._gathering:
            _gather(self._gathering, model_term[0]().weighted(step, self._settings))
        elif seat.transfers:
            rows = range(0) if batch is None else shares(len(batch), seat.n_workers)[seat.number]
            for shift, chains in enumerate(model_term):
                self._group.add_statistics(step, chains(), None if shift else batch, rows)
            sums = self._group.collect_statistics()
            take_part(seat.name, seat.transfers, self._links, sums, step)


class LaddersStation:
    """Implements `Ladders` for a worker that has whole ladders."""

    title = "WholeLadders"

    def __init__(
        self, links: Links, seat: Seat | None, slots: Slots, sampler: Sampler, state: ChainState,
        threads: Threads,
    ) -> None:  # fmt: skip
        self._ladders = WholeLadders(slots, sampler, state, threads)
        self._server = _RemoteServer(links, seat, self._ladders.group, sampler) if seat else None

    def run(self, steps: range) -> Outcome:
        """Take part in some steps."""
        run_steps(steps, self, self._server)
        return self._ladders.outcome()

    def sweep(self, step: int, model: Broadcast | None) -> Swept:
        return self._ladders.sweep(step, self._server.next_model() if self._server else None)

    def exchange(self, step: int, swept: Swept) -> Exchanged:
        return self._ladders.exchange(step, swept)

    def weigh(self, step: int, exchanged: Exchanged) -> list[Any]:
        return [lambda: exchanged]


class GroupStation:
    """Implements `Ladders` for a replica group whose `coordinator` is another actor.

    Its chains may come in several `shifts`, so that it works on one while another is exchanged.
    """

    title = "ReplicaGroup"

    def __init__(
        self, links: Links, seat: Seat | None, shifts: Sequence[Slots], sampler: Sampler,
        coordinator: str, threads: Threads,
    ) -> None:  # fmt: skip
        sampler = replace(sampler, cache_bytes=sampler.cache_bytes // len(shifts))
        self._links, self._shifts, self._coordinator = links, shifts, coordinator
        self._groups = [ReplicaGroup(slots, sampler, threads) for slots in shifts]
        self._server = _RemoteServer(links, seat, self._groups[0], sampler) if seat else None
        self._at_hand: dict[int, Exchanged] = {}

    def run(self, steps: range) -> Outcome:
        """Take part in some steps."""
        run_steps(steps, self, self._server)
        for shift in range(len(self._shifts)):
            self._chains(shift)  # so that no message is left for a later role
        return Outcome(sum((group.busy() for group in self._groups), Timing()))

    def sweep(self, step: int, model: Broadcast | None) -> None:
        model = self._server.next_model() if self._server else None
        for shift, group in enumerate(self._groups):
            swept = group.sweep(step, self._chains(shift), model)
            del self._at_hand[shift]
            accepted = None if swept.accepted is None else np.array(swept.accepted)
            message = [swept.states, swept.scores, accepted]
            self._links.send([self._coordinator], message, slot=("swept", shift))

    def exchange(self, step: int, swept: None) -> None:
        pass

    def weigh(self, step: int, exchanged: None) -> list[Any]:
        return [partial(self._chains, shift) for shift in range(len(self._shifts))]

    def _chains(self, shift: int) -> Exchanged:
        if shift not in self._at_hand:
            message = self._links.receive(self._coordinator)
            self._at_hand[shift] = Exchanged(self._shifts[shift], *message)
        return self._at_hand[shift]


class CoordinatorStation:
    """Implements `Ladders` for the coordinator of some groups, given each one's shifts by name.

    With a place in the `gathering` tree, it sends the weighted chains to the server.
    """

    title = "Coordinator"

    def __init__(
        self, links: Links, groups: dict[str, Sequence[Slots]], gathering: Branch | None,
        sampler: Sampler, states: Sequence[ChainState], threads: Threads,
    ) -> None:  # fmt: skip
        self._links, self._names, self._settings = links, list(groups), sampler.settings
        self._gathering = gathering and Tree(links, gathering)
        self._coordinators = [
            Coordinator(slots, sampler, state, threads)
            for state, *slots in zip(states, *groups.values(), strict=True)
        ]
        for shift, coordinator in enumerate(self._coordinators):
            self._send(shift, coordinator.distribute(coordinator.unexchanged()))

    def run(self, steps: range) -> Outcome:
        """Take part in some steps."""
        run_steps(steps, self)
        timing = sum((x.busy() for x in self._coordinators), Timing())
        return Outcome(timing, LadderReport.side_by_side([x.report() for x in self._coordinators]))

    def sweep(self, step: int, model: Broadcast | None) -> None:
        pass

    def exchange(self, step: int, swept: None) -> None:
        for shift, coordinator in enumerate(self._coordinators):
            messages = map(self._links.receive, self._names)
            parts = [Swept(a, b, None if count is None else int(count)) for a, b, count in messages]
            chains = coordinator.exchange(step, *parts)
            if self._gathering:  # first, since the groups have until the update is made
                _gather(self._gathering, chains.weighted(step, self._settings))
            self._send(shift, coordinator.distribute(chains))

    def weigh(self, step: int, exchanged: None) -> list[Any]:
        return []

    def _send(self, shift: int, parts: Sequence[Exchanged]) -> None:
        for name, part in zip(self._names, parts, strict=True):
            self._links.send([name], [part.states, part.sources, part.weights], slot=(name, shift))


class ServerStation:
    """A parameter server. Implements `Ladders` for all the workers."""

    title = "ParameterServer"

    def __init__(
        self, links: Links, seat: Seat, step: int, settings: TrainSettings, threads: Threads,
        learner: Callable[..., Learner], *arguments: Any,
    ) -> None:  # fmt: skip
        self._tree, self._is_first = Tree(links, seat.branch), seat.number == 0
        self._total = Total(seat.transfers, links)
        self._gathering = seat.gathering and Tree(links, seat.gathering)
        self._server = ParameterServer(settings, threads, learner, *arguments)
        self._server.keep_model_in(links.shared_zeros)
        self._model: Broadcast | None = self._server.broadcast(step)

    def run(self, steps: range, end_of_epoch: bool) -> Outcome:
        """Take part in some steps. All servers learn the same, so only the first reports."""
        self._model = run_steps(steps, self, self._server, self._model)
        report = self._server.report(end_of_epoch) if self._is_first else None
        return Outcome(self._server.busy(), learner=report, ahead=self._server.seconds_ahead())

    def sweep(self, step: int, model: Broadcast | None) -> None:
        assert model is not None
        self._tree.broadcast([*model.target.parameters(), model.rows, model.batch])
        self._server.during_sweeps(step)

    def exchange(self, step: int, swept: None) -> None:
        pass

    def weigh(self, step: int, exchanged: None) -> list[Any]:
        if self._gathering:
            return [WeightedChains(*term) for term in self._gathering.collect()]
        return [self._total.receive()]
