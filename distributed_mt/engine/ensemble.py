"""All the roles of a run: in this process, or spread over a runtime's workers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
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
from .plan import demand_of, layout_for, plan
from .roles.coordinator import Coordinator
from .roles.messages import Broadcast, Exchanged, LadderReport, Outcome, Sampler, Slots, Swept
from .roles.parameter_server import ParameterServer
from .roles.replica_group import ReplicaGroup
from .stations import CoordinatorStation, GroupStation, LaddersStation, Learning, ServerStation
from .step import run_steps
from .tree import SERVER, branches, worker_name

# Up to this many chains, or rows, the parameter server sums their statistics sooner than sums can
# be sent.
MAX_CHAINS_SENT_WHOLE = 1024
_TRAINING_CACHE_BYTES = 1 << 22  # the gradient reads them, but only while they are near at hand
FIELD_CACHE_BYTES = 1 << 30
"""What a worker may spend on remembering its chains' fields while the model stays the same."""


@dataclass(frozen=True)
class LearnerRecipe:
    """The server builds `kind(settings, threads, *arguments, where the data term is summed)`."""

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
    """Implements `Ensemble` and `Ladders` with one role of each kind, which it calls in turn."""

    def __init__(
        self, runtime: Runtime, layout: str, sampler: Sampler, state: ChainState,
        learner: LearnerRecipe | None,
    ) -> None:  # fmt: skip
        settings, threads = sampler.settings, runtime.worker_threads
        slots = Slots(range(settings.n_ladders), range(settings.n_temperatures))
        self.layout, self._runtime, self._settings = layout, runtime, settings
        self._group = ReplicaGroup(slots, sampler, threads)
        self._coordinator = Coordinator([slots], sampler, state, threads)
        (self._chains,) = self._coordinator.distribute()
        self._server, self._model = None, None
        if learner is not None:
            assert isinstance(settings, TrainSettings)
            arguments = *learner.arguments, DataTermPlace.WITH_THE_CHAINS
            self._server = ParameterServer(settings, threads, learner.kind, *arguments)
            self._model = self._server.broadcast(state.step)

    def run(self, steps: range, end_of_epoch: bool = False) -> Outcome:
        self._model = run_steps(steps, self, self._server, self._model)
        learner = self._server.report(end_of_epoch) if self._server else None
        timing = self._group.busy() + self._coordinator.busy()
        timing += self._server.busy() if self._server else Timing()
        return self._runtime.get([Outcome(timing, self._coordinator.report(), learner)])[0]

    def sweep(self, step: int, model: Broadcast | None) -> Swept:
        return self._group.sweep(step, self._chains, model)

    def exchange(self, step: int, swept: Swept) -> Exchanged:
        (self._chains,) = self._coordinator.exchange(step, swept)
        return self._chains

    def weigh(self, step: int, exchanged: Exchanged) -> list[Any]:
        return [exchanged.weighted(step, self._settings)]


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
        self._server: Any = None
        self._learning: list[Learning] = []
        if learner is not None:
            assert isinstance(settings, TrainSettings)
            self._host_server(settings, learner, state.step, nodes)
        for groups in plan(settings, self.layout, nodes):
            ladders = state.of_ladders(groups[0].ladders)
            if self.layout == "ladders":
                self._host_worker(LaddersStation, (), groups[0], ladders)
            else:
                self._host_temperatures(groups, ladders)

    def run(self, steps: range, end_of_epoch: bool = False) -> Outcome:
        promises = [role.run(steps) for role in (*self._workers, *self._coordinators)]
        if self._server is not None:
            promises.append(self._server.run(steps, end_of_epoch))
        outcomes, n_workers = self._runtime.get(promises), len(self._workers)
        n_with_chains = n_workers + len(self._coordinators)
        kinds = outcomes[:n_workers], outcomes[n_workers:n_with_chains], outcomes[n_with_chains:]
        return Outcome(
            sum((Timing.mean([x.timing for x in kind]) for kind in kinds if kind), Timing()),
            LadderReport.side_by_side([x.ladders for x in outcomes if x.ladders is not None]),
            outcomes[-1].learner,
        )

    def _host_server(
        self, settings: TrainSettings, learner: LearnerRecipe, step: int, nodes: Any
    ) -> None:
        runtime, count = self._runtime, len(nodes)
        # The server has the time of a worker's sweeps for its rows. Fast weights are not theirs.
        n_rows = max(MAX_CHAINS_SENT_WHOLE, settings.n_chains * settings.n_sweeps // count)
        shares_rows = settings.batch_size > n_rows and settings.fast_learning_rate is None
        is_summed = shares_rows or settings.n_chains > MAX_CHAINS_SENT_WHOLE
        tree = branches(nodes, runtime.home)
        self._learning = [Learning(tree[worker_name(k)], is_summed, k, count) for k in range(count)]
        place = DataTermPlace.ON_THE_WORKERS if shares_rows else DataTermPlace.DURING_THE_SWEEPS
        self._server = runtime.host(
            Post(SERVER, peers=tree[SERVER].peers), ServerStation, tree[SERVER], is_summed, step,
            settings, runtime.helper_threads, learner.kind, *learner.arguments, place,
        )  # fmt: skip

    def _host_temperatures(self, groups: list[Slots], state: ChainState) -> None:
        runtime, first = self._runtime, len(self._workers)
        name = f"coordinator {len(self._coordinators)}"
        by_name = {worker_name(first + k): slots for k, slots in enumerate(groups)}
        for slots in groups:
            self._host_worker(GroupStation, (name,), slots, name)
        post = Post(name, node=runtime.worker_nodes[first], peers=tuple(by_name))
        arguments = by_name, self._sampler, state, runtime.helper_threads
        self._coordinators.append(runtime.host(post, CoordinatorStation, *arguments))

    def _host_worker(self, role: Any, peers: tuple[str, ...], slots: Slots, own: Any) -> None:
        number, threads = len(self._workers), self._runtime.worker_threads
        learning = self._learning[number] if self._learning else None
        peers += learning.branch.peers if learning else ()
        post, links = Post(worker_name(number), number, peers=peers), () if peers else (None,)
        arguments = *links, learning, slots, self._sampler, own, threads
        self._workers.append(self._runtime.host(post, role, *arguments))
