"""Bounds on log Z from annealing in both directions (Grosse, Ghahramani and Adams)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..kernels.jit import Array
from ..models.functions import log_sum_exp
from .estimate import STANDARD_ERRORS

_LEAST_EFFECTIVE_RUNS = 16.0


@dataclass(frozen=True)
class Bracket:
    """An estimate of log Z, and bounds on it that include Monte Carlo error.

    Attributes:
        effective_runs: How many of the forward runs carry their weight.
    """

    value: float
    lower: float
    upper: float
    effective_runs: float

    @classmethod
    def of(cls, forward: Array, reverse: Sequence[Array]) -> Bracket:
        """From each run's own figure for log Z. `reverse` has a group for each kind of start.

        The forward weights have mean Z, so their log errs low. Reverse runs from draws of the model
        err high on average. One that errs far higher than the rest came from a mode that forward
        runs hardly enter: it may hold as much as one such run in all of them would have added.
        """
        count = len(forward)
        value = log_sum_exp(forward) - math.log(count)
        relative = np.exp(forward - value)
        margin = _margin(relative)
        uppers = [value + margin]
        for group in reverse:
            uppers.append(float(group.mean()) + _margin(group))
            uppers.append(float(np.logaddexp(value, group.max() - math.log(count))))
        return cls(value, value - margin, max(uppers), count / float(np.mean(relative**2)))

    @property
    def width(self) -> float:
        """In nats."""
        return self.upper - self.lower

    @property
    def has_enough_runs(self) -> bool:
        """Whether the standard errors themselves can be believed."""
        return self.effective_runs >= _LEAST_EFFECTIVE_RUNS


def _margin(values: Array) -> float:
    return STANDARD_ERRORS * float(values.std(ddof=1)) / math.sqrt(len(values))
