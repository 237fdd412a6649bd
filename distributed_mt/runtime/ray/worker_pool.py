"""How many workers a cluster can spare, and their reservation, which is all or nothing."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import ray
from ray.util.placement_group import PlacementGroup
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

from ...errors import ClusterError, InputError
from ..base import ClusterFullError, Demand
from ..placement import Placement
from . import shortage
from .nodes import Node, callers_cpus, capacity, living_nodes, unreachable, worker_resources

_log = logging.getLogger("distributed_mt")

_NODE_LABEL = "ray.io/node-id"
_RELEASE_SECONDS, _PLAN_AGAIN_SECONDS, _REMINDER_SECONDS = 2.0, 2.0, 15.0
_MIN_GROWTH = 1.25
_THREADS, _MIN_THREADED_WORKERS, _MIN_SHARE_USED = (4, 2), 16, 0.9


@dataclass(frozen=True)
class WorkerPool:
    """Reserved workers, each with some `threads` and a bundle of a placement `group`.

    Attributes:
        places: Each worker's node and bundle, in order of node.
        options: Those of their actors.
        is_borrowed: Whether the group is the caller's.
        nodes: Those that the cluster had.
    """

    group: PlacementGroup
    places: list[tuple[str, int]]
    options: dict[str, Any]
    threads: int
    is_borrowed: bool
    nodes: dict[str, Node]

    def options_of(self, worker: int) -> dict[str, Any]:
        """The options that put an actor in a worker's place."""
        strategy = PlacementGroupSchedulingStrategy(self.group, self.places[worker][1])
        return {**self.options, "scheduling_strategy": strategy}

    def release(self) -> None:
        """Give the CPUs back."""
        if not self.is_borrowed:
            ray.util.remove_placement_group(self.group)


@dataclass(frozen=True)
class _Request:
    count: int
    cpus: float
    selector: dict[str, str]
    known: frozenset[str] = field(compare=False)  # the nodes that it was planned for


