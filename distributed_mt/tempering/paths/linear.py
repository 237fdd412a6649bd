"""The path of temperatures, p_β ∝ p_ref · exp(-β U), whose log density is linear in β."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numba import float64, int64

from ...kernels.bits import SHARE
from ...kernels.exponential import exp_negative
from ...kernels.jit import Array, kernel, reads, writes
from ...kernels.simd import convert, load, select, store
from ...kernels.swap_odds import LANES, padded
from ...kernels.threads import Threads
from ...models.target import Sweeps, Target, Workspace
from ..gaps import LEVEL_UNIT, RATE_UNIT, Gaps
from ..ratios import SwapRatios
from .path import RungSweeps


@dataclass(frozen=True, eq=False)
class LinearPath:
    """Implements `Path`. A chain's score is its energy U, and `betas` is (rung,)."""

    target: Target
    betas: Array

    skips_gaps = False

    def ending_at(self, target: Target) -> LinearPath:
        return LinearPath(target, self.betas)

    def workspace(self, rungs: Array, threads: Threads, *, cache_bytes: int) -> Workspace:
        return self.target.workspace(len(rungs), threads, cache_bytes=cache_bytes)

    def at_temperatures(self, order: RungSweeps) -> Sweeps:
        """The same order as the target takes it."""
        return Sweeps(self.betas[order.rungs], order.streams, order.seed, order.ticks)

    def sweep(self, states: Array, order: RungSweeps, workspace: Workspace) -> Array:
        return self.target.sweep(states, self.at_temperatures(order), workspace)

    def swap_ratios(self, scores: Array) -> SwapRatios:
        return SwapRatios.linear(scores, self.betas)

    def add_gaps(self, ratios: SwapRatios, sums: Array) -> None:
        _add_gaps(ratios.scores, ratios.betas, sums)

    def gap_levels(self, gaps: Gaps) -> tuple[float, ...]:
        return tuple((colder + hotter) / 2 for colder, hotter in pairwise(gaps.levels))

    def add_bridges(
        self, ratios: SwapRatios, levels: Sequence[float], groups: Array, sums: Array
    ) -> None:
        _add_bridges(ratios.scores, ratios.betas, padded(np.array(levels)), groups, sums)

    def model_energies(
        self, states: Array, scores: Array, order: RungSweeps, threads: Threads
    ) -> Array:
        return self.target.model_energies(states, scores, order.streams)


def linear_path(target: Target, betas: Sequence[float]) -> LinearPath:
    """The path from the target's reference to its model, with a rung at each of `betas`."""
    return LinearPath(target, np.array(betas, np.float64))


@kernel(reads(float64, 2), reads(float64, 1), writes(int64, 2))
def _add_gaps(energies: Array, betas: Array, sums: Array) -> None:
    """A rung's level is its energy U. Rows of `energies` are padded to beyond those of `sums`."""
    for ladder in range(len(energies)):
        for at in range(0, sums.shape[1], LANES):
            own = load(energies, (ladder, at), LANES)
            width = load(betas, at, LANES) - load(betas, at + 1, LANES)
            gain = width * (own - load(energies, (ladder, at + 1), LANES))
            rejection = 1.0 - exp_negative(select(gain < 0.0, gain, 0.0))
            for row, values in enumerate((rejection * RATE_UNIT + 0.5, own * LEVEL_UNIT)):
                store(sums, (row, at), load(sums, (row, at), LANES) + convert(values, int64))


@kernel(reads(float64, 2), reads(float64, 1), reads(float64, 1), reads(int64, 1), writes(int64, 3))
def _add_bridges(energies: Array, betas: Array, levels: Array, groups: Array, sums: Array) -> None:
    """Add Bennett's two terms for each gap to `sums`, (group, 2, gap), in units of 1 / `SHARE`.

    They are 1 / (1 + exp(∓Δβ (U - level))) at the gap's colder and hotter side. Whatever the
    level, Z(colder) / Z(hotter) is exp(-Δβ level) times the hotter mean over the colder one.
    """
    for ladder in range(len(energies)):
        for at in range(0, sums.shape[2], LANES):
            width = load(betas, at, LANES) - load(betas, at + 1, LANES)
            for side in range(2):
                x = width * (load(energies, (ladder, at + side), LANES) - load(levels, at, LANES))
                small = exp_negative(select(x > 0.0, 0.0 - x, x))
                term = select(x * (1.0 - 2.0 * side) > 0.0, 1.0, small) / (small + 1.0)
                place = (groups[ladder], side, at)
                store(sums, place, load(sums, place, LANES) + convert(term * SHARE + 0.5, int64))
