"""Keeps the draws of a sampling run."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...kernels import bits, philox
from ...kernels.jit import Array
from ...kernels.swap_odds import padded
from ...models.target import Target
from ...results.recording import DrawBlock, Recording, bridge_levels
from ...results.tallies import Lowest
from ...settings.sampling import SampleSettings
from ...tempering.gaps import add_bridges


class Recorder:
    """Records some ladders at the steps that give a draw, and watches for low energies at all."""

    def __init__(
        self,
        settings: SampleSettings,
        target: Target,
        ladders: range,
        levels: Sequence[float] | None,
    ) -> None:
        self._settings, self._warm_step = settings, settings.warm_step
        self._n_kept = settings.n_kept_temperatures
        self._reference, self._offset = target.reference, target.offset
        self._n_words = bits.words(target.reference.coding.n_bits)
        self._streams = philox.streams(ladders, range(settings.n_temperatures))
        self._sums = np.zeros((settings.n_groups, bits.WORD * self._n_words), np.int64)
        self._groups = philox.ladders_of(self._streams) % settings.n_groups
        self._ladder_groups = np.array(ladders) % settings.n_groups
        self._betas = padded(np.array(settings.betas))
        self._levels = padded(bridge_levels(levels or [0.0]))
        self._bridges = np.zeros((settings.n_groups, 2, len(self._levels) - 1), np.int64)
        self._blocks: list[DrawBlock] = []
        self._lowest: Lowest | None = None

    def record(self, step: int, states: Array, energies: Array, weights: Array) -> None:
        """Take the ladders as they stand after `step`. `energies` are their U."""
        if not self._reference.hidden.size:
            self._lowest = Lowest.among(self._whole(states, energies), states).after(self._lowest)
        if step < self._warm_step or (step + 1 - self._warm_step) % self._settings.thin:
            return
        chains = states.reshape(weights.size, -1)
        bits.add_weighted(chains, weights.reshape(-1), self._groups, self._sums)
        if self._bridges.size:
            add_bridges(
                padded(energies), self._betas, self._levels, self._ladder_groups, self._bridges
            )
        if kept := self._n_kept:
            self._blocks.append(
                DrawBlock(
                    states[None, :, :kept, : self._n_words].copy(),
                    self._whole(states[:, :kept], energies[:, :kept])[None],
                    (weights if self._settings.keep == "all" else np.ones((len(states), 1)))[None],
                )
            )

    def collect(self) -> Recording:
        """What was recorded since the last call."""
        block = DrawBlock.join(self._blocks, axis=0) if self._blocks else None
        bridges = self._bridges[:, :, : self._settings.n_temperatures - 1]
        sums = np.hstack([self._sums, bridges.reshape(len(bridges), 2 * bridges.shape[2])])
        recording = Recording(sums, block, self._lowest)
        self._sums[:], self._bridges[:], self._blocks, self._lowest = 0, 0, [], None
        return recording

    def _whole(self, states: Array, energies: Array) -> Array:
        """The model's energies E of the coldest few chains of each ladder, given their U."""
        streams = self._streams.reshape(len(states), -1)[:, : states.shape[1]].ravel()
        chains = np.ascontiguousarray(states).reshape(len(streams), -1)
        from_reference = self._reference.energies(chains, streams).reshape(energies.shape)
        return energies + from_reference + self._offset
