"""Waiting for actors without ever hanging in silence."""

from __future__ import annotations

import logging
import re
import time
from collections.abc import Callable, Collection, Sequence
from itertools import compress
from typing import Any, NoReturn

import ray

from ...errors import ClusterError
from ..base import BrokenLinkError, WorkerLostError
from .nodes import Node, living_nodes, unreachable

_log = logging.getLogger("distributed_mt")

_POLL_SECONDS = 1.0
_UNREACHABLE_SECONDS = 4.0
_PULSE_EVERY_SECONDS, _CHECKS_UNTIL_FROZEN = 3.0, 12
_SETTLING_SECONDS = 2.0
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

    def get(
        self,
        promises: Sequence[Any],
        actors: Sequence[Any],
        on_delay: Callable[[float], None] | None = None,
    ) -> list[Any]:
        """The values of `promises`. Raises what a role raised, or else any `WorkerLostError`.

        In a long wait, the `actors` must show signs of life, and `on_delay` is told its seconds.
        """
        began = reminded = time.monotonic()
        unreachable_since: dict[str, float] = {}
        pulse = _Pulse(actors)
        while True:
            try:
                return ray.get(list(promises), timeout=_POLL_SECONDS)
            except ray.exceptions.RayError as error:
                if not isinstance(error, ray.exceptions.GetTimeoutError):
                    self._raise_first_cause(promises, error)
            self.check_head()
            now, lost = time.monotonic(), unreachable(self.nodes)
            unreachable_since = {node.id: unreachable_since.get(node.id, now) for node in lost}
            for node in lost:
                if time.monotonic() - unreachable_since[node.id] >= _UNREACHABLE_SECONDS:
                    raise _node_lost(node)
            pulse.check()
            if on_delay is not None:
                on_delay(now - began)
            elif now - reminded > _REMINDER_SECONDS:
                reminded = now
                _log.warning("Still waiting after %.0f s; the actors answer.", now - began)

    def _raise_first_cause(self, promises: Sequence[Any], first: BaseException) -> NoReturn:
        """One failure breaks the links of all the other roles, and they may report it sooner."""
        self.check_head()
        ready = ray.wait(list(promises), num_returns=len(promises), timeout=_POLL_SECONDS)[0]
        errors = [error for promise in ready if (error := _error_of(promise))] or [first]
        error = min(errors, key=lambda x: _distance_from_cause(_unwrapped(x)))
        if isinstance(cause := _unwrapped(error), ray.exceptions.RayError):
            raise WorkerLostError(_in_one_line(cause)) from error
        raise cause from error


class _Pulse:
    """Tells a frozen actor from a busy one, which answers on another thread."""

    def __init__(self, actors: Sequence[Any]) -> None:
        self._actors, self._asked_at = actors, time.monotonic()
        self._pending: list[Any] = []
        self._n_checks = 0

    def check(self) -> None:
        """Call this about once a second. A pause of the driver itself then counts for nothing."""
        if self._pending:
            self._pending = ray.wait(self._pending, num_returns=len(self._pending), timeout=0)[1]
        self._n_checks += 1
        if self._pending and self._n_checks > _CHECKS_UNTIL_FROZEN:
            raise WorkerLostError(f"an actor has not answered for {self._n_checks} s")
        if not self._pending and time.monotonic() - self._asked_at > _PULSE_EVERY_SECONDS:
            self._pending = [actor.is_idle.remote(0) for actor in self._actors]
            self._n_checks, self._asked_at = 0, time.monotonic()


def all_answer(actors: Sequence[Any]) -> bool:
    """Whether these are neither dead nor frozen, however busy they are."""
    try:
        ray.get([actor.is_idle.remote(0) for actor in actors], timeout=_UNREACHABLE_SECONDS)
    except ray.exceptions.RayError:
        return False
    return True


def survivors(actors: Sequence[Any]) -> list[bool] | None:
    """Whether each actor is alive, or None if one is neither dead nor soon free for new work."""
    answers = [actor.is_idle.remote(_SETTLING_SECONDS) for actor in actors]
    if ray.wait(answers, num_returns=len(answers), timeout=_SETTLING_SECONDS + _POLL_SECONDS)[1]:
        return None
    alive = [_error_of(answer) is None for answer in answers]
    return alive if all(ray.get(list(compress(answers, alive)))) else None


def _error_of(promise: Any) -> BaseException | None:
    try:
        ray.get(promise, timeout=_POLL_SECONDS)
    except ray.exceptions.RayError as error:
        return error
    return None


def _unwrapped(error: BaseException) -> BaseException:
    while isinstance(error, ray.exceptions.RayTaskError):
        error = error.cause
    return error


def _distance_from_cause(error: BaseException) -> int:
    """A role's own error comes before a death, and that before the broken links that follow."""
    return 2 if isinstance(error, BrokenLinkError) else isinstance(error, ray.exceptions.RayError)


def _node_lost(node: Node) -> WorkerLostError:
    return WorkerLostError(f"the node at {node.host} stopped answering")


def _should_log(record: logging.LogRecord) -> bool:
    """False for Ray's complaint about each further call that failed, whose cause we report once."""
    message = record.getMessage()
    return not (message.startswith("Unhandled error") and _ROLES.search(message))


def _in_one_line(error: BaseException) -> str:
    if isinstance(error, ray.exceptions.RayActorError):
        facts = dict(line.strip().partition(": ")[::2] for line in str(error).splitlines())
        if "class_name" in facts:
            reason = str(error).strip().splitlines()[-1]
            return f"a {facts['class_name']} on {facts.get('ip', 'a node')} died ({reason[:240]})"
    return f"{type(error).__name__}: {' '.join(str(error).split())[:400]}"
