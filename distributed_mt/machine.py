"""What this process may use of the machine, inside a container or a batch job too."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

import psutil

_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


def usable_cpus() -> int:
    """The number of whole CPUs that the affinity mask and any cgroup quota allow, at least 1."""
    if hasattr(os, "sched_getaffinity"):
        limits = [len(os.sched_getaffinity(0))]
    else:
        limits = [os.cpu_count() or 1]
    for group in _control_groups("cpu"):
        share = _numbers(group / "cpu.max") or (
            _numbers(group / "cpu.cfs_quota_us") + _numbers(group / "cpu.cfs_period_us")
        )
        if len(share) == 2:
            quota, period = share
            limits.append(quota // period)
    return max(1, min(limits))


def usable_memory() -> int:
    """The machine's memory in bytes, or the cgroup limit where that is lower."""
    limits = [psutil.virtual_memory().total]
    for group in _control_groups("memory"):
        limits += _numbers(group / "memory.max") + _numbers(group / "memory.limit_in_bytes")
    return min(limits)


def _control_groups(controller: str) -> Iterator[Path]:
    """The folders of this process's cgroup (version 1 or 2) and its ancestors, which all bind."""
    for line in _read(_MEMBERSHIP).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            root = _CGROUPS / controller if controllers else _CGROUPS
            group = Path(path.lstrip("/"))
            yield from (root / folder for folder in (group, *group.parents))


def _numbers(file: Path) -> list[int]:
    """The numbers in a cgroup file; none if it is absent or says "max" or -1, for no limit."""
    words = _read(file).split()
    return [int(word) for word in words] if all(word.isdigit() for word in words) else []


def _read(file: Path) -> str:
    try:
        return file.read_text()
    except OSError:
        return ""
