"""How many workers to start on a cluster, and with which Ray options."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from typing import Any

import ray

from ...errors import InputError
from ..base import Demand
from ..placement import Placement
from .nodes import Node, capacity, living_nodes, unreachable, worker_resources

_NODE_LABEL = "ray.io/node-id"
_RELEASE_SECONDS = 2.0


@dataclass(frozen=True)
class WorkerPool:
    """`count` workers with these actor `options`, chosen when the cluster had these `nodes`."""

    count: int
    options: dict[str, Any]
    nodes: dict[str, Node]


class PoolPlanner:
    """Fits the user's request for workers to the cluster's current nodes."""

    def __init__(self, placement: Placement, *, private: bool) -> None:
        self._wanted = placement.n_workers
        self._options = dict(placement.worker_options or {})
        self._need = worker_resources(self._options)
        self._private = private

    def choose(self, demand: Demand, *, shrink_to_fit: bool) -> WorkerPool:
        """Choose the workers. With `shrink_to_fit`, take what there is and do not wait for more."""
        nodes = living_nodes()
        cut_off = [] if self._private else unreachable(nodes)
        nodes = [node for node in nodes if node not in cut_off]
        room = self._free_capacity(nodes)
        options = {"num_cpus": 1, **self._options, "scheduling_strategy": "SPREAD"}
        if cut_off:
            avoid = {_NODE_LABEL: f"!in({','.join(node.id for node in cut_off)})"}
            options["label_selector"] = {**avoid, **options.get("label_selector", {})}
        count = self._wanted or max(1, min(demand.default, room))
        if count > room > 0 and count == demand.shareable and "num_cpus" not in self._options:
            options["num_cpus"] = math.floor(1e4 / math.ceil(count / room)) / 1e4
        elif count > room and self._private:
            raise InputError(self._too_many_message(count, room, demand))
        elif shrink_to_fit:
            count = max(1, min(count, room))
        return WorkerPool(count, options, {node.id: node for node in nodes})

    def could_grow(self, pool: WorkerPool, demand: Demand) -> bool:
        """Whether a node has joined that would take work off `pool`."""
        sharing = pool.options["num_cpus"] < self._need["CPU"]
        if self._private or not (sharing or pool.count < (self._wanted or demand.default)):
            return False
        new = [
            node for node in living_nodes() if node.id not in pool.nodes and self._capacity_of(node)
        ]
        return len(unreachable(new)) < len(new)

    def _capacity_of(self, node: Node) -> int:
        admitted = node.matches(self._options.get("label_selector", {}))
        return capacity(node.resources, self._need) if admitted else 0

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

    def _too_many_message(self, count: int, room: int, demand: Demand) -> str:
        each = ", ".join(f"{amount:g} {name}" for name, amount in self._need.items())
        if not room:
            return f"this machine has no room for a worker that needs {each}; change worker_options"
        advice = f"use n_workers={room} or fewer"
        if demand.shareable and demand.shareable > room and "num_cpus" not in self._options:
            advice += f", or n_workers={demand.shareable} for one per temperature on shared CPUs"
        return f"n_workers={count} at {each} each is more than this machine holds; {advice}"
