"""A number together with how far it can be trusted."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ..kernels.jit import Array
from ..models.functions import log_sum_exp

STANDARD_ERRORS = 3.0
_LEAST_EFFECTIVE_RUNS = 16.0


@dataclass(frozen=True)
class Estimate:
    """A value in nats.

    Attributes:
        lower, upper: An interval for it. They equal `value` when that is exact.
        reliable: False if there is a sign that the interval should not be trusted.
        method: "exact" or "ais".
        note: What the value means and how it was found, in words.
    """

    value: float
    lower: float
    upper: float
    reliable: bool
    method: str
    note: str

    @classmethod
    def exact(cls, value: float) -> Estimate:
        """A value found by enumeration."""
        return cls(value, value, value, True, "exact", "exact, by enumeration")

    @classmethod
    def from_log_weights(cls, log_weights: Array, n_steps: int) -> Estimate:
        """log Z from annealing runs whose weights have mean Z."""
        count = len(log_weights)
        value = log_sum_exp(log_weights) - math.log(count)
        relative = np.exp(log_weights - value)
        effective = count / float(np.mean(relative**2))
        margin = STANDARD_ERRORS * float(relative.std(ddof=1)) / math.sqrt(count)
        reliable = effective >= max(_LEAST_EFFECTIVE_RUNS, count / 4)
        note = (
            f"by AIS over {n_steps} steps, where {effective:.0f} of {count} runs carry the weight; "
            "the interval covers Monte Carlo error only"
        )
        return cls(value, value - margin, value + margin, reliable, "ais", note)

    def subtracted_from(self, minuend: float) -> Estimate:
        """`minuend` minus this."""
        return replace(
            self, value=minuend - self.value, lower=minuend - self.upper, upper=minuend - self.lower
        )

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        if self.method == "exact":
            return f"{self.value:.3f} ({self.note})"
        verdict = "" if self.reliable else "NOT RELIABLE; "
        return f"{self.value:.2f} in [{self.lower:.2f}, {self.upper:.2f}] ({verdict}{self.note})"
