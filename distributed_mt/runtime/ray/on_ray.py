"""The runtime that hosts each role as a Ray actor."""

from __future__ import annotations

import functools
import logging
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic
from typing import Any, cast

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from ...errors import ClusterError
from ...kernels.threads import Threads
from ...machine import usable_cpus
from ..base import BrokenLinkError, Demand, Post, T, WorkerLostError
from ..placement import Placement
from . import actor, shipping
from .nodes import Node, living_nodes, unreachable
from .watchdog import Watchdog, all_answer, survivors
from .worker_pool import PoolPlanner, WorkerPool

_log = logging.getLogger("distributed_mt")

_MAX_HELPER_THREADS = 4  # they work while the workers wait, so they may borrow cores
_REMINDER_SECONDS = 15.0
_POLL_NODES_SECONDS = 3.0


@functools.cache
def _actor_class(role: type) -> Any:
    methods = [x for x in dir(role) if not x.startswith("_") and callable(getattr(role, x))]
    return actor.actor_class(getattr(role, "title", role.__name__), methods)


@dataclass(eq=False)
class _Actor:
    """Looks like its role, but its methods return promises. It listens once it has a `contact`."""

    role: Any
    worker: int | None
    node: str
    handle: Any
    contact: str = ""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return getattr(self.handle, name).remote


