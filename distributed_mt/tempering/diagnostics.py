"""What the exchanges did."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from ..kernels.jit import Array

EFFECTIVE_UNIT = 2**16
"""Effective chains are counted in this fraction of a chain, so that any order sums the same."""
WEIGHT_UNIT = 2**20
"""Likewise for weights."""

_TOTALS = ("returns", "n_steps", "effective_sum")
_BY_TEMPERATURE = ("proposals", "swaps", "weight_sums")
MAX_STEPS = 500
MAX_SOURCES = 1 << 15


def steps_remembered(n_temperatures: int) -> int:
    """How far back `Diagnostics.paths` go."""
    return min(MAX_STEPS, MAX_SOURCES // n_temperatures)


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """Counts over some steps, summed over ladders.

    Attributes:
        proposals: (temperature, temperature), attempts that picked slot i and then slot j.
        swaps: (temperature, temperature), those of them that were accepted.
        returns: Times that a chain ended a step at the cold end after last ending one at the hot.
        n_steps: The steps that these counts cover.
        effective_sum: `effective_chains` summed over the steps, in fixed point.
        weight_sums: (temperature,), the weights of the chains swept at each, in fixed point.
        sources: (step, temperature), the slot that each slot's chain came from, in the first
            ladder's latest steps.
    """

    proposals: Array
    swaps: Array
    returns: int = 0
    n_steps: int = 0
    effective_sum: int = 0
    _: KW_ONLY
    weight_sums: Array
    sources: Array

    @classmethod
    def empty(cls, n_temperatures: int) -> Diagnostics:
        """Counts over no steps."""
        shape = (n_temperatures, n_temperatures)
        return cls(
            np.zeros(shape, np.int64),
            np.zeros(shape, np.int64),
            weight_sums=np.zeros(n_temperatures, np.int64),
            sources=np.zeros((0, n_temperatures), np.int16),
        )

    @classmethod
    def side_by_side(cls, parts: Iterable[Diagnostics]) -> Diagnostics:
        """Merge the counts of different ladders, in order, over the same steps."""
        first, *others = parts
        return replace(sum(others, first), n_steps=first.n_steps, sources=first.sources)

    def __add__(self, later: Diagnostics) -> Diagnostics:
        totals = {name: getattr(self, name) + getattr(later, name) for name in _TOTALS}
        if later.swaps.shape != self.swaps.shape:  # what goes by temperature starts anew
            return replace(later, **totals)
        totals |= {name: getattr(self, name) + getattr(later, name) for name in _BY_TEMPERATURE}
        if len(later.sources) < later.n_steps:  # steps are missing in between
            return replace(later, **totals)
        sources = np.concatenate([self.sources, later.sources])
        return Diagnostics(**totals, sources=sources[-steps_remembered(len(self.swaps)) :])

    def __repr__(self) -> str:
        return (
            f"Diagnostics(acceptance={self.acceptance:.3g}, returns={self.returns}, "
            f"effective_chains={self.effective_chains:.3g}, n_steps={self.n_steps})"
        )

    @property
    def swap_matrix(self) -> Array:
        """(temperature, temperature), symmetric: swaps between two slots (the paper's Fig. 3)."""
        return self.swaps + self.swaps.T

    @property
    def acceptance(self) -> float:
        """The share of attempts that moved two chains, or NaN if there were none."""
        attempts = int(self.proposals.sum())
        return int(self.swaps.sum()) / attempts if attempts else math.nan

    @property
    def acceptance_by_temperature(self) -> Array:
        """(temperature,): `acceptance` over the attempts that involved each slot."""
        attempts = (self.proposals + self.proposals.T).sum(axis=0) - self.proposals.diagonal()
        with np.errstate(invalid="ignore"):
            return self.swap_matrix.sum(axis=0) / attempts

    @property
    def effective_chains(self) -> float:
        """How many chains a step's estimate rests on: each ladder's 1 / Σ weight², summed."""
        return self.effective_sum / EFFECTIVE_UNIT / self.n_steps if self.n_steps else math.nan

    @property
    def weight_by_temperature(self) -> Array:
        """(temperature,): the share of the estimate that came from the chains swept at each.

        It is NaN if there is no ladder, or if the run was stored before this was recorded.
        """
        with np.errstate(invalid="ignore"):
            return self.weight_sums / self.weight_sums.sum()

    @property
    def paths(self) -> Array:
        """(step, chain): the slot of each of the first ladder's chains after its latest steps.

        A chain's number is its slot before the first of them.
        """
        slots = np.arange(len(self.swaps))
        paths = np.empty(self.sources.shape, np.int64)
        for step, destinations in enumerate(np.argsort(self.sources, axis=1)):
            paths[step] = slots = destinations[slots]
        return paths

    def to_json(self) -> dict[str, Any]:
        """Plain numbers and lists."""
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Diagnostics:
        """The inverse of `to_json`."""
        count = len(stored["swaps"])
        arrays: dict[str, Any] = {
            name: np.array(stored[name], np.int64) for name in _BY_TEMPERATURE
        }
        arrays["sources"] = np.array(stored["sources"], np.int16).reshape(-1, count)
        return cls(**stored | arrays)
