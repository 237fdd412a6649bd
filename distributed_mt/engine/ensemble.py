"""All of a run's chains, spread over a runtime's workers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from ..models.target import Target
from ..results.recording import Recording
from ..results.timing import Timing
from ..runtime.base import Runtime
from ..settings.chains import ChainSettings
from ..settings.sampling import SampleSettings
from ..tempering.diagnostics import Diagnostics
from ..tempering.gaps import Gaps
from ..tempering.state import ChainState
from .plan import demand_of, plan
from .roles.coordinator import Coordinator
from .roles.ladder_set import LadderSet, WholeLadders, each
from .roles.messages import LadderReport, Lesson, Slots
from .roles.replica_group import ReplicaGroup

# Up to this many chains, the parameter server sums their statistics sooner than sums can be sent.
_MAX_CHAINS_AS_FACTORS = 1024
_FAN_IN = 4
FIELD_CACHE_BYTES = 1 << 30
"""What a worker may spend on remembering its chains' fields while the model stays the same."""


class Ensemble:
    """Hosts the ladder sets, steps them together, and merges what they report."""

    def __init__(
        self,
        runtime: Runtime,
        layout: str,
        settings: ChainSettings,
        target: Target,
        state: ChainState,
        modes: Any = None,
    ) -> None:
        self._modes = modes
        self._runtime = runtime
        self._settings = settings
        self._self_contained = layout == "ladders"
        self._summed = runtime.remote and settings.n_chains > _MAX_CHAINS_AS_FACTORS
        self._cache_bytes = FIELD_CACHE_BYTES if isinstance(settings, SampleSettings) else 0
        self._workers: list[Any] = []
        self._coordinators: list[Coordinator] = []
        # Tuning may have left fewer ladders than the workers were allocated for.
        n_workers = min(runtime.n_workers, demand_of(settings, layout).most)
        shared = runtime.share(target)
        host = self._host_whole_ladders if self._self_contained else self._host_temperatures
        self._sets = [
            host(groups, shared, state.of_ladders(groups[0].ladders))
            for groups in plan(settings, layout, n_workers)
        ]

    def sample(self, steps: range) -> None:
        """Queue steps under an unchanging model."""
        stride = len(steps) if self._self_contained else 1
        for start in range(0, len(steps), stride):
            done = [ladders.sample(steps[start : start + stride]) for ladders in self._sets]
            self._runtime.pace(done)

    def learn(self, step: int, lesson: Lesson) -> list[Any]:
        """Queue a step under a new model, and return the parts of the gradient's model term."""
        terms = [
            term
            for ladders in self._sets
            for term in each(ladders.learn(step, lesson, self._summed))
        ]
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
        self, groups: list[Slots], target: Target, state: ChainState
    ) -> LadderSet:
        hosted = [self._host_worker(ReplicaGroup, slots, target) for slots in groups]
        coordinator = self._runtime.host(
            Coordinator, groups, self._settings, target, state, self._runtime.helper_threads,
            worker=False, returns={"deal": len(groups), "exchange": len(groups)},
        )  # fmt: skip
        self._coordinators.append(coordinator)
        return LadderSet(hosted, coordinator)

    def _host_whole_ladders(
        self, groups: list[Slots], target: Target, state: ChainState
    ) -> LadderSet:
        return self._host_worker(WholeLadders, groups[0], target, state)

    def _host_worker(
        self, role: Callable[..., Any], slots: Slots, target: Target, *rest: Any
    ) -> Any:
        worker = self._runtime.host(
            role, slots, self._settings, target, self._cache_bytes, *rest,
            self._runtime.worker_threads, self._modes, worker=True,
        )  # fmt: skip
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
