"""From a placement to a runtime."""

from __future__ import annotations

from .base import Runtime
from .in_process import InProcess
from .placement import Placement


def open_runtime(placement: Placement) -> Runtime:
    """The runtime that `placement` asks for. Ray is imported only if it is one on Ray."""
    if placement.cluster is None:
        return InProcess(placement.local_threads())
    from .ray.connection import connect

    connection = connect(placement.cluster, timeout=placement.startup_timeout)
    from .ray.on_ray import OnRay  # after `connect`, which imports Ray without its side effects

    return OnRay(placement, private=connection.private)
