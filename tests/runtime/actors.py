"""Finds the actors that a process has started."""

import contextlib
import re

import psutil

_TITLE = re.compile(r"ray::(ReplicaGroup|Coordinator|ParameterServer|WholeLadders|Annealer)\b")


def actor_processes(among=None):
    """(role, process) for each actor among some processes: by default, this one's descendants."""
    found = []
    for process in psutil.Process().children(recursive=True) if among is None else among:
        with contextlib.suppress(psutil.NoSuchProcess):
            if title := _TITLE.match(" ".join(process.cmdline())):
                found.append((title[1], process))
    return found
