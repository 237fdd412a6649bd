"""Turns a sampling run's sums into means, their errors, and the ladder's own log Z."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..evaluation.estimate import STANDARD_ERRORS, Estimate
from ..kernels.jit import Array
from ..tempering.precision import Cells
from ..tempering.recorder import SampleSettings, bridge_levels

_LEAST_OVERLAP = 20.0  # draws' worth of Bennett's terms, on each side of every gap


def cells_of(
    settings: SampleSettings, n_draws: int, sums: Array, marks: Sequence[tuple[int, Array]]
) -> Cells:
    """The running `sums`, and their `marks`, as (batch, group, clamp, column)."""
    shortest = marks[0][0] / 2 if marks else 0
    marks = [(0, 0 * sums), *(mark for mark in marks if n_draws - mark[0] >= shortest)]
    ends, totals = zip(*marks, (n_draws, sums), strict=True)
    n_clamps = max(1, settings.n_clamps)
    n_groups = len(sums) // n_clamps
    return Cells(
        np.diff(totals, axis=0).reshape(len(marks), n_groups, n_clamps, -1),
        np.diff(ends),
        np.bincount(np.arange(settings.n_ladders // n_clamps) % n_groups),
    )


def bridged_log_partition(
    cells: Cells, betas: Sequence[float], levels: Sequence[float], at_zero: float
) -> Estimate:
    """log Z from `gaps.add_bridges`, whose sums are (batch, group, side, gap) here."""
    means, widths = cells.mean(), -np.diff(betas)
    overlap = float(cells.sums.sum(axis=(0, 1)).min())
    note = "by Bennett's ratios along the ladder; the interval covers Monte Carlo error only"
    if overlap < 1:
        return Estimate(math.nan, -math.inf, math.inf, False, "ladder", note)
    value = at_zero + float((np.log(means[1] / means[0]) - widths * bridge_levels(levels)).sum())
    relative = cells.sums / means
    margin = STANDARD_ERRORS * float(
        replace(cells, sums=(relative[:, :, 1] - relative[:, :, 0]).sum(axis=-1)).standard_error()
    )
    margin = math.inf if math.isnan(margin) else margin
    reliable = overlap >= _LEAST_OVERLAP and margin < math.inf
    return Estimate(value, value - margin, value + margin, reliable, "ladder", note)
