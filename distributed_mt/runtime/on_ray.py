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

from ..errors import ClusterError
from ..kernels.threads import Threads
from . import actor, shipping
from .base import Demand, T
from .courier import Courier, can_share_memory
from .machine import usable_cpus
from .nodes import living_nodes
from .placement import Placement
from .staffing import Staff, Staffing
from .watch import Watch

_log = logging.getLogger("distributed_mt")

_STEPS_AHEAD = 4
_STEPS_AT_A_TIME = 12  # calls made in a burst find the driver's caches warm
_MOST_HELPER_THREADS = 4  # they work while the workers wait, so they may borrow cores
_REMIND_EVERY = 15.0
_LOOK_FOR_NODES_EVERY = 3.0


@functools.cache
def _actor_class(role: type) -> Any:
    methods = [name for name in dir(role) if not name.startswith("_")]
    return actor.actor_class(role.__name__, methods)


class _StandIn:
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
        self.helper_threads = Threads(min(_MOST_HELPER_THREADS, usable_cpus()))
        self._placement = placement
        self._staffing = Staffing(placement, private=private)
        self._archive = ray.put(shipping.parcel().archive)
        self._shared: dict[int, tuple[Any, Any]] = {}
        self._hosted: list[_StandIn] = []
        self._vacant: list[_StandIn] = []
        self._prepared: list[Any] = []
        self._built: list[Any] = []
        self._queued: deque[Sequence[Any]] = deque()
        self._watch = Watch()
        self._has_run = False
        self._looked = time.monotonic()

    @property
    def n_workers(self) -> int:
        return self._staff.count

    def allocate(self, demand: Demand) -> None:
        self._watch.check_head()
        self.close()
        self._demand = demand
        self._staff: Staff = self._staffing.choose(demand, settle=self._has_run)

    @contextmanager
    def hosting(self) -> Iterator[None]:
        self._vacant = self._hosted + self._vacant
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
        if vacant := next((other for other in self._vacant if other.role is role), None):
            self._vacant.remove(vacant)
            handle, node = vacant.handle, vacant.node
        else:
            options = self._staff.options if worker else self._helper_options()
            handle, node = _actor_class(cast(type, role)).options(**options).remote(), ""
            parcel = shipping.parcel().digest, [self._archive], shipping.LEAST_VERSIONS
            self._prepared.append(handle.prepare.remote(*parcel))
        self._hosted.append(_StandIn(role, handle, returns or {}, node))
        self._built.append(handle.build.remote(Courier(), role, *arguments))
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
            self._place_newcomers()
        here = ray.get_runtime_context().get_node_id()
        # A runtime environment may put an actor in a container, out of the others' reach.
        is_plain = "runtime_env" not in self._staff.options
        if all(role.node == here for role in self._hosted) and is_plain and can_share_memory():
            self._built += [role.handle.share_memory.remote() for role in self._hosted]
        self.get(self._built)
        self._has_run = True
        workers, hosts = self._staff.count, len(self._watch.nodes)
        if is_new:
            _log.info(
                "Running on Ray with %d worker%s on %d node%s.",
                workers, "s" * (workers != 1), hosts, "s" * (hosts != 1),
            )  # fmt: skip

    def _place_newcomers(self) -> None:
        self._told = 0.0
        self._watch.nodes = self._staff.nodes.values()
        self._watch.wait(self._prepared, self._still_starting)
        prepared = self.get(self._prepared)
        nodes = {**self._staff.nodes, **{node.id: node for node in living_nodes()}}
        newcomers = [role for role in self._hosted if not role.node]
        for role, (node, lacking) in zip(newcomers, prepared, strict=True):
            if lacking:
                raise ClusterError(shipping.install_advice(nodes[node].host, lacking))
            role.node = node
        self._watch.nodes = [
            nodes[id] for id in {role.node for role in self._hosted + self._vacant} if id in nodes
        ]

    def node_of(self, role: object) -> str:
        return cast(_StandIn, role).node

    def pace(self, promises: Sequence[Any]) -> None:
        self._queued.append(promises)
        if len(self._queued) >= _STEPS_AHEAD + _STEPS_AT_A_TIME:
            due = [self._queued.popleft() for _ in range(_STEPS_AT_A_TIME)]
            self._watch.wait(due[-1])

    def get(self, promises: Sequence[T]) -> list[T]:
        self._queued.clear()
        return self._watch.get(promises)

    def has_grown(self) -> bool:
        if time.monotonic() - self._looked < _LOOK_FOR_NODES_EVERY:
            return False
        self._looked = time.monotonic()
        self._watch.check_head()
        return self._staffing.could_grow(self._staff, self._demand)

    def close(self) -> None:
        hosted = self._hosted + self._vacant
        self._hosted, self._vacant, self._prepared, self._built = [], [], [], []
        self._queued.clear()
        for role in hosted if ray.is_initialized() and not self._watch.is_beheaded else []:
            ray.kill(role.handle)

    def _helper_options(self) -> dict[str, Any]:
        here = ray.get_runtime_context().get_node_id()
        return {
            "num_cpus": 0,
            # Ray ignores a soft preference when an actor reserves nothing.
            "scheduling_strategy": NodeAffinitySchedulingStrategy(here, soft=False),
            "runtime_env": self._staff.options.get("runtime_env"),
        }

    def _still_starting(self, waited: float) -> None:
        if waited < self._told + _REMIND_EVERY and waited < self._placement.startup_timeout:
            return
        self._told = waited
        ready = len(ray.wait(self._prepared, num_returns=len(self._prepared), timeout=0)[0])
        cpus = self._staff.count * self._staff.options["num_cpus"]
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
