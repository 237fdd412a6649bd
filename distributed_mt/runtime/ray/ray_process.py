"""`ray.init` in a process of its own, where it can be timed, silenced and ended."""

from __future__ import annotations

import contextlib
import json
import os
import selectors
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import psutil

from ...errors import ClusterError

_PROGRAMS = Path(__file__).parent / "programs"
# A socket's path holds 103 bytes on macOS, and up to 66 are added to the folder's.
_MAX_FOLDER_LENGTH = 37


class RayInitError(Exception):
    """`ray.init` failed. The message is Ray's own, on one line."""


class RayProcess:
    """A process that calls `ray.init(**options)`, and all that it starts.

    They live in their own session, out of reach of a terminal's Ctrl-C, and end with their
    temporary folder on `stop` or when this process dies.
    """

    def __init__(self, options: Mapping[str, Any], environment: Mapping[str, str]) -> None:
        if os.name != "posix":
            raise ClusterError("Running on Ray needs Linux or macOS; use WSL, or cluster=None.")
        self._owner = os.getpid()
        self._folder = _private_folder()
        self._log = self._folder / "output.log"
        if options["address"] == "local":
            # One level down, because Ray opens the folder it is given to every user.
            options = {**options, "_temp_dir": str(self._folder / "r")}
        supervisor = [
            sys.executable,
            "-I",
            _PROGRAMS / "supervisor.py",
            str(self._owner),
            self._folder,
        ]
        command = [sys.executable, "-P", _PROGRAMS / "ray_init.py", json.dumps(options)]
        with self._log.open("wb") as log:
            self._supervisor = subprocess.Popen(
                [str(word) for word in supervisor + command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=environment,
                start_new_session=True,
            )

    def address(self, deadline: float) -> str:
        """Wait for the cluster's address, until `deadline` on the monotonic clock.

        Raises `TimeoutError` or `RayInitError`.
        """
        assert self._supervisor.stdout is not None
        with selectors.DefaultSelector() as selector:
            selector.register(self._supervisor.stdout, selectors.EVENT_READ)
            # In slices, because a selector refuses an infinite timeout.
            while not selector.select(min(1.0, deadline - time.monotonic())):
                if time.monotonic() >= deadline:
                    raise TimeoutError
        answer = self._supervisor.stdout.readline()
        if not answer:
            output = self._log.read_text(errors="replace").strip() or "no output"
            raise RayInitError(f"its process died: {output.splitlines()[-1]}")
        address, error = json.loads(answer)
        if error:
            raise RayInitError(error)
        return address

    def stop(self) -> None:
        """End the processes and wait until they are gone. Does nothing in a fork of the owner."""
        if os.getpid() != self._owner or self._supervisor.returncode is not None:
            return
        processes = psutil.Process(self._supervisor.pid).children(recursive=True)
        self._supervisor.communicate(b"stop")
        _wait_until_dead(processes)
        shutil.rmtree(self._folder, ignore_errors=True)


def _private_folder() -> Path:
    """A new folder that only this user can enter, with a path short enough for Ray's sockets."""
    folder = Path(tempfile.mkdtemp(prefix="dmt-"))
    if len(bytes(folder)) <= _MAX_FOLDER_LENGTH:
        return folder
    folder.rmdir()
    try:
        return Path(tempfile.mkdtemp(prefix="dmt-", dir="/tmp"))
    except OSError as error:
        raise ClusterError(
            f"{folder.parent} is too long a path for Ray's sockets and /tmp is not writable; "
            "set TMPDIR to a short path."
        ) from error


def _wait_until_dead(processes: list[psutil.Process]) -> None:
    # Not psutil.wait_procs: in a container without an init, orphans stay zombies for ever.
    deadline = time.monotonic() + 5
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                time.sleep(0.005)
