"""Turn the `cluster` option into a Ray that this process is connected to."""

from __future__ import annotations

import threading
from dataclasses import dataclass

from ...errors import InputError
from . import joining, private_ray, ray_driver


@dataclass(frozen=True)
class Connection:
    """The Ray in use. `private` is true when this package started it."""

    private: bool


@dataclass(frozen=True)
class _Joined:
    """A cluster that this package joined, and may therefore leave."""

    address: str
    session: tuple[str, str]


_lock = threading.Lock()
_joined: _Joined | None = None


def connect(cluster: str, *, timeout: float) -> Connection:
    """Initialise Ray for `cluster`: "local", "auto" or the host:port of a head.

    A connection is kept for later calls. One that this package made gives way when another
    cluster is asked for; one that the caller made is never closed.

    Raises `InputError` for a request that cannot be met, and `ClusterError` when Ray fails or
    takes more than `timeout` seconds.
    """
    if cluster not in ("local", "auto"):
        joining.check_address(str(cluster))
    if ray_driver.is_client():
        raise InputError(
            "this program is connected through Ray Client, which is not supported; run it on a "
            "node of the cluster, through `ray job submit`, or within a Ray task, with "
            'cluster="auto".'
        )
    with _lock:
        if ray_driver.is_attached() and not _is_current(cluster):
            _leave(cluster)
        if not ray_driver.is_attached():
            _enter(cluster, timeout)
        return Connection(private=private_ray.is_running())


def _is_current(cluster: str) -> bool:
    if cluster == "auto":
        return True
    if cluster == "local":
        return private_ray.is_running()
    return cluster == _current_address() or _joined == _Joined(cluster, _session())


def _enter(cluster: str, timeout: float) -> None:
    global _joined
    if cluster == "local":
        private_ray.start(timeout)
    else:
        address = joining.find_address() if cluster == "auto" else cluster
        joining.join(address, timeout)
        _joined = _Joined(address, _session())


def _leave(cluster: str) -> None:
    if not private_ray.is_running() and not (_joined and _joined.session == _session()):
        raise InputError(
            f"cluster={cluster!r} cannot be used, because this program has already initialised "
            f'Ray at {_current_address()}; pass cluster="auto" to use that, '
            "or call ray.shutdown() first."
        )
    ray_driver.import_ray().shutdown()


def _current_address() -> str:
    return ray_driver.import_ray().get_runtime_context().gcs_address


def _session() -> tuple[str, str]:
    """What tells this `ray.init` from any other, on the same cluster or not."""
    context = ray_driver.import_ray().get_runtime_context()
    return context.get_node_id(), context.get_job_id()
