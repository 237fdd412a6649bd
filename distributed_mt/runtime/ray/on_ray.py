"""The runtime that hosts each role as a Ray actor."""

from __future__ import annotations

import functools
import logging
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, cast

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from ...errors import ClusterError
from ...kernels.threads import Threads
from ..base import Demand, T
from ..machine import usable_cpus
from ..placement import Placement
from . import actor, shipping
from .nodes import living_nodes
from .serialiser import Serialiser, can_share_memory
from .watchdog import Watchdog
from .worker_pool import PoolPlanner, WorkerPool

_log = logging.getLogger("distributed_mt")

_STEPS_AHEAD = 4
_STEPS_AT_A_TIME = 12  # calls made in a burst find the driver's caches warm
_MAX_HELPER_THREADS = 4  # they work while the workers wait, so they may borrow cores
_REMINDER_SECONDS = 15.0
_POLL_NODES_SECONDS = 3.0


@functools.cache
def _actor_class(role: type) -> Any:
    methods = [name for name in dir(role) if not name.startswith("_")]
    return actor.actor_class(role.__name__, methods)


class _RoleProxy:
    """Looks like the role, but its methods return promises."""

    def __init__(self, role: Any, handle: Any, returns: Mapping[str, int], node: str) -> None:
        self.role, self.handle, self._returns, self.node = role, handle, returns, node

    def __getattr__(self, name: str) -> Callable[..., Any]:
        count = self._returns.get(name, 1)
        submit = getattr(self.handle, name).options(num_returns=count).remote
        method = submit if count == 1 else lambda *arguments: tuple(submit(*arguments))
        setattr(self, name, method)
        return method


