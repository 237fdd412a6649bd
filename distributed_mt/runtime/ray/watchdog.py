"""Waiting for actors without ever hanging in silence."""

from __future__ import annotations

import logging
import re
import time
from collections.abc import Callable, Collection, Sequence
from typing import Any

import ray

from ...errors import ClusterError
from ..base import WorkerLostError
from .nodes import Node, living_nodes, unreachable
from .serialiser import Serialiser

_log = logging.getLogger("distributed_mt")

_POLL_SECONDS = 1.0
_UNREACHABLE_SECONDS = 4.0
_REMINDER_SECONDS = 120.0
_ROLES = re.compile("ReplicaGroup|Coordinator|ParameterServer|WholeLadders|Annealer")


class Watchdog:
    """Waits for promises, and meanwhile probes `nodes` and the parts of Ray that the driver needs.

    Ray ends the driver's whole process soon after it loses its head or its own node's daemon, so
    a run has to notice first if it is to save itself.
    """

    def __init__(self) -> None:
        self.nodes: Collection[Node] = ()
        self.head_lost = False
        context = ray.get_runtime_context()
        host, _, port = context.gcs_address.rpartition(":")
        own = [node for node in living_nodes() if node.id == context.get_node_id()]
        self._required = [Node("head", host.strip("[]"), int(port), {}, {}), *own]
        logging.getLogger("ray._private.worker").addFilter(_should_log)

    def check_head(self) -> None:
        """Raise if the run cannot go on with this Ray."""
        for _ in range(2):
            if all(node.answers() for node in self._required):
                return
            time.sleep(_POLL_SECONDS)
        self.head_lost = True
        raise ClusterError(
            "Ray's head, or its daemon on this machine, stopped answering; start Ray again from "
            "a new process, and resume the run if it has a folder"
        )

    def wait(
        self, promises: Sequence[Any], on_delay: Callable[[float], None] | None = None
    ) -> None:
        """Return once all `promises` are settled. `on_delay` is told the seconds waited."""
        began = reminded = time.monotonic()
        unreachable_since: dict[str, float] = {}
        pending = list(promises)
        while pending := ray.wait(
            pending, num_returns=len(pending), timeout=_POLL_SECONDS, fetch_local=False
        )[1]:
            self.check_head()
            now = time.monotonic()
            lost = unreachable(self.nodes)
            unreachable_since = {node.id: unreachable_since.get(node.id, now) for node in lost}
            for node in lost:
                if time.monotonic() - unreachable_since[node.id] >= _UNREACHABLE_SECONDS:
                    raise _node_lost(node)
            if on_delay is not None:
                on_delay(now - began)
            elif now - reminded > _REMINDER_SECONDS:
                reminded = now
                _log.warning("Still waiting after %.0f s; the workers' nodes answer.", now - began)

    def get(self, promises: Sequence[Any]) -> list[Any]:
        """The values of `promises`, with any failure of a role as a `WorkerLostError`."""
        self.wait(promises)
        while True:
            try:
                return list(
                    map(
                        Serialiser().deserialise,
                        ray.get(list(promises), timeout=_UNREACHABLE_SECONDS),
                    )
                )
            except ray.exceptions.GetTimeoutError:  # a large value is still on its way
                if lost := unreachable(self.nodes):
                    raise _node_lost(lost[0]) from None
            except ray.exceptions.RayError as error:
                self.check_head()
                raise WorkerLostError(_cause(error)) from error


def _node_lost(node: Node) -> WorkerLostError:
    return WorkerLostError(f"the node at {node.host} stopped answering")


def _should_log(record: logging.LogRecord) -> bool:
    """False for Ray's complaint about each queued call that failed, whose cause we report once."""
    message = record.getMessage()
    return not (message.startswith("Unhandled error") and _ROLES.search(message))


def _cause(error: BaseException) -> str:
    """The failure at the root of a chain of dependent calls, on one line."""
    while isinstance(error, ray.exceptions.RayTaskError):
        error = error.cause
    if isinstance(error, ray.exceptions.RayActorError):
        facts = dict(line.strip().partition(": ")[::2] for line in str(error).splitlines())
        if "class_name" in facts:
            reason = str(error).strip().splitlines()[-1]
            return f"a {facts['class_name']} on {facts.get('ip', 'a node')} died ({reason[:240]})"
    return f"{type(error).__name__}: {' '.join(str(error).split())[:400]}"
