"""What the exchanges did."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ..kernels.jit import Array

EFFECTIVE_UNIT = 2**16
"""Effective chains are counted in this fraction of a chain, so that any order sums the same."""


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """Counts over some steps, summed over ladders.

    Attributes:
        proposals: (temperature, temperature), attempts that picked slot i and then slot j.
        swaps: (temperature, temperature), those of them that were accepted.
        returns: Times that a chain ended a step at the cold end after last ending one at the hot.
        n_steps: The steps that these counts cover.
        effective_sum: `effective_chains` summed over the steps, in fixed point.
    """

    proposals: Array
    swaps: Array
    returns: int = 0
    n_steps: int = 0
    effective_sum: int = 0

    @classmethod
    def empty(cls, n_temperatures: int) -> Diagnostics:
        """Counts over no steps."""
        shape = (n_temperatures, n_temperatures)
        return cls(np.zeros(shape, np.int64), np.zeros(shape, np.int64))

    @classmethod
    def side_by_side(cls, parts: Iterable[Diagnostics]) -> Diagnostics:
        """Merge the counts of different ladders over the same steps."""
        first, *others = parts
        merged = sum(others, first)
        return cls(**{**vars(merged), "n_steps": first.n_steps})

    def __add__(self, later: Diagnostics) -> Diagnostics:
        if later.swaps.shape != self.swaps.shape:  # the matrices start anew with the new ladder
            empty = Diagnostics.empty(len(later.swaps))
            return replace(self, proposals=empty.proposals, swaps=empty.swaps) + later
        return Diagnostics(*(getattr(self, f.name) + getattr(later, f.name) for f in fields(self)))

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

    def to_json(self) -> dict[str, Any]:
        """Plain numbers and lists."""
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Diagnostics:
        """The inverse of `to_json`."""
        matrices = {name: np.array(stored[name], np.int64) for name in ("proposals", "swaps")}
        return cls(**{**stored, **matrices})
