"""The barrier to travel along a path (Syed, Bouchard-Côté, Deligiannidis and Doucet).

Λ(β) is the sum of the rejection rates between neighbours of a very fine ladder from 1 down to β.
Temperatures at equal steps of it reject equally often, which makes round trips quickest.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ..kernels.jit import Array

MAX_REJECTION = 0.995  # beyond this, a rate says only that its gap is wide
MIN_STEP = 1e-3  # per unit of β, so that a stretch with no barrier still gets a rung or two


@dataclass(frozen=True, eq=False)
class Barrier:
    """Λ, which rises from 0, at `betas`, which fall from 1. It is linear between them."""

    betas: Array
    heights: Array

    @classmethod
    def from_rejections(cls, betas: Array, rejections: Array) -> Barrier:
        """From the rates between neighbours, each undone of its saturation as if U were normal."""
        quantile = NormalDist().inv_cdf
        steps = [quantile((1 + min(rate, MAX_REJECTION)) / 2) for rate in rejections]
        return cls._of_steps(betas, math.sqrt(2 / math.pi) * np.array(steps))

    @classmethod
    def from_spreads(cls, betas: Array, spreads: Array) -> Barrier:
        """From the mean gap in U between two chains at each β, which is twice the slope of Λ."""
        return cls._of_steps(betas, -np.diff(betas) * (spreads[1:] + spreads[:-1]) / 4)

    @classmethod
    def _of_steps(cls, betas: Array, steps: Array) -> Barrier:
        return cls(betas, np.cumsum([0, *np.maximum(steps, -np.diff(betas) * MIN_STEP)]))

    @property
    def total(self) -> float:
        """Λ at the hot end."""
        return float(self.heights[-1])

    def carried_to(self, rough: Barrier) -> Barrier:
        """This as far as `rough` goes: cut short there, or continued by it."""
        end, own_end = rough.betas[-1], self.betas[-1]
        betas = np.unique([*self.betas[self.betas > end], *rough.betas[rough.betas < own_end], end])
        beyond = np.maximum(rough._at(betas) - rough._at(own_end), 0)
        return Barrier(betas[::-1], (self._at(betas) + beyond)[::-1])

    def rungs(self, count: int) -> tuple[float, ...]:
        """`count` betas at equal steps of Λ, from end to end."""
        betas = np.interp(np.linspace(0, self.total, count), self.heights, self.betas)
        # Rounding hides the last digits, in which two machines' logarithms might differ.
        betas = np.round(betas * 2**24) / 2**24
        if count > 1:
            betas[-1] = self.betas[-1]
        for rung in range(count - 2, 0, -1):
            betas[rung] = max(betas[rung], betas[rung + 1] + 2**-40)
        return tuple(betas.tolist())

    def _at(self, betas: Array) -> Array:
        return np.interp(-betas, -self.betas, self.heights)
