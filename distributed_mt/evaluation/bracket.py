"""Bounds on log Z from annealing in both directions (Grosse, Ghahramani and Adams)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..adaptation.phases import Phases
from ..kernels.jit import Array
from ..models.functions import log_sum_exp
from .estimate import STANDARD_ERRORS

_MIN_EFFECTIVE_RUNS = 16.0
_RESEEDING_ERROR = 0.25  # nats. With 128 runs, chance makes about a fifth of this


@dataclass(frozen=True)
class Bracket:
    """An estimate of log Z, and bounds on it that include Monte Carlo error.

    Attributes:
        effective_runs: How many of the forward runs carry their weight.
        misses_a_phase: Whether they are shown to have missed most of Z. `value` is then not theirs.
    """

    value: float
    lower: float
    upper: float
    effective_runs: float
    misses_a_phase: bool = False

    @classmethod
    def of(cls, forward: Array, reverse: Sequence[Array]) -> Bracket:
        """From each run's own figure for log Z. `reverse` has a group for each kind of start.

        Forward weights have mean Z, so that estimate errs low. Reverse weights have mean 1 / Z, so
        theirs errs high. But it hardly notices a few runs that say far more than the rest. Those
        come from a mode that forward runs seldom enter, which may hold as much as would have been
        added if one of them had.
        """
        value, margin = _log_mean(forward)
        uppers = [value + margin]
        for group in reverse:
            inverse, error = _log_mean(-group)
            unseen = group.max() - math.log(len(forward))
            uppers += [error - inverse, float(np.logaddexp(value, unseen))]
        effective = len(forward) / float(np.exp(2 * (forward - value)).mean())
        return cls(value, value - margin, max(uppers), effective)

    def allowing_for(self, phases: Phases, unseen: Array) -> Bracket:
        """With room for the largest `unseen` part of log Z, and above the phases' floor."""
        upper = max(self.upper, float(np.logaddexp(self.value, unseen.max(initial=-math.inf))))
        if phases.floor <= 2 * self.value - self.lower:
            return replace(self, upper=upper)
        upper = max(upper, log_sum_exp(np.array([*phases.log_weights, phases.sampled])))
        return replace(
            self, value=phases.sampled, lower=phases.floor, upper=upper, misses_a_phase=True
        )

    def raised_by(self, gain: float) -> Bracket:
        """With the `gain` in log Z from narrow modes that forward runs missed, if beyond chance."""
        if gain <= _RESEEDING_ERROR:
            return self
        value = self.value + gain
        return replace(self, value=value, upper=max(self.upper, value + _RESEEDING_ERROR))

    @property
    def width(self) -> float:
        """In nats."""
        return self.upper - self.lower

    @property
    def has_enough_runs(self) -> bool:
        """Whether the standard errors themselves can be believed."""
        return self.effective_runs >= _MIN_EFFECTIVE_RUNS


def _log_mean(logs: Array) -> tuple[float, float]:
    """log of the mean of exp(`logs`), and its margin of error."""
    value = log_sum_exp(logs) - math.log(len(logs))
    return value, STANDARD_ERRORS * float(np.exp(logs - value).std(ddof=1)) / math.sqrt(len(logs))
