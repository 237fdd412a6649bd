"""What a runtime offers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from ..errors import ClusterError
from ..kernels.threads import Threads

T = TypeVar("T")


class WorkerLostError(ClusterError):
    """A role failed or went out of reach. The current segment can be done again."""


@dataclass(frozen=True)
class Demand:
    """How many workers a job can use.

    Attributes:
        default: How many it takes by default if the CPUs allow.
        maximum: How many it can keep busy at all.
        shareable: A count that it may have even if the workers must share CPUs.
    """

    default: int
    maximum: int
    shareable: int | None = None


class Runtime(Protocol):
    """Hosts roles. A hosted role's methods may return promises, which other roles accept."""

    remote: bool
    """Whether roles live in other processes."""
    worker_threads: Threads
    helper_threads: Threads

    @property
    def n_workers(self) -> int:
        """How many workers the last `allocate` chose."""

    def allocate(self, demand: Demand) -> None:
        """Drop all hosted roles, and choose the workers for the cluster as it is."""

    def hosting(self) -> AbstractContextManager[None]:
        """The scope in which roles are hosted.

        Its roles replace those of the scope before, and reuse their actors. At its end it waits
        until every role is built.
        """

    def host(
        self,
        role: Callable[..., T],
        *arguments: Any,
        worker: bool,
        returns: Mapping[str, int] | None = None,
    ) -> T:
        """Build a role. `returns` has the tuple lengths of methods that return several messages."""

    def share(self, value: T, *, lasting: bool = False) -> T:
        """Send a value once for all the roles that get it, and if `lasting` for later attempts."""

    def node_of(self, role: object) -> str:
        """Which machine hosts a role."""

    def pace(self, promises: Sequence[Any]) -> None:
        """Note a step's last results, and wait if too many steps are queued."""

    def get(self, promises: Sequence[T]) -> list[T]:
        """Wait for results. Raises `WorkerLostError` if one will never come."""

    def has_grown(self) -> bool:
        """Whether allocating again would now give more computing power."""

    def close(self) -> None:
        """Drop all hosted roles."""
