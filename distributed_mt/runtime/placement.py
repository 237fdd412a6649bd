"""The options that choose a runtime."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .. import checks
from ..errors import InputError
from ..kernels.threads import Threads
from .machine import usable_cpus

LAYOUTS = ("temperatures", "ladders")
_WORKER_OPTIONS = ("num_cpus", "num_gpus", "memory", "resources", "label_selector", "runtime_env")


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
