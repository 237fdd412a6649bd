"""The nodes of a cluster: how many workers they hold, and whether they can be reached."""

from __future__ import annotations

import math
import socket
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import ray

_PROBE_SECONDS = 2.0


@dataclass(frozen=True)
class Node:
    """A node that Ray believes to be alive."""

    id: str
    host: str
    port: int
    resources: Mapping[str, float]
    labels: Mapping[str, str]

    def answers(self) -> bool:
        """Whether its Ray daemon accepts a connection from here."""
        try:
            socket.create_connection((self.host, self.port), _PROBE_SECONDS).close()
        except OSError:
            return False
        return True

    def matches(self, selector: Mapping[str, str]) -> bool:
        """Whether a Ray label selector admits it: "a", "!a", "in(a,b)" or "!in(a,b)" per label."""
        for label, condition in selector.items():
            wanted = condition.removeprefix("!")
            values = wanted[3:-1].split(",") if wanted.startswith("in(") else [wanted]
            if (self.labels.get(label) in [x.strip() for x in values]) == condition.startswith("!"):
                return False
        return True


def living_nodes() -> list[Node]:
    """Every node that Ray has not given up on."""
    return [
        Node(
            node["NodeID"],
            node["NodeManagerAddress"],
            node["NodeManagerPort"],
            node["Resources"],
            node.get("Labels", {}),
        )
        for node in ray.nodes()
        if node["Alive"]
    ]


def unreachable(nodes: Collection[Node]) -> list[Node]:
    """The nodes that do not answer. Ray itself takes a minute to notice one that is cut off."""
    with ThreadPoolExecutor(64) as pool:
        answers = pool.map(Node.answers, nodes)
        return [node for node, answered in zip(nodes, answers, strict=True) if not answered]


def worker_resources(options: Mapping[str, Any]) -> dict[str, float]:
    """The resources that one worker reserves, by Ray's names for them."""
    amounts = {
        "CPU": options.get("num_cpus", 1),
        "GPU": options.get("num_gpus", 0),
        "memory": options.get("memory", 0),
        **options.get("resources", {}),
    }
    return {name: amount for name, amount in amounts.items() if amount}


def capacity(resources: Mapping[str, float], need: Mapping[str, float]) -> int:
    """How many workers fit in `resources`."""
    return min(math.floor(resources.get(name, 0) / amount + 1e-6) for name, amount in need.items())


def callers_cpus() -> int:
    """The whole CPUs of the Ray task or actor that this process runs, if any."""
    try:
        return int(ray.get_runtime_context().get_assigned_resources().get("CPU", 0))
    except AssertionError:  # Ray's answer to a driver
        return 0
