"""The options that several functions share: the seed, where to run, and what to store and show."""

# ruff: noqa: RUF009 (`option` and `same_as` return a dataclass field)

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ... import checks
from ...errors import InputError
from .declaring import Options, one_of, option, real, same_as, whole

LAYOUTS = ("auto", "temperatures", "ladders")
MAX_THREADS = max(1024, os.cpu_count() or 1)
_WORKER_OPTIONS = ("num_cpus", "num_gpus", "memory", "resources", "label_selector", "runtime_env")


def _cluster(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name}={value!r} is not valid; give None, 'local', 'auto' or host:port")
    return value


def port_range(name: str, value: Any) -> range:
    """The ports in a text such as "20000-20999", both ends included."""
    match = re.fullmatch(r"([0-9]{1,5})-([0-9]{1,5})", value) if isinstance(value, str) else None
    if not match or not 0 < int(match[1]) <= int(match[2]) < 65536:
        raise InputError(
            f"{name}={value!r} is not valid; give the first and the last port, as in '20000-20999'"
        )
    return range(int(match[1]), int(match[2]) + 1)


def _ports(name: str, value: Any) -> str:
    port_range(name, value)
    return value


def _worker_options(name: str, value: Any) -> Mapping[str, Any]:
    if not isinstance(value, Mapping) or set(value) - set(_WORKER_OPTIONS):
        raise InputError(
            f"{name} is not valid ({value!r}); give a mapping whose keys are among "
            + ", ".join(_WORKER_OPTIONS)
        )
    for key in ("num_cpus", "num_gpus", "memory"):
        checks.number(key, value.get(key, 1), positive=key == "num_cpus")
    for key in ("resources", "label_selector", "runtime_env"):
        if not isinstance(value.get(key, {}), Mapping):
            raise InputError(f"{key} in {name} is not valid; give a mapping")
    for key, amount in value.get("resources", {}).items():
        checks.number(f"resources[{key!r}]", amount)
    return value


@dataclass(frozen=True, kw_only=True)
class SeedOptions(Options):
    """The source of all randomness."""

    seed: int | None = option(
        0, whole(least=0, most=checks.MAX_SEED),
        "Decides every bit of the result. None picks a new one, which a run's settings record",
        flag_help="Decides every bit of the result (default: 0).",
    )  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class ProgressOptions(Options):
    """What is shown while the work goes on."""

    progress: bool = option(True, checks.switch, "Whether to show progress on stderr")


@dataclass(frozen=True, kw_only=True)
class ClusterOptions(Options):
    """Where the work is done. Nothing here can change its result."""

    cluster: str | None = option(
        None, _cluster, '"local" for a private Ray, or "auto" or host:port to join one',
        when_left_out="this process, without Ray",
    )  # fmt: skip
    n_workers: int | None = option(
        None, whole(), "Threads in this process, or worker actors on Ray",
        when_left_out="by the number of CPUs",
    )  # fmt: skip
    worker_options: Mapping[str, Any] | None = option(
        None, _worker_options, 'Ray resources for each worker actor, such as {"num_cpus": 4}',
        metavar="JSON",
    )  # fmt: skip
    startup_timeout: float = option(
        300.0, real(positive=True), "Seconds to wait for Ray and its workers", metavar="SECONDS"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cluster is not None:
            return
        if self.worker_options:
            raise InputError("worker_options applies only on Ray; leave it out, or set cluster")
        if self.n_workers is not None and self.n_workers > MAX_THREADS:
            raise InputError(
                f"n_workers={self.n_workers} is more than the {MAX_THREADS} threads that one "
                "process may use; leave it out for one on each CPU, or set cluster"
            )


@dataclass(frozen=True, kw_only=True)
class PlacementOptions(ClusterOptions):
    """Where the chains run, and how they are divided among the workers."""

    layout: str = option(
        "auto", one_of(LAYOUTS),
        'Whether actors divide the "temperatures" or the "ladders" among them. "auto" takes the '
        "ladders if the workers outnumber the temperatures",
    )  # fmt: skip
    ports: str | None = option(
        None, _ports, 'The TCP ports on which actors may listen for each other, as "20000-20999"',
        when_left_out="any that are free", metavar="FIRST-LAST",
    )  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class ThreadOptions(Options):
    """The option of a function that always runs in this process."""

    n_workers: int | None = same_as(ClusterOptions, "n_workers", help="Threads")


@dataclass(frozen=True, kw_only=True)
class OutputOptions(Options):
    """Where a run is stored."""

    out: str | os.PathLike[str] | None = option(
        None, checks.location, "A folder or URI for the settings, the results and the checkpoints",
        flag_help="The folder or URI for the results (default: a new folder in runs/).",
        metavar="DIR",
    )  # fmt: skip
    overwrite: bool = option(False, checks.switch, "Whether a run already in `out` may be replaced")
    checkpoint_every: float = option(
        300.0, real(), "Seconds between checkpoints", metavar="SECONDS"
    )
