"""Where annealing spends its steps."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..kernels.jit import Array

_STRETCHES = 40
_DAMPING = 0.3  # the share of the steps that stay where they were


@dataclass(frozen=True, eq=False)
class Schedule:
    """The `knots` in β, from 0 to 1, between each two of which annealing takes as many steps."""

    knots: Array

    @classmethod
    def default(cls) -> Schedule:
        """Modes tend to form near the cold end, so half the steps go above β = 3/4."""
        remaining = np.linspace(1.0, 0.0, _STRETCHES + 1)
        return cls(1 - remaining * remaining)

    @classmethod
    def even(cls) -> Schedule:
        """Equal steps in β."""
        return cls(np.linspace(0.0, 1.0, _STRETCHES + 1))

    def betas(self, n_steps: int) -> Array:
        """The `n_steps` + 1 inverse temperatures, from 0 to 1."""
        return np.interp(np.linspace(0, _STRETCHES, n_steps + 1), range(_STRETCHES + 1), self.knots)

    @staticmethod
    def ends(n_steps: int) -> list[int]:
        """The step before which each stretch ends."""
        return [n_steps * stretch // _STRETCHES for stretch in range(1, _STRETCHES + 1)]

    def refitted(self, works: Array) -> Schedule:
        """A better schedule, given each run's work in each stretch: (stretch, chain).

        A stretch's variance falls as 1 / its steps, so their sum is least with steps in
        proportion to the standard deviations that equal steps gave.
        """
        spreads = works.std(axis=1) + 1e-12
        shares = _DAMPING / _STRETCHES + (1 - _DAMPING) * spreads / spreads.sum()
        times = np.concatenate([[0], np.cumsum(shares)])
        return Schedule(np.interp(np.linspace(0, times[-1], _STRETCHES + 1), times, self.knots))
