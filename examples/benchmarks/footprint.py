"""Watches the memory of this process and of all that it starts, Ray's services included."""

import contextlib
import threading
import time
from typing import Self

import psutil


class Footprint:
    """A context manager that collects (seconds, bytes) in `readings`.

    Memory that processes share is counted once, where the system tells how much that is.
    """

    def __init__(self, every: float = 0.25) -> None:
        self.readings: list[tuple[float, int]] = []
        self._every, self._done = every, threading.Event()
        self._watcher = threading.Thread(target=self._watch)

    def __enter__(self) -> Self:
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._watcher.join()

    @property
    def peak(self) -> int:
        """The highest reading."""
        return max(size for _, size in self.readings)

    def _watch(self) -> None:
        me, began = psutil.Process(), time.monotonic()
        while True:
            total = 0
            for process in (me, *me.children(recursive=True)):
                with contextlib.suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                    memory = process.memory_full_info()
                    total += getattr(memory, "pss", memory.rss)
            self.readings.append((time.monotonic() - began, total))
            if self._done.wait(self._every):
                return