class PoolPlanner:
    """Fits the user's request for workers to the cluster's current nodes, less any `avoided`."""

    def __init__(self, placement: Placement, *, private: bool) -> None:
        self.avoided: set[str] = set()
        self._wanted, self._timeout = placement.n_workers, placement.startup_timeout
        self._options = dict(placement.worker_options or {})
        self._selector = dict(self._options.pop("label_selector", {}))
        self._need = worker_resources(self._options)
        self._private, self._has_asked = private, False
        self._known: frozenset[str] = frozenset()
        self._most_room = 0

    def reserve(
        self, demand: Demand, check: Callable[[], None], *, shrink_to_fit: bool
    ) -> WorkerPool:
        """Wait for workers, calling `check` meanwhile. With `shrink_to_fit`, fewer will do."""
        if (own := ray.util.get_current_placement_group()) is not None:
            return self._borrow(own, demand)
        began = reminded = time.monotonic()
        group = self._request(request := self._plan(demand, shrink_to_fit))
        try:
            while not group.wait(_PLAN_AGAIN_SECONDS):
                check()
                waited = time.monotonic() - began
                if waited >= self._timeout:
                    raise ClusterError(f"{self._shortage(request, waited)}; {shortage.remedies()}")
                if time.monotonic() - reminded >= _REMINDER_SECONDS:
                    reminded = time.monotonic()
                    _log.warning("Waiting for the cluster: %s.", self._shortage(request, waited))
                # Another run may have been quicker, or a node may have come or gone.
                if (better := self._plan(demand, shrink_to_fit)) != request and not group.wait(0.1):
                    ray.util.remove_placement_group(group)
                    request, group = better, self._request(better)
            options, places = {**self._options, "num_cpus": request.cpus}, _places(group)
            self._known = request.known
            return WorkerPool(group, places, options, max(1, int(request.cpus)), False, _by_id())
        except BaseException:
            ray.util.remove_placement_group(group)
            raise

    def could_grow(self, pool: WorkerPool, demand: Demand) -> bool:
        """Whether a node has joined, or others have freed CPUs, that would take work off `pool`."""
        if self._private or pool.is_borrowed:
            return False
        sharing = pool.options["num_cpus"] < self._need["CPU"]
        n_workers = len(pool.places) * (pool.threads if self._chooses_threads else 1)
        if not sharing and n_workers >= (self._wanted or self._default_count(demand)):
            return False
        new = [x for x in living_nodes() if x.id not in self._known and self._capacity_of(x)]
        return len(unreachable(new)) < len(new) or self._has_freed(n_workers, demand)

    def withdraw_request(self) -> None:
        """Let the autoscaler remove the nodes that were asked for."""
        if self._has_asked:
            self._ask_autoscaler(0)

    @property
    def _chooses_threads(self) -> bool:
        return self._wanted is None and not self._options.keys() - {"runtime_env"}

    def _default_count(self, demand: Demand) -> int:
        return min(demand.maximum, math.ceil(demand.default / max(1, self._need["CPU"])))

    def _worthwhile_count(self, demand: Demand) -> int:
        return min(demand.maximum, math.ceil(demand.worthwhile / max(1, self._need["CPU"])))

    def _has_freed(self, n_workers: int, demand: Demand) -> bool:
        """Whether enough is free to be worth new actors. Any amount of room counts only once."""
        room = n_workers + capacity(ray.available_resources(), self._need)
        useful = min(room, self._wanted or self._worthwhile_count(demand))
        if room <= self._most_room or useful < _MIN_GROWTH * n_workers or self.avoided:
            return False
        # Whoever waits for more than is free would take these workers' CPUs too.
        if any(x["state"] == "PENDING" for x in ray.util.placement_group_table().values()):
            return False
        nodes = living_nodes()
        if sum(map(self._capacity_of, nodes)) < room or unreachable(nodes):
            return False
        self._most_room = room
        return True

    def _plan(self, demand: Demand, shrink_to_fit: bool) -> _Request:
        nodes, selector = living_nodes(), self._selector
        known = frozenset(node.id for node in nodes)
        shunned = self.avoided | {x.id for x in ([] if self._private else unreachable(nodes))}
        nodes = [node for node in nodes if node.id not in shunned]
        if shunned:
            selector = {_NODE_LABEL: f"!in({','.join(sorted(shunned))})", **selector}
        room, cpus = self._free_capacity(nodes), self._need["CPU"]
        if not (room or shrink_to_fit) and self._chooses_threads and (held := callers_cpus()):
            raise ClusterFullError(held)  # other callers may hold the rest, and wait likewise
        count = self._wanted or max(1, min(self._default_count(demand), room))
        wish = self._wanted or self._worthwhile_count(demand)
        if wish > max(1, room) and not self._private:
            self._ask_autoscaler(wish)
        if count > room > 0 and count == demand.shareable and "num_cpus" not in self._options:
            cpus = math.floor(1e4 / math.ceil(count / room)) / 1e4
        elif count > room and self._private:
            shareable = None if "num_cpus" in self._options else demand.shareable
            raise InputError(shortage.on_this_machine(self._need, count, room, shareable))
        elif shrink_to_fit:
            count = max(1, min(count, room))
        if self._chooses_threads and room == sum(sizes := list(map(self._capacity_of, nodes))):
            count, cpus = threaded(count, sizes)
        return _Request(count, cpus, selector, known)

    def _request(self, request: _Request) -> PlacementGroup:
        bundles = [{**self._need, "CPU": request.cpus}] * request.count
        selectors = [request.selector] * request.count if request.selector else None
        return ray.util.placement_group(bundles, "PACK", bundle_label_selector=selectors)  # type: ignore[arg-type, unused-ignore]

    def _borrow(self, group: PlacementGroup, demand: Demand) -> WorkerPool:
        """The caller holds some of these CPUs but only waits, so the workers reserve none."""
        specs, nodes = group.bundle_specs, _by_id()
        bundles = [
            x for x in _places(group) if x[0] in nodes and nodes[x[0]].matches(self._selector)
        ]
        places = [x for x in bundles for _ in range(capacity(specs[x[1]], self._need))]
        count = self._wanted or max(1, min(self._default_count(demand), len(places)))
        if not places and self._need == {"CPU": 1}:
            places = bundles[:1]
        if not places or (count > len(places) and count != demand.shareable):
            raise InputError(
                f"this placement group has room for {len(places)} of the {count} workers; give "
                "it more bundles, lower n_workers, or check worker_options"
            )
        places = sorted((places * count)[:count])
        options = {"num_cpus": 0, "runtime_env": self._options.get("runtime_env")}
        return WorkerPool(group, places, options, max(1, int(self._need["CPU"])), True, nodes)

    def _ask_autoscaler(self, count: int) -> None:
        from ray.autoscaler.sdk import request_resources

        self._has_asked = count > 0
        request_resources(bundles=[dict(self._need)] * count)

    def _capacity_of(self, node: Node) -> int:
        return capacity(node.resources, self._need) if node.matches(self._selector) else 0

    def _free_capacity(self, nodes: list[Node]) -> int:
        room = sum(map(self._capacity_of, nodes))
        if self._private:
            return room
        # Other jobs may hold some of it. So, for a moment, do the actors that we just dropped.
        deadline = time.monotonic() + _RELEASE_SECONDS
        while (free := capacity(ray.available_resources(), self._need)) < room:
            if time.monotonic() > deadline:
                return free
            time.sleep(0.1)
        return room

    def _shortage(self, request: _Request, waited: float) -> str:
        cause = shortage.on_the_cluster(self._need, self._selector, request.count, request.cpus)
        return f"no actors have started after {waited:.0f} s; {cause}"


def threaded(n_cpus: int, node_sizes: list[int]) -> tuple[int, int]:
    """The workers, and threads for each, that use so many CPUs with few messages and few idle."""
    for threads in _THREADS:
        count = min(n_cpus // threads, sum(size // threads for size in node_sizes))
        if count >= _MIN_THREADED_WORKERS and count * threads >= _MIN_SHARE_USED * n_cpus:
            return count, threads
    return n_cpus, 1


def _places(group: PlacementGroup) -> list[tuple[str, int]]:
    nodes = ray.util.placement_group_table(group)["bundles_to_node_id"]
    return sorted((node, bundle) for bundle, node in nodes.items())


def _by_id() -> dict[str, Node]:
    return {node.id: node for node in living_nodes()}