class OnRay:
    """Implements `Runtime` on the Ray that this process is connected to."""

    remote = True

    def __init__(self, placement: Placement, *, private: bool) -> None:
        self.worker_threads = Threads()
        self.helper_threads = Threads(min(_MAX_HELPER_THREADS, usable_cpus()))
        self._home = ray.get_runtime_context().get_node_id()
        self._placement = placement
        self._planner = PoolPlanner(placement, private=private)
        self._shared: dict[int, tuple[Any, Any]] = {}
        self._pool: WorkerPool | None = None
        self._actors: list[_Actor] = []  # those of replaced roles are kept for reuse
        self._hosted: dict[_Actor, tuple[Post, tuple[Any, ...]]] = {}
        self._watchdog = Watchdog()
        self._has_run = self._has_lost = self._is_announced = False
        self._polled_at = monotonic()

    @property
    def worker_nodes(self) -> Sequence[str]:
        return [node for node, _ in self._workers.places]

    def allocate(self, demand: Demand) -> None:
        self._watchdog.check_head()
        self._demand, self._secret, self._is_announced = demand, secrets.token_hex(32), False
        has_lost, self._has_lost = self._has_lost, False
        if has_lost and self._keep_survivors():
            return
        self._release()
        # Ray would ask a lost node for its copies of these, and wait for up to a minute.
        self._shared.clear()
        check = self._watchdog.check_head
        self._pool = self._planner.reserve(demand, check, shrink_to_fit=self._has_run)
        self.worker_threads = Threads(self._pool.threads)

    @contextmanager
    def hosting(self) -> Iterator[None]:
        self._hosted = {}
        yield
        self._prepare([x for x in self._hosted if not x.contact])
        self._build()
        self._hosted, self._has_run = {}, True
        if not self._is_announced:
            workers, hosts = len(self.worker_nodes), len(self._watchdog.nodes)
            self._is_announced, threads = True, self.worker_threads.count
            _log.info(
                "Running on Ray with %d worker%s%s on %d node%s.", workers, "s" * (workers != 1),
                f" of {threads} threads" * (threads > 1), hosts, "s" * (hosts != 1),
            )  # fmt: skip

    def host(self, post: Post, role: Callable[..., T], *arguments: Any) -> T:
        node = self.worker_nodes[post.worker] if post.worker is not None else post.node
        there = [x for x in self._actors if (x.worker, x.node) == (post.worker, node)]
        chosen = next((x for x in there if x.role is role and x not in self._hosted), None)
        if chosen is None:
            for other in there if post.worker is not None else []:  # it holds the worker's CPUs
                self._actors.remove(other)
                ray.kill(other.handle)
            handle = _actor_class(cast(type, role)).options(**self._options(post, node)).remote()
            self._actors.append(chosen := _Actor(role, post.worker, node, handle))
        self._hosted[chosen] = post, arguments
        return cast(T, chosen)

    def share(self, value: T, *, lasting: bool = False) -> T:
        if not lasting:
            return cast(T, ray.put(value))
        if id(value) not in self._shared:
            self._shared[id(value)] = (value, ray.put(value))
        return self._shared[id(value)][1]

    def get(self, promises: Sequence[T]) -> list[T]:
        return self._get(promises, None)

    def has_grown(self) -> bool:
        if monotonic() - self._polled_at < _POLL_NODES_SECONDS:
            return False
        self._polled_at = monotonic()
        self._watchdog.check_head()
        return self._planner.could_grow(self._workers, self._demand)

    def close(self) -> None:
        if ray.is_initialized() and not self._watchdog.head_lost:
            self._release()
            self._planner.withdraw_request()

    @property
    def _workers(self) -> WorkerPool:
        assert self._pool is not None
        return self._pool

    def _get(self, promises: Sequence[T], on_delay: Callable[[float], None] | None) -> list[T]:
        started = [x.handle for x in self._actors if x.contact]
        try:
            return self._watchdog.get(promises, started, on_delay)
        except WorkerLostError:
            self._has_lost = True
            raise

    def _release(self) -> None:
        actors, pool, self._actors, self._pool = self._actors, self._pool, [], None
        for each in actors:
            ray.kill(each.handle)
        if pool is not None:
            pool.release()

    def _keep_survivors(self) -> bool:
        """If only some actors have died, the others and the reservation can stay."""
        used, living = {x.id for x in self._watchdog.nodes}, {x.id for x in living_nodes()}
        if not used <= living - self._planner.avoided or unreachable(self._watchdog.nodes):
            return False
        if (alive := survivors([x.handle for x in self._actors])) is None:
            return False
        self._actors = [x for x, is_alive in zip(self._actors, alive, strict=True) if is_alive]
        for each in self._actors:
            each.contact = ""
        return True

    def _options(self, post: Post, node: str) -> dict[str, Any]:
        if post.worker is not None:
            return self._workers.options_of(post.worker)
        return {
            "num_cpus": 0,
            # Ray ignores a soft preference when an actor reserves nothing.
            "scheduling_strategy": NodeAffinitySchedulingStrategy(node, soft=False),
            "runtime_env": self._workers.options.get("runtime_env"),
        }

    def _prepare(self, actors: list[_Actor]) -> None:
        """Wait until these have the package, and listen."""
        if not actors:
            return
        nodes = self._workers.nodes
        self._watchdog.nodes = [nodes[id] for id in {x.node for x in self._actors} if id in nodes]
        archive = self.share(shipping.package_archive().archive, lasting=True)
        package = shipping.package_archive().digest, [archive], shipping.MIN_VERSIONS
        links = self._placement.port_range, self._secret
        promises = [x.handle.prepare.remote(*package, *links) for x in actors]
        self._reported_after = 0.0
        answers = self._get(promises, functools.partial(self._report_slow_start, promises))
        for each, (contact, missing) in zip(actors, answers, strict=True):
            if missing:
                raise ClusterError(shipping.install_advice(nodes[each.node].host, missing))
            each.contact = contact

    def _build(self) -> None:
        contacts = {post.name: x.contact for x, (post, _) in self._hosted.items()}
        promises = [
            x.handle.build.remote(
                post.name, {peer: contacts[peer] for peer in post.peers}, x.role, *arguments
            )
            for x, (post, arguments) in self._hosted.items()
        ]
        try:
            self.get(promises)
        except BrokenLinkError as error:
            if not error.was_connected:
                self._on_blocked_link(error)
            raise

    def _on_blocked_link(self, error: BrokenLinkError) -> None:
        """Refuse to start, or in a run that was going well, do without one of the two nodes."""
        ends = [
            x
            for at in (error.target, error.source)
            for x in self._actors
            if x.contact.split()[:1] == [at]
        ]
        nodes: list[Node] = [self._workers.nodes[x.node] for x in ends]
        if unreachable(nodes) or not all_answer([x.handle for x in ends]):
            return
        ports = self._placement.ports
        advice = (
            f"{error}; let the nodes reach each other on TCP ports {ports}, or change `ports`"
            if ports
            else f"{error}; actors listen on any free TCP port, so open all ports between the "
            "nodes, or name a range that is open, as in ports='20000-20999'"
        )
        spare = [node for node in nodes if node.id != self._home]
        if not self._has_run or not spare:
            raise ClusterError(advice) from None
        self._planner.avoided.add(spare[0].id)
        _log.warning("Leaving out the node at %s, because %s.", spare[0].host, advice)

    def _report_slow_start(self, promises: list[Any], waited: float) -> None:
        timeout = self._placement.startup_timeout
        if waited < min(self._reported_after + _REMINDER_SECONDS, timeout):
            return
        self._reported_after = waited
        ready = len(ray.wait(promises, num_returns=len(promises), timeout=0)[0])
        status = f"{ready} of {len(promises)} actors have started after {waited:.0f} s"
        if waited >= timeout:
            raise ClusterError(f"{status}; check worker_options, or raise startup_timeout")
        _log.warning("Waiting for the cluster: %s.", status)
