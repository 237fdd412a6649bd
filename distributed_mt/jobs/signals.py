"""Ctrl-C and SIGTERM as orderly ends to a job."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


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
    """Let SIGTERM unwind the block as Ctrl-C does, and only then take its usual course."""
    received: list[int] = []

    def interrupt(number: int, _: Any) -> None:
        received.append(number)
        if len(received) == 1:
            raise KeyboardInterrupt

    ignored = signal.getsignal(signal.SIGTERM) == signal.SIG_IGN
    try:
        with _handling([] if ignored else [signal.SIGTERM], interrupt):
            yield
    finally:
        if received:
            signal.raise_signal(signal.SIGTERM)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C and SIGTERM until the block ends. A third one does not wait."""
    received: list[int] = []

    def hold(number: int, _: Any) -> None:
        received.append(number)
        if len(received) >= 3:
            raise KeyboardInterrupt

    try:
        with _handling([signal.SIGINT, signal.SIGTERM], hold):
            yield
    finally:
        for number in dict.fromkeys(received):
            signal.raise_signal(number)
