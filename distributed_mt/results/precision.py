"""Batch-means standard errors and split R-hat, from sums by ladder and by batch of draws."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..kernels.jit import Array

_MIN_BATCH_LENGTH = 8
_ROUNDING = 2e-8  # what fixed-point sums may leave of the variance of a constant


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
        squares: The sums of their squares, if they are real values instead.
    """

    sums: Array
    n_draws: Array
    n_ladders: Array
    squares: Array | None = None

    def mean(self) -> Array:
        """The mean over all the cells."""
        return self.sums.sum(axis=(0, 1)) / (self.n_draws.sum() * self.n_ladders.sum())

    def variance(self) -> Array:
        """That of single values, or NaN if they are constant. Of 0s and 1s, the mean tells it."""
        mean = self.mean()
        if self.squares is None:
            return np.where(mean * (1 - mean) > 1e-9, mean * (1 - mean), np.nan)
        variance = replace(self, sums=self.squares).mean() - np.square(mean)
        return np.where(variance > _ROUNDING * (1 + np.abs(mean)), variance, np.nan)

    def standard_error(self) -> Array:
        """The standard error of `mean`: the larger of its estimates by group and by cell.

        Groups are independent however slowly chains mix, but they may be few. NaN with one cell.
        """
        return np.sqrt(np.fmax(self._variance(), self._merged([0])._variance()))

    def r_hat(self) -> Array:
        """Gelman and Rubin's split R-hat.

        The ladders are split at the end of the batch that is nearest their middle. If each group is
        one ladder, this is the usual formula. Otherwise its two variances are estimated.
        """
        halves, mean = self._halves(), self.mean()
        n_halves = len(halves.n_draws) * self.n_ladders.sum()
        length = self.n_draws.sum() / len(halves.n_draws)
        if n_halves < 2 or length < 2:
            return np.full(mean.shape, np.nan)
        variance, between = self.variance(), halves._variance_between(mean)
        within, is_lone = np.maximum(variance - between, 0), self.n_ladders == 1
        if is_lone.any():  # where `between` is the larger part, its noise would swamp `within`
            is_direct = is_lone.all() | (between > within)
            within = np.where(is_direct, halves._variance_within(is_lone), within)
        with np.errstate(invalid="ignore", divide="ignore"):
            ratio = (1 - 1 / length) * (1 + n_halves / (n_halves - 1) * between / within)
        return np.where(np.isnan(variance), np.nan, np.sqrt(ratio))

    def _halves(self) -> Cells:
        starts = np.cumsum(self.n_draws) - self.n_draws
        return self._merged(sorted({0, int(np.abs(2 * starts - self.n_draws.sum()).argmin())}))

    def _merged(self, first_batches: list[int]) -> Cells:
        sums, n_draws = (np.add.reduceat(x, first_batches) for x in (self.sums, self.n_draws))
        squares = None if self.squares is None else np.add.reduceat(self.squares, first_batches)
        return Cells(sums, n_draws, self.n_ladders, squares)

    def _variance_between(self, mean: Array) -> Array:
        """The mean square distance from `mean` of one ladder's mean over one batch."""
        count, total = self.n_ladders.sum(), np.zeros(mean.shape)
        for sums, n_draws in zip(self.sums, self.n_draws, strict=True):
            batch = Cells(sums[None], n_draws[None], self.n_ladders)
            among_ladders = (count - 1) * np.nan_to_num(batch._variance())
            total += n_draws * (np.square(batch.mean() - mean) + among_ladders)
        return total / self.n_draws.sum()

    def _variance_within(self, is_lone: Array) -> Array:
        """The mean variance of one ladder over one batch, from the groups of one ladder."""
        means, squares = (
            np.einsum("bg...,b->bg...", x[:, is_lone], 1 / self.n_draws)
            for x in (self.sums, self.sums if self.squares is None else self.squares)
        )
        variances = (squares - np.square(means)).clip(min=0)
        return np.average(variances.mean(axis=1), axis=0, weights=self.n_draws)

    def _variance(self) -> Array:
        """The variance of `mean`, without bias for cells of any sizes. NaN with one cell."""
        sizes = np.outer(self.n_draws, self.n_ladders).astype(np.float64)
        squares = np.square(self.sums - np.multiply.outer(sizes, self.mean())).sum(axis=(0, 1))
        return squares / (sizes.sum() ** 2 - np.square(sizes).sum() or np.nan)
