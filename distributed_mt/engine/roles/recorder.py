"""Records the draws of a sampling run."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...kernels import philox
from ...kernels.bits import SHARE
from ...kernels.jit import Array
from ...kernels.swap_odds import whole_lanes
from ...kernels.threads import Threads
from ...results.grouping import groups_of
from ...results.recording import DrawBlock, Recording
from ...results.tallies import Lowest
from ...settings.sampling import SampleSettings
from ...tempering.paths.path import Path, RungSweeps


class Recorder:
    """Records some ladders at the steps that give a draw, and watches for low energies at all.

    With the `levels` of a warm-up, it also sums Bennett's terms for the ladder's own log Z. For
    each of the `ceilings`, it counts the cold draws whose energy is no higher.
    """

    def __init__(
        self,
        settings: SampleSettings,
        path: Path,
        ladders: range,
        levels: Sequence[float] | None,
        ceilings: Sequence[float],
        threads: Threads,
    ) -> None:
        self._settings, self._path, self._threads = settings, path, threads
        self._warm_step, self._n_kept = settings.warm_step, settings.n_kept_temperatures
        self._levels, self._ceilings = levels, np.array(ceilings)
        self._streams = philox.streams(ladders, range(settings.n_temperatures))
        self._groups, self._ladder_rows = np.unique(
            groups_of(settings, ladders), return_inverse=True
        )
        self._chain_rows = self._ladder_rows.repeat(settings.n_temperatures)
        self._sums = np.zeros((len(self._groups), path.target.n_statistics), np.int64)
        n_gaps = whole_lanes(len(levels)) if levels else 0
        self._bridges = np.zeros((len(self._groups), 2, n_gaps), np.int64)
        self._visits = np.zeros((len(self._groups), len(ceilings)), np.int64)
        self._blocks: list[DrawBlock] = []
        self._lowest: Lowest | None = None

    def record(self, step: int, states: Array, scores: Array, weights: Array) -> None:
        """Take the ladders as they stand after `step`. Arrays are (ladder, temperature, ...)."""
        path, target = self._path, self._path.target
        if not target.has_hidden:
            energies = self._energies(step, states, scores)
            self._lowest = Lowest.among(energies, states).after(self._lowest)
        if step < self._warm_step:
            return
        is_draw = not (step + 1 - self._warm_step) % self._settings.thin
        if self._levels and (is_draw or path.skips_gaps):
            ratios = path.swap_ratios(scores)
            path.add_bridges(ratios, self._levels, self._ladder_rows, self._bridges)
        if not is_draw:
            return
        chains = states.reshape(weights.size, -1)
        target.add_statistics(chains, weights.reshape(-1), self._chain_rows, self._sums)
        if self._ceilings.size:
            np.add.at(self._visits, self._ladder_rows, SHARE * (energies[:, :1] <= self._ceilings))
        if kept := self._n_kept:
            self._blocks.append(
                DrawBlock(
                    target.visible(states[None, :, :kept]).copy(),
                    self._energies(step, states[:, :kept], scores[:, :kept])[None],
                    (weights if self._settings.keep == "all" else np.ones((len(states), 1)))[None],
                )
            )

    def collect(self) -> Recording:
        """What was recorded since the last call."""
        block = DrawBlock.join(self._blocks, axis=0) if self._blocks else None
        bridges = self._bridges[:, :, : self._settings.n_temperatures - 1]
        bridges = bridges.reshape(len(bridges), 2 * bridges.shape[2])
        sums = np.hstack([self._sums, bridges, self._visits])
        recording = Recording(self._groups, sums, block, self._lowest)
        self._sums[:] = self._bridges[:] = self._visits[:] = 0
        self._blocks, self._lowest = [], None
        return recording

    def _energies(self, step: int, states: Array, scores: Array) -> Array:
        """The model's energies E of the coldest few chains of each ladder."""
        n_ladders, count = states.shape[:2]
        streams = self._streams.reshape(n_ladders, -1)[:, :count].ravel()
        rungs = np.resize(np.arange(count), len(streams))
        order = RungSweeps(rungs, streams, self._settings.seed, step, range(step, step + 1))
        chains = np.ascontiguousarray(states).reshape(len(streams), -1)
        scores = scores.reshape(len(streams), *scores.shape[2:])
        energies = self._path.model_energies(chains, scores, order, self._threads)
        return energies.reshape(n_ladders, count)
