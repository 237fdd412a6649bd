"""The base of any path that is not linear: it needs only a sweep and a log density at each rung."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numba import float64, int64

from ...kernels.bits import SHARE
from ...kernels.jit import Array, kernel, reads, writes
from ...kernels.swap_odds import capped
from ...kernels.threads import Threads
from ...models.target import Sweeps, Target, Workspace
from ..gaps import LEVEL_UNIT, RATE_UNIT, Gaps
from ..ratios import SwapRatios, log_ratio
from .path import RungSweeps


@dataclass(frozen=True, eq=False, kw_only=True)
class TabledPath(ABC):
    """Implements `Path`. A chain's score is its log density at each rung, up to a rung's constant.

    The ladder's own log Z needs two of those constants: the log density is -E at rung 0, and
    -E_ref - offset, in the target's terms, at the last rung.

    Attributes:
        betas: (rung,), falling from 1 to 0. They only label the rungs.
        window: If log densities are costly, a step cuts the ladder into runs of this many rungs,
            and chains are exchanged only within a run. The cuts move by half a window from one
            step to the next. They depend on no state, so each rule stays exact.
    """

    target: Target
    betas: Array
    window: int | None = None

    @abstractmethod
    def sweep_at(self, rung: int, states: Array, order: Sweeps, workspace: Any) -> Array:
        """Sweep `states` in place at a rung, and return their `log_densities` there."""

    @abstractmethod
    def log_densities(self, rung: int, states: Array, streams: Array, workspace: Any) -> Array:
        """The unnormalised log density of each state at a rung: (chain,)."""

    @property
    def n_rungs(self) -> int:
        """The model's included."""
        return len(self.betas)

    @property
    def skips_gaps(self) -> bool:
        return self.window is not None and self.window < self.n_rungs

    def windows(self, step: int) -> Array:
        """(rung,): the number of the window that each rung is in at a step."""
        if self.window is None or not self.skips_gaps:
            return np.zeros(self.n_rungs, np.int64)
        return (np.arange(self.n_rungs) + step % 2 * (self.window // 2)) // self.window

    def ending_at(self, target: Any) -> Self:
        return replace(self, target=target)

    def workspace(self, rungs: Array, threads: Threads, *, cache_bytes: int) -> Workspace:
        return Workspace(threads)

    def sweep(self, states: Array, order: RungSweeps, workspace: Any) -> Array:
        scores, windows = np.full((len(states), self.n_rungs), -np.inf), self.windows(order.step)
        for rung in range(order.rungs.min(), order.rungs.max() + 1):
            at = np.flatnonzero(order.rungs == rung)
            chains = states[at]
            sweeps = Sweeps(np.ones(len(at)), order.streams[at], order.seed, order.ticks)
            scores[at, rung] = self.sweep_at(rung, chains, sweeps, workspace)
            states[at] = chains
        of_chains = windows[order.rungs]
        for rung, window in enumerate(windows):
            at = np.flatnonzero((of_chains == window) & (order.rungs != rung))
            if len(at):
                others, streams = states[at], order.streams[at]
                scores[at, rung] = self.log_densities(rung, others, streams, workspace)
        return scores

    def swap_ratios(self, scores: Array) -> SwapRatios:
        return SwapRatios.tabled(scores)

    def add_gaps(self, ratios: SwapRatios, sums: Array) -> None:
        _add_gaps(ratios.scores, ratios.betas, sums)

    def gap_levels(self, gaps: Gaps) -> tuple[float, ...]:
        return tuple((gaps.levels[:-1] / -np.diff(self.betas)).tolist())

    def add_bridges(
        self, ratios: SwapRatios, levels: Sequence[float], groups: Array, sums: Array
    ) -> None:
        _add_bridges(ratios.scores, -np.diff(self.betas) * levels, groups, sums)

    def model_energies(
        self, states: Array, scores: Array, order: RungSweeps, threads: Threads
    ) -> Array:
        workspace = self.workspace(order.rungs[:0], threads, cache_bytes=0)
        return -self.log_densities(0, states, order.streams, workspace)


@kernel(reads(float64, 3), reads(float64, 1), writes(int64, 2), preloaded=False)
def _add_gaps(scores: Array, betas: Array, sums: Array) -> None:
    """A gap's level is the log density at its hotter rung less that at its colder one."""
    for table in scores:
        for gap in range(len(table) - 1):
            if table[gap, gap + 1] > -np.inf:
                rejection = 1.0 - capped(1.0, log_ratio(table, betas, gap, gap + 1))
                level = table[gap, gap + 1] - table[gap, gap]
                level += table[gap + 1, gap + 1] - table[gap + 1, gap]
                sums[0, gap] += int(rejection * RATE_UNIT + 0.5)
                sums[1, gap] += int(level / 2 * LEVEL_UNIT)
            else:
                sums[2, gap] += 1


@kernel(reads(float64, 3), reads(float64, 1), reads(int64, 1), writes(int64, 3), preloaded=False)
def _add_bridges(scores: Array, levels: Array, groups: Array, sums: Array) -> None:
    """Whatever the level, Z(colder) / Z(hotter) is exp(-level) × the hotter sum / the colder."""
    for ladder, table in enumerate(scores):
        for gap in range(len(levels)):
            for side in range(2 if table[gap, gap + 1] > -np.inf else 0):
                x = table[gap + side, gap + 1] - table[gap + side, gap] - levels[gap]
                small = capped(1.0, -abs(x))
                term = (1.0 if (x > 0) != (side == 1) else small) / (1.0 + small)
                sums[groups[ladder], side, gap] += int(term * SHARE + 0.5)
