"""Batch-means standard errors and split R-hat, from sums by ladder and by batch of draws."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..kernels.jit import Array

_MIN_BATCH_LENGTH = 8


def batch_length(n_draws: int) -> int:
    """A power of two that cuts so many draws into 4 to 8 batches, so a longer run merges them."""
    return max(_MIN_BATCH_LENGTH, 1 << max(0, n_draws.bit_length() - 3))


@dataclass(frozen=True, eq=False)
class Cells:
    """Sums of values in [0, 1], by batch of draws and by group of ladders.

    Attributes:
        sums: (batch, group, ...).
        n_draws: (batch,), the draws in each.
        n_ladders: (group,), the ladders in each.
    """

    sums: Array
    n_draws: Array
    n_ladders: Array

    def mean(self) -> Array:
        """The mean over all the cells."""
        return self.sums.sum(axis=(0, 1)) / (self.n_draws.sum() * self.n_ladders.sum())

    def standard_error(self) -> Array:
        """The standard error of `mean`: the larger of its estimates by group and by cell.

        Groups are independent however slowly chains mix, but they may be few. NaN with one cell.
        """
        return np.sqrt(np.fmax(self._variance(), self._merged([0])._variance()))

    def r_hat(self) -> Array:
        """Gelman and Rubin's split R-hat, for values that are 0 or 1.

        The total variance of such values follows from their mean. The variance between half-ladders
        is that between groups times the ladders in a group, and the rest is the variance within.
        """
        halves, mean = self._merged(sorted({0, len(self.sums) // 2})), self.mean()
        squares = halves._weighted_squares(
            np.outer(halves.n_draws / self.n_draws.sum(), self.n_ladders)
        )
        variance, between = mean * (1 - mean), squares / len(self.n_ladders)
        with np.errstate(invalid="ignore", divide="ignore"):
            ratio = np.sqrt(variance / np.maximum(variance - between, 0))
        return np.where((variance > 1e-9) & (halves._sizes.size > 1), ratio, np.nan)

    @property
    def _sizes(self) -> Array:
        return np.outer(self.n_draws, self.n_ladders)

    def _merged(self, first_batches: list[int]) -> Cells:
        sums, n_draws = (np.add.reduceat(x, first_batches) for x in (self.sums, self.n_draws))
        return Cells(sums, n_draws, self.n_ladders)

    def _weighted_squares(self, weights: Array) -> Array:
        means = np.einsum("bg...,bg->bg...", self.sums, 1 / self._sizes)
        return np.einsum("bg...,bg->...", np.square(means - self.mean()), weights)

    def _variance(self) -> Array:
        degrees_of_freedom = self._sizes.size - 1 or np.nan
        return self._weighted_squares(self._sizes / self._sizes.sum()) / degrees_of_freedom