class OnRay:
    """Implements `Runtime` on the Ray that this process is connected to."""

    remote = True

    def __init__(self, placement: Placement, *, private: bool) -> None:
        cpus = (placement.worker_options or {}).get("num_cpus", 1)
        self.worker_threads = Threads(max(1, int(cpus)))
        self.helper_threads = Threads(min(_MAX_HELPER_THREADS, usable_cpus()))
        self._placement = placement
        self._planner = PoolPlanner(placement, private=private)
        self._archive = ray.put(shipping.package_archive().archive)
        self._shared: dict[int, tuple[Any, Any]] = {}
        self._hosted: list[_RoleProxy] = []
        self._idle: list[_RoleProxy] = []  # actors of replaced roles, kept for reuse
        self._prepared: list[Any] = []
        self._built: list[Any] = []
        self._queued: deque[Sequence[Any]] = deque()
        self._watchdog = Watchdog()
        self._has_run = False
        self._polled_at = time.monotonic()

    @property
    def n_workers(self) -> int:
        return self._pool.count

    def allocate(self, demand: Demand) -> None:
        self._watchdog.check_head()
        self.close()
        self._demand = demand
        self._pool: WorkerPool = self._planner.choose(demand, shrink_to_fit=self._has_run)

    @contextmanager
    def hosting(self) -> Iterator[None]:
        self._idle = self._hosted + self._idle
        self._hosted, self._prepared, self._built = [], [], []
        yield
        self._wait_until_built()

    def host(
        self,
        role: Callable[..., T],
        *arguments: Any,
        worker: bool,
        returns: Mapping[str, int] | None = None,
    ) -> T:
        if idle := next((other for other in self._idle if other.role is role), None):
            self._idle.remove(idle)
            handle, node = idle.handle, idle.node
        else:
            options = self._pool.options if worker else self._helper_options()
            handle, node = _actor_class(cast(type, role)).options(**options).remote(), ""
            package = shipping.package_archive().digest, [self._archive], shipping.MIN_VERSIONS
            self._prepared.append(handle.prepare.remote(*package))
        self._hosted.append(_RoleProxy(role, handle, returns or {}, node))
        self._built.append(handle.build.remote(Serialiser(), role, *arguments))
        return cast(T, self._hosted[-1])

    def share(self, value: T, *, lasting: bool = False) -> T:
        if not lasting:
            return cast(T, ray.put(value))
        if id(value) not in self._shared:
            self._shared[id(value)] = (value, ray.put(value))
        return self._shared[id(value)][1]

    def _wait_until_built(self) -> None:
        is_new = not any(role.node for role in self._hosted)
        if self._prepared:
            self._wait_until_started()
        here = ray.get_runtime_context().get_node_id()
        # A runtime environment may put an actor in a container, out of the others' reach.
        is_plain = "runtime_env" not in self._pool.options
        if all(role.node == here for role in self._hosted) and is_plain and can_share_memory():
            self._built += [role.handle.share_memory.remote() for role in self._hosted]
        self.get(self._built)
        self._has_run = True
        workers, hosts = self._pool.count, len(self._watchdog.nodes)
        if is_new:
            _log.info(
                "Running on Ray with %d worker%s on %d node%s.",
                workers, "s" * (workers != 1), hosts, "s" * (hosts != 1),
            )  # fmt: skip

    def _wait_until_started(self) -> None:
        self._reported_after = 0.0
        self._watchdog.nodes = self._pool.nodes.values()
        self._watchdog.wait(self._prepared, self._report_slow_start)
        prepared = self.get(self._prepared)
        nodes = {**self._pool.nodes, **{node.id: node for node in living_nodes()}}
        new_roles = [role for role in self._hosted if not role.node]
        for role, (node, missing) in zip(new_roles, prepared, strict=True):
            if missing:
                raise ClusterError(shipping.install_advice(nodes[node].host, missing))
            role.node = node
        self._watchdog.nodes = [
            nodes[id] for id in {role.node for role in self._hosted + self._idle} if id in nodes
        ]

    def node_of(self, role: object) -> str:
        return cast(_RoleProxy, role).node

    def pace(self, promises: Sequence[Any]) -> None:
        self._queued.append(promises)
        if len(self._queued) >= _STEPS_AHEAD + _STEPS_AT_A_TIME:
            due = [self._queued.popleft() for _ in range(_STEPS_AT_A_TIME)]
            self._watchdog.wait(due[-1])

    def get(self, promises: Sequence[T]) -> list[T]:
        self._queued.clear()
        return self._watchdog.get(promises)

    def has_grown(self) -> bool:
        if time.monotonic() - self._polled_at < _POLL_NODES_SECONDS:
            return False
        self._polled_at = time.monotonic()
        self._watchdog.check_head()
        return self._planner.could_grow(self._pool, self._demand)

    def close(self) -> None:
        hosted = self._hosted + self._idle
        self._hosted, self._idle, self._prepared, self._built = [], [], [], []
        self._queued.clear()
        for role in hosted if ray.is_initialized() and not self._watchdog.head_lost else []:
            ray.kill(role.handle)

    def _helper_options(self) -> dict[str, Any]:
        here = ray.get_runtime_context().get_node_id()
        return {
            "num_cpus": 0,
            # Ray ignores a soft preference when an actor reserves nothing.
            "scheduling_strategy": NodeAffinitySchedulingStrategy(here, soft=False),
            "runtime_env": self._pool.options.get("runtime_env"),
        }

    def _report_slow_start(self, waited: float) -> None:
        if (
            waited < self._reported_after + _REMINDER_SECONDS
            and waited < self._placement.startup_timeout
        ):
            return
        self._reported_after = waited
        ready = len(ray.wait(self._prepared, num_returns=len(self._prepared), timeout=0)[0])
        cpus = self._pool.count * self._pool.options["num_cpus"]
        status = (
            f"{ready} of {len(self._prepared)} actors have started after {waited:.0f} s; the "
            f"workers need {cpus:g} CPUs, and the cluster has "
            f"{ray.cluster_resources().get('CPU', 0):g}"
        )
        if waited >= self._placement.startup_timeout:
            raise ClusterError(
                f"{status}; add nodes, lower n_workers, check worker_options, "
                "or raise startup_timeout"
            )
        _log.warning("Waiting for the cluster: %s.", status)
