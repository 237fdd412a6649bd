"""Waiting for actors without ever hanging in silence."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Collection, Sequence
from typing import Any

import ray

from .base import WorkerLostError
from .courier import Courier
from .nodes import Node, silent

_log = logging.getLogger("distributed_mt")

_LOOK_EVERY = 2.0
_SILENT_FOR = 6.0
_REMIND_EVERY = 120.0


def wait(
    promises: Sequence[Any],
    nodes: Collection[Node],
    on_delay: Callable[[float], None] | None = None,
) -> None:
    """Return once all `promises` are settled, or raise if one of `nodes` stops answering.

    `on_delay` is told the seconds waited, every few seconds.
    """
    began = reminded = time.monotonic()
    silent_since: dict[str, float] = {}
    pending = list(promises)
    while pending := ray.wait(
        pending, num_returns=len(pending), timeout=_LOOK_EVERY, fetch_local=False
    )[1]:
        now = time.monotonic()
        quiet = silent(nodes)
        silent_since = {node.id: silent_since.get(node.id, now) for node in quiet}
        for node in quiet:
            if time.monotonic() - silent_since[node.id] >= _SILENT_FOR:
                raise WorkerLostError(f"the node at {node.host} stopped answering")
        if on_delay is not None:
            on_delay(now - began)
        elif now - reminded > _REMIND_EVERY:
            reminded = now
            _log.warning("Still waiting for workers after %.0f s; their nodes answer.", now - began)


def get(promises: Sequence[Any], nodes: Collection[Node]) -> list[Any]:
    """The values of `promises`, with any failure as a `WorkerLostError`."""
    wait(promises, nodes)
    while True:
        try:
            return list(map(Courier().open, ray.get(list(promises), timeout=_SILENT_FOR)))
        except ray.exceptions.GetTimeoutError:  # a large value is still on its way
            if quiet := silent(nodes):
                raise WorkerLostError(f"the node at {quiet[0].host} stopped answering") from None
        except ray.exceptions.RayError as error:
            raise WorkerLostError(_cause(error)) from error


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
