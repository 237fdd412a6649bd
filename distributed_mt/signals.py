"""Ctrl-C, SIGTERM and a lost terminal as orderly ends to a job."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def _handling(numbers: list[signal.Signals], handler: Callable[[int, Any], None]) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    # A handler installed from outside Python could not be put back.
    before = {n: signal.signal(n, handler) for n in numbers if signal.getsignal(n) is not None}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


@contextmanager
def termination_as_interrupt() -> Iterator[None]:
    """Let SIGTERM or SIGHUP unwind the block as Ctrl-C does, and then take its usual course."""
    received: list[int] = []

    def interrupt(number: int, _: Any) -> None:
        received.append(number)
        if len(received) == 1:
            raise KeyboardInterrupt

    heeded = [number for number in _ENDINGS if signal.getsignal(number) != signal.SIG_IGN]
    try:
        with _handling(heeded, interrupt):
            yield
    finally:
        if received:
            signal.raise_signal(received[0])


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold those signals back until the block ends. A third one does not wait."""
    received: list[int] = []

    def hold(number: int, _: Any) -> None:
        received.append(number)
        if len(received) >= 3:
            raise KeyboardInterrupt

    try:
        with _handling([signal.SIGINT, *_ENDINGS], hold):
            yield
    finally:
        for number in dict.fromkeys(received):
            signal.raise_signal(number)
