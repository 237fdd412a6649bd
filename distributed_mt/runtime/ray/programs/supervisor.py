"""Run a command for as long as the driver wants it, then leave nothing behind.

Usage: supervisor.py DRIVER_PID FOLDER COMMAND...

When the driver writes to our input or dies, even by SIGKILL, the command's whole process group is
killed and the folder is removed.
"""

from __future__ import annotations

import contextlib
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path


def supervise(driver: int, folder: Path, command: list[str]) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0)
    try:
        # With our copy of the output closed, the driver reads its end if the command dies.
        os.close(sys.stdout.fileno())
        # A fork of the driver holds our input open, so its end alone does not tell of a death.
        while os.getppid() == driver and not select.select([sys.stdin], [], [], 0.2)[0]:
            pass
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        # macOS refuses to signal a group that holds only zombies.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
        remove(folder)


def remove(folder: Path) -> None:
    """Remove a folder in which dying processes may still be creating files."""
    for _ in range(20):
        shutil.rmtree(folder, ignore_errors=True)
        if not folder.exists():
            return
        time.sleep(0.05)


if __name__ == "__main__":
    supervise(int(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
