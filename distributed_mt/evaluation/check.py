"""The statistics behind `check_exact`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..kernels.jit import Array

LEVEL = 1e-4
"""How often a correct sampler fails the whole check."""

_MIN_EXPECTED = 50.0


@dataclass(frozen=True)
class ExactCheck:
    """How a sampler's draws compare with the exact distribution. It is true if they agree.

    Attributes:
        p_values: For each test, the chance that a correct sampler would fit as badly.
        log_partition: The exact log Z.
    """

    p_values: Mapping[str, float]
    log_partition: float

    @property
    def passed(self) -> bool:
        """Whether no test is so far off that a correct sampler would be once in 10,000 checks."""
        return not self._failures()

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        lines = [
            f"{'FAILED' if name in self._failures() else 'ok':>8}  p = {p:<9.2g} {name}"
            for name, p in self.p_values.items()
        ]
        return "\n".join([f"Exact check {'passed' if self else 'FAILED'}:", *lines])

    def _failures(self) -> list[str]:
        return [name for name, p in self.p_values.items() if not p > LEVEL / len(self.p_values)]


def p_value(numbers: Array, probabilities: Array) -> float:
    """The least of two χ² tests that independent draws of states follow `probabilities`.

    One has a cell for nearly every state. The other pools them into a few by their probability,
    which makes it far keener to a wrong temperature. The result allows for there being two.
    """
    order = np.argsort(probabilities, kind="stable")
    expected = len(numbers) * probabilities[order]
    counts = np.bincount(numbers, minlength=len(probabilities))[order]
    sizes = (_MIN_EXPECTED, max(_MIN_EXPECTED, len(numbers) / 8))
    least = min(_pooled(counts, expected, size) for size in sizes)
    return least * (2 - least)


def _pooled(counts: Array, expected: Array, size: float) -> float:
    """χ² over runs of states, rarest first, that each expect at least about `size` draws."""
    from scipy.special import chdtrc, pdtrc  # slow to import

    running, starts = np.cumsum(expected), [0]
    while True:
        before = running[starts[-1] - 1] if starts[-1] else 0.0
        start = int(np.searchsorted(running, before + size)) + 1
        if start >= len(running) or running[-1] - running[start - 1] < size:
            break
        starts.append(start)
    if len(starts) == 1:  # one state has nearly all the mass, so only count the draws outside it
        strays = int(counts[:-1].sum())
        return float(pdtrc(strays - 1, expected[:-1].sum())) if strays else 1.0
    counts, expected = np.add.reduceat(counts, starts), np.add.reduceat(expected, starts)
    return float(chdtrc(len(starts) - 1, (np.square(counts - expected) / expected).sum()))
