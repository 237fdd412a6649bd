"""All of a run's chains, spread over a runtime's workers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from ..models.modes import Modes
from ..results.recording import Recording
from ..results.timing import Timing
from ..runtime.base import Runtime
from ..settings.chains import ChainSettings
from ..settings.sampling import SampleSettings
from ..tempering.diagnostics import Diagnostics
from ..tempering.gaps import Gaps
from ..tempering.methods import method_named
from ..tempering.paths.path import Path
from ..tempering.state import ChainState
from .ladder_set import LadderSet, WholeLadders, WorkerLadders
from .plan import demand_of, plan
from .roles.coordinator import Coordinator
from .roles.messages import Broadcast, LadderReport, Sampler, Slots
from .roles.replica_group import ReplicaGroup
from .step import run_steps

# Up to this many chains, the parameter server sums their statistics sooner than sums can be sent.
MAX_CHAINS_SENT_WHOLE = 1024
_FAN_IN = 4
_TRAINING_CACHE_BYTES = 1 << 22  # the gradient reads them, but only while they are near at hand
FIELD_CACHE_BYTES = 1 << 30
"""What a worker may spend on remembering its chains' fields while the model stays the same."""


class Ensemble:
    """Implements `Ladders`: hosts the ladder sets, steps them, and merges their reports."""

    def __init__(
        self,
        runtime: Runtime,
        layout: str,
        settings: ChainSettings,
        path: Path,
        state: ChainState,
        modes: Modes | None = None,
        ceilings: tuple[float, ...] = (),
    ) -> None:
        self._runtime, self._has_whole_ladders = runtime, layout == "ladders"
        self._summed = runtime.remote and settings.n_chains > MAX_CHAINS_SENT_WHOLE
        self._workers: list[Any] = []
        self._coordinators: list[Coordinator] = []
        move = method_named(settings.method, settings.pairing).move(settings.path, modes)
        cache_bytes = (
            FIELD_CACHE_BYTES if isinstance(settings, SampleSettings) else _TRAINING_CACHE_BYTES
        )
        sampler = runtime.share(Sampler(settings, path, move, cache_bytes, ceilings))
        # Tuning may have left fewer ladders than the workers were allocated for.
        n_workers = min(runtime.n_workers, demand_of(settings, layout).maximum)
        host = self._host_whole_ladders if self._has_whole_ladders else self._host_temperatures
        self._sets = [
            host(groups, sampler, state.of_ladders(groups[0].ladders))
            for groups in plan(settings, layout, n_workers)
        ]

    def sample(self, steps: range) -> None:
        """Queue steps under an unchanging model. Workers with whole ladders run them unaided."""
        if self._has_whole_ladders:
            self._runtime.pace([worker.sample(steps) for worker in self._workers])
        else:
            run_steps(steps, self)

    def sweep(self, step: int, model: Broadcast | None) -> list[Any]:
        return [ladders.sweep(step, model) for ladders in self._sets]

    def exchange(self, step: int, swept: list[Any]) -> list[Any]:
        pairs = zip(self._sets, swept, strict=True)
        exchanged = [ladders.exchange(step, own) for ladders, own in pairs]
        self._runtime.pace([own[0] for own in exchanged])
        return exchanged

    def weigh(self, step: int, exchanged: list[Any]) -> list[Any]:
        pairs = zip(self._sets, exchanged, strict=True)
        terms = [term for ladders, own in pairs for term in ladders.weigh(step, own)]
        return self._reduce_sums(terms) if self._summed else terms

    def report(self) -> tuple[LadderReport, Timing]:
        """Wait for the queued steps. Returns all ladders as one report, and the time worked."""
        roles = [*self._workers, *self._coordinators]
        promises: list[Any] = [ladders.report() for ladders in self._sets]
        results = self._runtime.get(promises + [role.busy() for role in roles])
        reports, busy = results[: len(promises)], results[len(promises) :]
        timing = Timing.mean(busy[: len(self._workers)])
        if self._coordinators:
            timing += Timing.mean(busy[len(self._workers) :])
        recordings = [report.recording for report in reports if report.recording is not None]
        merged = LadderReport(
            ChainState.join([report.state for report in reports]),
            Diagnostics.side_by_side(report.diagnostics for report in reports),
            Gaps.total(report.gaps for report in reports),
            Recording.side_by_side(recordings) if recordings else None,
        )
        return merged, timing

    def _host_temperatures(
        self, groups: list[Slots], sampler: Sampler, state: ChainState
    ) -> LadderSet | WorkerLadders:
        hosted = [self._host_worker(ReplicaGroup, slots, sampler) for slots in groups]
        coordinator = self._runtime.host(
            Coordinator, groups, sampler, state, self._runtime.helper_threads,
            worker=False, returns={"distribute": len(groups), "exchange": len(groups)},
        )  # fmt: skip
        self._coordinators.append(coordinator)
        return LadderSet(hosted, coordinator, summed=self._summed)

    def _host_whole_ladders(
        self, groups: list[Slots], sampler: Sampler, state: ChainState
    ) -> LadderSet | WorkerLadders:
        return WorkerLadders(
            self._host_worker(WholeLadders, groups[0], sampler, state, self._summed)
        )

    def _host_worker(self, role: Callable[..., Any], *arguments: Any) -> Any:
        worker = self._runtime.host(role, *arguments, self._runtime.worker_threads, worker=True)
        self._workers.append(worker)
        return worker

    def _reduce_sums(self, sums: list[Any]) -> list[Any]:
        """Add the workers' sums within each node, then across nodes, until few are left."""
        by_node = defaultdict(list)
        for worker, part in zip(self._workers, sums, strict=True):
            by_node[self._runtime.node_of(worker)].append((worker, part))
        max_sums = _FAN_IN if len(by_node) == 1 else 1
        from_nodes = [
            held for on_node in by_node.values() for held in _tree_reduce(on_node, max_sums)
        ]
        return [part for _, part in _tree_reduce(from_nodes, _FAN_IN)]


def _tree_reduce(held: list[tuple[Any, Any]], max_sums: int) -> list[tuple[Any, Any]]:
    """Have workers add their neighbours' sums to their own until at most `max_sums` hold one."""
    while len(held) > max_sums:
        runs = [held[start : start + _FAN_IN] for start in range(0, len(held), _FAN_IN)]
        held = [
            (run[0][0], run[0][0].add(*(part for _, part in run))) if len(run) > 1 else run[0]
            for run in runs
        ]
    return held
