"""What a runtime offers, and the options that choose one."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from .. import checks
from ..errors import ClusterError, InputError
from ..kernels.threads import Threads
from .machine import usable_cpus

T = TypeVar("T")

LAYOUTS = ("temperatures", "ladders")
_WORKER_OPTIONS = ("num_cpus", "num_gpus", "memory", "resources", "label_selector", "runtime_env")


class WorkerLostError(ClusterError):
    """A role failed or went out of reach. Its work since the last snapshot can be done again."""


@dataclass(frozen=True, kw_only=True)
class Placement:
    """Where a run is carried out. Nothing here can change its result."""

    cluster: str | None = None
    n_workers: int | None = None
    layout: str = "temperatures"
    worker_options: Mapping[str, Any] | None = None
    startup_timeout: float = 300.0

    def __post_init__(self) -> None:
        if self.cluster is not None and not isinstance(self.cluster, str):
            raise InputError(
                f"cluster={self.cluster!r} is not valid; give None, 'local', 'auto' or host:port"
            )
        if self.n_workers is not None:
            object.__setattr__(self, "n_workers", checks.whole_number("n_workers", self.n_workers))
        checks.choice("layout", self.layout, LAYOUTS)
        checks.number("startup_timeout", self.startup_timeout, positive=True)
        if self.worker_options is not None:
            self._check_worker_options(self.worker_options)

    def local_threads(self) -> Threads:
        """The threads for work that is done in this process."""
        return Threads((self.cluster is None and self.n_workers) or usable_cpus())

    def _check_worker_options(self, options: Any) -> None:
        if not isinstance(options, Mapping) or set(options) - set(_WORKER_OPTIONS):
            raise InputError(
                f"worker_options is not valid ({options!r}); give a mapping whose keys are among "
                + ", ".join(_WORKER_OPTIONS)
            )
        if options and self.cluster is None:
            raise InputError("worker_options applies only on Ray; leave it out, or set cluster")
        for name in ("num_cpus", "num_gpus", "memory"):
            checks.number(name, options.get(name, 1), positive=name == "num_cpus")
        for name in ("resources", "label_selector", "runtime_env"):
            if not isinstance(options.get(name, {}), Mapping):
                raise InputError(f"{name} in worker_options is not valid; give a mapping")
        for name, amount in options.get("resources", {}).items():
            checks.number(f"resources[{name!r}]", amount)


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
