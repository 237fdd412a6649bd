"""Roles that live in actors of their own, and run the step for a whole segment.

Each runs `run_steps`. It does its own part of a step, and sends or receives at the others'.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..kernels.threads import Threads, shares
from ..learning.learner import Learner
from ..models.target import WeightedChains
from ..runtime.base import Links
from ..settings.training import TrainSettings
from ..tempering.state import ChainState
from .roles.coordinator import Coordinator
from .roles.messages import Broadcast, Exchanged, Outcome, Sampler, Slots, Swept
from .roles.parameter_server import ParameterServer
from .roles.replica_group import ReplicaGroup
from .step import run_steps
from .tree import Branch, Tree


@dataclass(frozen=True)
class Learning:
    """A worker's part in training.

    Attributes:
        is_summed: Whether it sums its chains' statistics. Otherwise the server gets the chains.
        number, n_workers: Which share of a minibatch is its own, if the server sends one.
    """

    branch: Branch
    is_summed: bool
    number: int
    n_workers: int


class _Worker:
    """Implements `Ladders` and `Server` for a replica group, whose exchanges a subclass sees to."""

    _chains: Exchanged

    def __init__(
        self,
        links: Any,
        learning: Learning | None,
        slots: Slots,
        sampler: Sampler,
        threads: Threads,
    ) -> None:
        self._group, self._sampler = ReplicaGroup(slots, sampler, threads), sampler
        self._learning, self._tree = learning, learning and Tree(links, learning.branch)
        self._model: Broadcast | None = None

    def sweep(self, step: int, _: Broadcast | None) -> Swept:
        if self._tree:
            *parameters, rows, batch = self._tree.relay()
            template: Any = self._sampler.path.target  # in training, a `TrainableTarget`
            self._model = Broadcast(template.with_parameters(parameters), rows, batch)
        return self._group.sweep(step, self._chains, self._model)

    def exchange(self, step: int, swept: Swept) -> Exchanged:
        raise NotImplementedError

    def weigh(self, step: int, exchanged: Exchanged) -> list[Any]:
        assert self._learning is not None
        assert self._model is not None
        if not self._learning.is_summed:
            return [exchanged.weighted(step, self._sampler.settings)]
        batch, rows = self._model.batch, range(0)
        if batch is not None:
            rows = shares(len(batch), self._learning.n_workers)[self._learning.number]
        return [self._group.statistics(step, exchanged, batch, rows)]

    def update(self, step: int, *model_term: Any) -> None:
        assert self._tree
        (term,) = model_term
        if isinstance(term, WeightedChains):
            self._tree.gather([term.states, term.weights, term.dither])
        else:
            self._tree.add_up(term)

    def _run_steps(self, steps: range) -> None:
        run_steps(steps, self, self if self._learning else None)


class GroupStation(_Worker):
    """A replica group, whose `coordinator` is another actor."""

    title = "ReplicaGroup"

    def __init__(
        self, links: Links, learning: Learning | None, slots: Slots, sampler: Sampler,
        coordinator: str, threads: Threads,
    ) -> None:  # fmt: skip
        super().__init__(links, learning, slots, sampler, threads)
        self._links, self._slots, self._coordinator = links, slots, coordinator
        self._has_chains = False

    def run(self, steps: range) -> Outcome:
        """Take part in some steps."""
        if not self._has_chains:
            self._has_chains, self._chains = True, self._from_coordinator()
        self._run_steps(steps)
        return Outcome(self._group.busy())

    def exchange(self, step: int, swept: Swept) -> Exchanged:
        accepted = None if swept.accepted is None else np.array(swept.accepted)
        self._links.send([self._coordinator], [swept.states, swept.scores, accepted])
        self._chains = self._from_coordinator()
        return self._chains

    def _from_coordinator(self) -> Exchanged:
        return Exchanged(self._slots, *self._links.receive(self._coordinator))


class LaddersStation(_Worker):
    """A replica group that has whole ladders, together with their coordinator."""

    title = "WholeLadders"

    def __init__(
        self, links: Links, learning: Learning | None, slots: Slots, sampler: Sampler,
        state: ChainState, threads: Threads,
    ) -> None:  # fmt: skip
        super().__init__(links, learning, slots, sampler, threads)
        self._coordinator = Coordinator([slots], sampler, state, threads)
        (self._chains,) = self._coordinator.distribute()

    def run(self, steps: range) -> Outcome:
        """Take part in some steps."""
        self._run_steps(steps)
        return Outcome(self._group.busy() + self._coordinator.busy(), self._coordinator.report())

    def exchange(self, step: int, swept: Swept) -> Exchanged:
        (self._chains,) = self._coordinator.exchange(step, swept)
        return self._chains


class CoordinatorStation:
    """Implements `Ladders` for the coordinator of some `groups`, which are given by name."""

    title = "Coordinator"

    def __init__(
        self, links: Links, groups: dict[str, Slots], sampler: Sampler, state: ChainState,
        threads: Threads,
    ) -> None:  # fmt: skip
        self._links, self._names = links, list(groups)
        self._coordinator = Coordinator(list(groups.values()), sampler, state, threads)
        self._send(self._coordinator.distribute())

    def run(self, steps: range) -> Outcome:
        """Take part in some steps."""
        run_steps(steps, self)
        return Outcome(self._coordinator.busy(), self._coordinator.report())

    def sweep(self, step: int, _: Broadcast | None) -> list[Swept]:
        messages = map(self._links.receive, self._names)
        return [Swept(a, b, None if count is None else int(count)) for a, b, count in messages]

    def exchange(self, step: int, swept: list[Swept]) -> None:
        self._send(self._coordinator.exchange(step, *swept))

    def weigh(self, step: int, exchanged: None) -> list[Any]:
        return []

    def _send(self, parts: Sequence[Exchanged]) -> None:
        for name, part in zip(self._names, parts, strict=True):
            self._links.send([name], [part.states, part.sources, part.weights])


class ServerStation:
    """The parameter server. Implements `Ladders` for all the workers below it."""

    title = "ParameterServer"

    def __init__(
        self, links: Links, branch: Branch, is_summed: bool, step: int, settings: TrainSettings,
        threads: Threads, learner: Callable[..., Learner], *arguments: Any,
    ) -> None:  # fmt: skip
        self._tree, self._is_summed = Tree(links, branch), is_summed
        self._server = ParameterServer(settings, threads, learner, *arguments)
        self._model: Broadcast | None = self._server.broadcast(step)

    def run(self, steps: range, end_of_epoch: bool) -> Outcome:
        """Take part in some steps."""
        self._model = run_steps(steps, self, self._server, self._model)
        report = self._server.report(end_of_epoch)
        return Outcome(self._server.busy(), learner=report)

    def sweep(self, step: int, model: Broadcast | None) -> None:
        assert model is not None
        self._tree.broadcast([*model.target.parameters(), model.rows, model.batch])

    def exchange(self, step: int, swept: None) -> None:
        pass

    def weigh(self, step: int, exchanged: None) -> list[Any]:
        terms = self._tree.collect()
        return terms if self._is_summed else [WeightedChains(*term) for term in terms]
