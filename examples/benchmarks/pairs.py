"""Timing in pairs. A shared machine changes speed by the minute, so only ratios are kept."""

import platform
import statistics
import time
from collections.abc import Callable
from pathlib import Path

Timer = Callable[[], float]
"""Does some work, and returns the seconds that one unit of it took."""


def seconds(work: Callable[[], object]) -> float:
    """The elapsed time of a call."""
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def in_turn(timers: dict[str, Timer], rounds: int) -> dict[str, list[float]]:
    """Run all the timers once to warm up, and then one after another in each round."""
    times: dict[str, list[float]] = {name: [] for name in timers}
    for _ in range(rounds + 1):
        for name, timer in timers.items():
            times[name].append(timer())
    return {name: values[1:] for name, values in times.items()}


def ratio(numerators: list[float], denominators: list[float]) -> str:
    """The median of the rounds' ratios, and their range."""
    ratios = [a / b for a, b in zip(numerators, denominators, strict=True)]
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def processor() -> str:
    """The processor's name."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{len(names)} × {names[0]}" if names else platform.machine()
