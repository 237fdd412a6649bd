"""All the roles of a run: in this process, or spread over a runtime's workers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Protocol

from ..learning.learner import DataTermPlace, Learner
from ..models.modes import Modes
from ..results.timing import Timing
from ..runtime.base import Post, Runtime
from ..settings.chains import ChainSettings
from ..settings.sampling import SampleSettings
from ..settings.training import TrainSettings
from ..tempering.methods import method_named
from ..tempering.paths.path import Path
from ..tempering.state import ChainState
from .plan import demand_of, in_shifts, layout_for, plan
from .roles.messages import LadderReport, Outcome, Sampler, Slots
from .roles.parameter_server import ParameterServer
from .roles.whole_ladders import WholeLadders
from .stations import CoordinatorStation, GroupStation, LaddersStation, ServerStation
from .step import run_steps
from .topology import Seat, coordinator_name, gathering_tree, seats, worker_name
from .tree import Branch

# Up to this many chains, or rows, the parameter server sums their statistics sooner than sums can
# be sent.
MAX_CHAINS_SENT_WHOLE = 1024
_TRAINING_CACHE_BYTES = 1 << 22  # the gradient reads them, but only while they are near at hand
FIELD_CACHE_BYTES = 1 << 30
"""What a worker may spend on remembering its chains' fields while the model stays the same."""


@dataclass(frozen=True)
class LearnerRecipe:
    """A server builds `kind(settings, threads, *arguments, where the data term is summed)`."""

    kind: Callable[..., Learner]
    arguments: tuple[Any, ...]


class Ensemble(Protocol):
    """The roles, ready for the step that their chains are at."""

    layout: str

    def run(self, steps: range, end_of_epoch: bool = False) -> Outcome:
        """Make the next steps. The outcome has all ladders as one report."""


def ensemble_on(
    runtime: Runtime,
    layout: str,
    settings: ChainSettings,
    path: Path,
    state: ChainState,
    *,
    learner: LearnerRecipe | None = None,
    modes: Modes | None = None,
    ceilings: tuple[float, ...] = (),
) -> Ensemble:
    """Host the roles. With a `learner`, they train."""
    move = method_named(settings.method, settings.pairing).move(settings.path, modes)
    is_sampling = isinstance(settings, SampleSettings)
    cache_bytes = FIELD_CACHE_BYTES if is_sampling else _TRAINING_CACHE_BYTES
    sampler = Sampler(settings, path, move, cache_bytes, ceilings)
    kind = ResidentEnsemble if runtime.remote else LocalEnsemble
    return kind(runtime, layout, sampler, state, learner)


class LocalEnsemble:
    """Implements `Ensemble` with one role of each kind, which it calls in turn."""

    def __init__(
        self, runtime: Runtime, layout: str, sampler: Sampler, state: ChainState,
        learner: LearnerRecipe | None,
    ) -> None:  # fmt: skip
        settings, threads = sampler.settings, runtime.worker_threads
        slots = Slots(range(settings.n_ladders), range(settings.n_temperatures))
        self.layout, self._runtime = layout, runtime
        self._ladders = WholeLadders(slots, sampler, state, threads)
        self._server, self._model = None, None
        if learner is not None:
            assert isinstance(settings, TrainSettings)
            arguments = *learner.arguments, DataTermPlace.WITH_THE_CHAINS
            self._server = ParameterServer(settings, threads, learner.kind, *arguments)
            self._model = self._server.broadcast(state.step)

    def run(self, steps: range, end_of_epoch: bool = False) -> Outcome:
        self._model = run_steps(steps, self._ladders, self._server, self._model)
        outcome = self._ladders.outcome()
        if self._server is not None:
            report = self._server.report(end_of_epoch)
            outcome = Outcome(outcome.timing + self._server.busy(), outcome.ladders, report)
        return self._runtime.get([outcome])[0]


