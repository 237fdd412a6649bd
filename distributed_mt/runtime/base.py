"""What a runtime offers."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, TypeVar

from ..errors import ClusterError
from ..kernels.jit import Array
from ..kernels.threads import Threads

T = TypeVar("T")

Message: TypeAlias = Sequence[Any]
"""Arrays of numbers, any of which may be None."""


class WorkerLostError(ClusterError):
    """A role failed or went out of reach. The current segment can be done again."""


class ClusterFullError(ClusterError):
    """No worker fits, but the Ray task or actor that asks for them holds `n_cpus` of its own."""

    def __init__(self, n_cpus: int) -> None:
        super().__init__(n_cpus)
        self.n_cpus = n_cpus


class BrokenLinkError(WorkerLostError):
    """The role that listens at the host:port `source` cannot reach the one at `target`."""

    def __init__(self, source: str, target: str, was_connected: bool) -> None:
        super().__init__(source, target, was_connected)
        self.source, self.target, self.was_connected = source, target, was_connected

    def __str__(self) -> str:
        fault = "lost its link to" if self.was_connected else "cannot connect to"
        return f"the actor at {self.source} {fault} the one at {self.target}"


@dataclass(frozen=True)
class Demand:
    """How many CPUs and workers a job can use.

    Attributes:
        default: How many CPUs it takes by default, if they are there.
        maximum: How many workers it can keep busy at all.
        shareable: A count that it may have even if the workers must share CPUs.
        worthwhile: How many CPUs its work can fill, so that a cluster should grow to them.
    """

    default: int
    maximum: int
    shareable: int | None = None
    worthwhile: int = 1


@dataclass(frozen=True)
class Post:
    """Where a role is to live, and whom it talks to.

    Attributes:
        name: What its peers call it.
        worker: The number of the worker whose CPUs it takes, if any.
        node: Where it lives otherwise.
        peers: The names of those that it links to. If there are any, the role's first argument
            is its `Links`.
    """

    name: str
    worker: int | None = None
    node: str = ""
    peers: tuple[str, ...] = ()


class Links(Protocol):
    """A role's links to its peers. The messages of each arrive in the order that it sent them."""

    def send(self, peers: Sequence[str], message: Message, *, slot: Hashable) -> None:
        """Does not wait. The arrays must stay as they are until the peers have had them.

        A message may take the memory of the last one in its `slot`, which must have been read.
        """

    def shared_zeros(self, like: Array) -> Array:
        """An array that peers on this machine read in place. It may take the last one's memory."""

    def receive(self, peer: str) -> Message:
        """The peer's next message, read-only. Raises `BrokenLinkError` if none can come."""


class Runtime(Protocol):
    """Hosts roles. A hosted role's methods may return promises, for `get`."""

    remote: bool
    """Whether roles live in other processes."""
    worker_threads: Threads
    helper_threads: Threads

    @property
    def worker_nodes(self) -> Sequence[str]:
        """The node of each worker that `allocate` chose. Those of one node are adjacent."""

    def allocate(self, demand: Demand) -> None:
        """Drop all hosted roles, and choose the workers for the cluster as it is."""

    def hosting(self) -> AbstractContextManager[None]:
        """The scope in which roles are hosted. They can be called once it has ended.

        Its roles replace those of the scope before, and reuse their actors.
        """

    def host(self, post: Post, role: Callable[..., T], *arguments: Any) -> T:
        """Build a role."""

    def share(self, value: T, *, lasting: bool = False) -> T:
        """Send a value once for all the roles that get it, and if `lasting` for later ones too."""

    def get(self, promises: Sequence[T]) -> list[T]:
        """Wait for results. Raises what a role raised, or `WorkerLostError` if one is gone."""

    def has_grown(self) -> bool:
        """Whether allocating again would now give more computing power."""

    def close(self) -> None:
        """Drop all hosted roles."""
