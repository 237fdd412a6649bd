"""Turns a sampling run's sums into means, their errors, and the ladder's own log Z."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..adaptation.phases import Phases
from ..evaluation.estimate import STANDARD_ERRORS, Estimate
from ..kernels.bits import WORD, words
from ..kernels.jit import Array
from ..layers import Layer
from ..settings.sampling import SampleSettings
from .grouping import group_sizes
from .precision import Cells
from .tallies import Totals

_MIN_OVERLAP = 20.0  # the sum of Bennett's terms that each side of every gap needs


@dataclass(frozen=True, eq=False)
class Sums:
    """A sampling run's sums, and the estimates from them, which are (clamp, unit, ...).

    Attributes:
        totals: (group, column), the sums over all the draws so far.
        marks: The number of draws and the sums at the end of each batch of draws.
        phases: What probes found before the run, if there were any.
    """

    settings: SampleSettings
    coding: Layer
    n_draws: int
    totals: Totals
    marks: Sequence[tuple[int, Array]]
    phases: Phases | None = None

    @property
    def n_clamps(self) -> int:
        """The number of clamps, where a run without any counts as having one."""
        return max(1, self.settings.n_clamps)

    @property
    def draws_per_clamp(self) -> int:
        """The number of draws for each clamp, over all its ladders."""
        return self.n_draws * self.settings.n_ladders // self.n_clamps

    def mean(self) -> Array:
        """The units' means, from the exact totals."""
        sums = self.totals.by_clamp(self.n_clamps)[:, : self.coding.n_bits]
        return self.coding.means(np.minimum(sums / self.draws_per_clamp, 1.0))

    def standard_error(self) -> Array:
        """The standard error of `mean`, by the method of batch means."""
        return self.coding.mean_span * self.coding.by_unit(self._bits.standard_error())

    def ess(self) -> Array:
        """The effective sample size: how many independent draws would have that error."""
        with np.errstate(divide="ignore"):
            return self.coding.by_unit(self._bits.variance() / self._bits.standard_error() ** 2)

    def r_hat(self) -> Array:
        """The split R-hat of each mean."""
        return self.coding.by_unit(self._bits.r_hat())

    def visits(self) -> Cells:
        """(batch, group, phase): the cold draws at or below the energy of each of the `phases`."""
        return replace(self._cells, sums=self._cells.sums[:, :, 0, self._first_visit_column :])

    def log_partition(self, levels: Sequence[float], at_zero: float) -> Estimate:
        """Log Z by Bennett's acceptance ratio across each gap, given its value at β = 0."""
        sums = self._cells.sums[:, :, 0, self._n_unit_columns : self._first_visit_column]
        cells = replace(self._cells, sums=sums.reshape(*sums.shape[:2], 2, -1))
        overlap = float(cells.sums.sum(axis=(0, 1)).min())
        note = "by Bennett's ratios along the ladder; the interval covers Monte Carlo error only"
        if overlap < 1:
            return Estimate(math.nan, -math.inf, math.inf, False, "ladder", note)
        means, widths = cells.mean(), -np.diff(self.settings.betas)
        steps = np.log(means[1] / means[0]) - widths * np.array(levels)
        relative = cells.sums / means
        errors = replace(cells, sums=(relative[:, :, 1] - relative[:, :, 0]).sum(axis=-1))
        value, margin = (
            at_zero + float(steps.sum()),
            STANDARD_ERRORS * float(errors.standard_error()),
        )
        margin = math.inf if math.isnan(margin) else margin
        reliable = overlap >= _MIN_OVERLAP and margin < math.inf
        return Estimate(value, value - margin, value + margin, reliable, "ladder", note)

    @cached_property
    def _cells(self) -> Cells:
        """(batch, group, clamp, column). A last batch that is very short joins the one before."""
        sums, shortest = self.totals.values(), self.marks[0][0] / 2 if self.marks else 0
        marks = [mark for mark in self.marks if self.n_draws - mark[0] >= shortest]
        ends, totals = zip((0, 0 * sums), *marks, (self.n_draws, sums), strict=True)
        n_groups = len(sums) // self.n_clamps
        return Cells(
            np.diff(totals, axis=0).reshape(len(marks) + 1, n_groups, self.n_clamps, -1),
            np.diff(ends),
            group_sizes(self.settings),
        )

    @property
    def _n_unit_columns(self) -> int:
        return WORD * words(self.coding.n_bits)

    @property
    def _first_visit_column(self) -> int:
        return self.totals.whole.shape[1] - (len(self.phases.ceilings) if self.phases else 0)

    @property
    def _bits(self) -> Cells:
        return replace(self._cells, sums=self._cells.sums[..., : self.coding.n_bits])


@dataclass(frozen=True, eq=False, kw_only=True)
class RealSums(Sums):
    """Those of Gaussian units: of (value - `centres`) / `scales`, and then of its square."""

    centres: Array
    scales: Array

    def mean(self) -> Array:
        sums = self.totals.by_clamp(self.n_clamps)[:, : self.coding.n_units]
        return self.centres + self.scales * sums / self.draws_per_clamp

    def standard_error(self) -> Array:
        return self.scales * self._bits.standard_error()

    @property
    def _n_unit_columns(self) -> int:
        return 2 * super()._n_unit_columns

    @property
    def _bits(self) -> Cells:
        squares = self._cells.sums[..., self._n_unit_columns // 2 :]
        return replace(super()._bits, squares=squares[..., : self.coding.n_units])
