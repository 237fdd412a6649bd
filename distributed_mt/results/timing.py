"""Where the time goes."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Timing:
    """Seconds, by activity. Roles that work side by side are averaged.

    Attributes:
        sweeps: Gibbs sweeps.
        exchange: Exchanges, weights and recording draws, as far as other work did not hide them.
        update: Gradient statistics, the parameter update and per-epoch metrics.
        waiting: The rest of the steps' elapsed time: messages, and waiting for slower workers.
        startup: All that comes before the first step, in the first call and in any that resume it.
    """

    sweeps: float = 0.0
    exchange: float = 0.0
    update: float = 0.0
    waiting: float = 0.0
    startup: float = 0.0

    @classmethod
    def mean(cls, parts: Sequence[Timing]) -> Timing:
        """The average of roles that worked at the same time."""
        return cls(
            *(sum(column) / len(parts) for column in zip(*map(_seconds, parts), strict=True))
        )

    @property
    def total(self) -> float:
        """All of it."""
        return self.stepping + self.startup

    @property
    def stepping(self) -> float:
        """All but the start-up."""
        return self.sweeps + self.exchange + self.update + self.waiting

    def within(self, elapsed: float) -> Timing:
        """With `waiting` set to what the work leaves of `elapsed`.

        Exchanges that ran during other work count only for the time that it leaves.
        """
        spare = elapsed - self.stepping
        return replace(
            self, exchange=max(0.0, self.exchange + min(0.0, spare)), waiting=max(0.0, spare)
        )

    def __add__(self, other: Timing) -> Timing:
        return Timing(*(a + b for a, b in zip(_seconds(self), _seconds(other), strict=True)))


def _seconds(timing: Timing) -> Iterable[float]:
    return vars(timing).values()  # `astuple` copies deeply, which shows in a small model's epoch


class Startup:
    """The time from its making to a job's first step."""

    def __init__(self) -> None:
        self._began: float | None = time.perf_counter()

    def until(self, step_began: float) -> Timing:
        """That time for the first step that asks, and none for the others."""
        began, self._began = self._began, None
        return Timing() if began is None else Timing(startup=step_began - began)


class Stopwatch:
    """Adds up the time spent inside `with` blocks."""

    def __init__(self) -> None:
        self._total = self._start = 0.0

    def __enter__(self) -> None:
        self._start = time.perf_counter()

    def __exit__(self, *_: object) -> None:
        self._total += time.perf_counter() - self._start

    def collect(self) -> float:
        """The seconds since the last call."""
        total, self._total = self._total, 0.0
        return total
