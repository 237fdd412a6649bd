"""What a runtime offers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from ..errors import ClusterError
from ..kernels.threads import Threads

T = TypeVar("T")


class WorkerLostError(ClusterError):
    """A role failed or went out of reach. Its work since the last snapshot can be done again."""


@dataclass(frozen=True)
class Demand:
    """How many workers a job can use.

    Attributes:
        usual: How many it takes by default if the CPUs allow.
        most: How many it can keep busy at all.
        shareable: A count that it may have even if the workers must share CPUs.
    """

    usual: int
    most: int
    shareable: int | None = None


class Runtime(Protocol):
    """Hosts roles. A hosted role's methods may return promises, which other roles accept."""

    remote: bool
    """Whether roles live in other processes."""
    worker_threads: Threads
    helper_threads: Threads

    def recruit(self, demand: Demand) -> int:
        """Drop all hosted roles and, unless they were vacated, settle anew how many workers."""

    def vacate(self) -> None:
        """Drop all hosted roles, but keep their places, and the number of workers, for the next."""

    def host(
        self,
        role: Callable[..., T],
        *arguments: Any,
        worker: bool,
        returns: Mapping[str, int] | None = None,
    ) -> T:
        """Build a role. `returns` has the tuple lengths of methods that return several messages."""

    def share(self, value: T, *, lasting: bool = False) -> T:
        """Send a value once for all the roles that get it, and if `lasting` for later recruits."""

    def start(self) -> None:
        """Wait until every hosted role is built."""

    def node_of(self, role: object) -> str:
        """Which machine hosts a role."""

    def pace(self, promises: Sequence[Any]) -> None:
        """Note a step's last results, and wait if too many steps are queued."""

    def get(self, promises: Sequence[T]) -> list[T]:
        """Wait for results. Raises `WorkerLostError` if one will never come."""

    def has_grown(self) -> bool:
        """Whether recruiting again would now give more computing power."""

    def close(self) -> None:
        """Drop all hosted roles."""