class ResidentEnsemble:
    """Implements `Ensemble` with linked actors. The driver calls each once a segment."""

    def __init__(
        self, runtime: Runtime, layout: str, sampler: Sampler, state: ChainState,
        learner: LearnerRecipe | None,
    ) -> None:  # fmt: skip
        settings = sampler.settings
        self.layout = layout_for(settings, layout, len(runtime.worker_nodes))
        # Tuning may have left fewer ladders than the workers were allocated for.
        nodes = runtime.worker_nodes[: demand_of(settings, self.layout, 0).maximum]
        self._runtime, self._sampler = runtime, runtime.share(sampler)
        self._workers: list[Any] = []
        self._coordinators: list[Any] = []
        self._servers: list[Any] = []
        self._seats: list[Seat] = []
        self._gathering: dict[str, Branch] = {}
        sets = plan(settings, self.layout, nodes)
        if learner is not None:
            assert isinstance(settings, TrainSettings)
            self._host_servers(settings, learner, state.step, nodes, sets)
        for groups in sets:
            if self.layout == "ladders":
                ladders = state.of_ladders(groups[0].ladders)
                self._host_worker(LaddersStation, (), groups[0], ladders)
            else:
                self._host_temperatures(in_shifts(groups, overlaps=not self._gathering), state)

    def run(self, steps: range, end_of_epoch: bool = False) -> Outcome:
        promises = [role.run(steps) for role in (*self._workers, *self._coordinators)]
        n_workers, n_with_chains = len(self._workers), len(promises)
        promises += [server.run(steps, end_of_epoch) for server in self._servers]
        outcomes = self._runtime.get(promises)
        kinds = outcomes[:n_workers], outcomes[n_workers:n_with_chains], outcomes[n_with_chains:]
        timing = sum((Timing.mean([x.timing for x in kind]) for kind in kinds if kind), Timing())
        unhidden = max(x.ahead for x in outcomes) - timing.sweeps - timing.exchange
        return Outcome(
            timing + Timing(update=max(0.0, unhidden)),
            LadderReport.side_by_side([x.ladders for x in outcomes if x.ladders is not None]),
            outcomes[n_with_chains].learner if self._servers else None,
        )

    def _host_servers(
        self, settings: TrainSettings, learner: LearnerRecipe, step: int, nodes: Sequence[str],
        sets: list[list[Slots]],
    ) -> None:  # fmt: skip
        runtime = self._runtime
        # A server has the time of a worker's sweeps for its rows. Fast weights are not theirs.
        n_rows = max(MAX_CHAINS_SENT_WHOLE, settings.n_chains * settings.n_sweeps // len(nodes))
        shares_rows = settings.batch_size > n_rows and settings.fast_learning_rate is None
        if not shares_rows and settings.n_chains <= MAX_CHAINS_SENT_WHOLE:
            name_of = worker_name if self.layout == "ladders" else coordinator_name
            firsts = accumulate(map(len, sets[:-1]), initial=0)
            self._gathering = gathering_tree({name_of(k): nodes[x] for k, x in enumerate(firsts)})
        servers, self._seats = seats(nodes, self._gathering)
        place = DataTermPlace.ON_THE_WORKERS if shares_rows else DataTermPlace.DURING_THE_SWEEPS
        arguments = step, settings, runtime.helper_threads, learner.kind, *learner.arguments, place
        for seat in servers:
            post = Post(seat.name, node=seat.node, peers=seat.peers)
            self._servers.append(runtime.host(post, ServerStation, seat, *arguments))

    def _host_temperatures(self, groups: list[list[Slots]], state: ChainState) -> None:
        runtime, first = self._runtime, len(self._workers)
        name = coordinator_name(len(self._coordinators))
        by_name = {worker_name(first + k): shifts for k, shifts in enumerate(groups)}
        for shifts in groups:
            self._host_worker(GroupStation, (name,), shifts, name)
        gathering = self._gathering.get(name)
        peers = *by_name, *(gathering.peers if gathering else ())
        post = Post(name, node=runtime.worker_nodes[first], peers=peers)
        states = [state.of_ladders(slots.ladders) for slots in groups[0]]
        arguments = by_name, gathering, self._sampler, states, runtime.helper_threads
        self._coordinators.append(runtime.host(post, CoordinatorStation, *arguments))

    def _host_worker(self, role: Any, peers: tuple[str, ...], slots: Any, own: Any) -> None:
        number, threads = len(self._workers), self._runtime.worker_threads
        seat = self._seats[number] if self._seats else None
        peers += seat.peers if seat else ()
        post, links = Post(worker_name(number), number, peers=peers), () if peers else (None,)
        arguments = *links, seat, slots, self._sampler, own, threads
        self._workers.append(self._runtime.host(post, role, *arguments))
