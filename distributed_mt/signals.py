"""Ctrl-C, SIGTERM and a lost terminal as orderly ends to a job."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

_TERMINATIONS = tuple(
    getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)
)


@contextmanager
def _handling(numbers: Sequence[int], handler: Callable[[int, Any], None]) -> Iterator[None]:
    """Install `handler` for the block, except for signals that the program ignores."""
    if threading.current_thread() is not threading.main_thread():
        numbers = ()
    # None stands for a handler installed from outside Python, which could not be put back.
    handled = [n for n in numbers if signal.getsignal(n) not in (None, signal.SIG_IGN)]
    before = {number: signal.signal(number, handler) for number in handled}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


@contextmanager
def termination_as_interrupt() -> Iterator[None]:
    """Let SIGTERM or SIGHUP unwind the block as Ctrl-C does, and then reach its own handler."""
    received: list[int] = []

    def interrupt(number: int, _: Any) -> None:
        received.append(number)
        if len(received) == 1:
            raise KeyboardInterrupt

    try:
        with _handling(_TERMINATIONS, interrupt):
            yield
    finally:
        if received:
            signal.raise_signal(received[0])


@contextmanager
def uninterrupted(
    numbers: Sequence[int] = (signal.SIGINT, *_TERMINATIONS), *, max_deferred: int = 2
) -> Iterator[None]:
    """Defer signals until the block ends. One more than `max_deferred` interrupts it at once."""
    received: list[int] = []

    def defer(number: int, _: Any) -> None:
        received.append(number)
        if len(received) > max_deferred:
            raise KeyboardInterrupt

    try:
        with _handling(numbers, defer):
            yield
    finally:
        for number in dict.fromkeys(received):
            signal.raise_signal(number)
