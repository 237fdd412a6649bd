"""Keeps the draws of a sampling run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..kernels import bits, philox
from ..kernels.jit import Array
from ..kernels.swap_odds import padded
from ..models.target import Target
from .gaps import add_bridges
from .settings import ChainSettings
from .tallies import Lowest


@dataclass(frozen=True, kw_only=True)
class SampleSettings(ChainSettings):
    """The resolved settings of a sampling run.

    Attributes:
        first_step: Where it starts, which `init` may set.
        n_clamps: The rows of a table of clamps, or 0 if there is none, or just one bare row.
        most_groups: Each clamp's ladders are summed in up to this many groups, to compare them.
    """

    n_draws: int
    warmup: int
    thin: int
    keep: str
    first_step: int = 0
    n_clamps: int = 0
    most_groups: int = 1

    @property
    def n_groups(self) -> int:
        """Ladder l is summed in group l modulo this, which is a multiple of the clamps."""
        return min(self.n_ladders, self.most_groups * max(1, self.n_clamps))

    @property
    def warm_step(self) -> int:
        """The first step after warm-up."""
        return self.first_step + self.warmup

    @property
    def n_kept_temperatures(self) -> int:
        """How many of a ladder's chains a draw holds."""
        return {"none": 0, "cold": 1, "all": self.n_temperatures}[self.keep]

    def bytes_per_draw(self, n_bits: int) -> int:
        """The memory that one draw of every ladder takes."""
        return self.n_ladders * self.n_kept_temperatures * 8 * (bits.words(n_bits) + 2)

    def draws_before(self, step: int) -> int:
        """How many draws the steps before `step` give."""
        return max(0, step - self.warm_step) // self.thin


@dataclass(frozen=True, eq=False)
class DrawBlock:
    """Consecutive draws.

    Attributes:
        visible: (draw, ladder, kept temperature, word), packed.
        energies: (draw, ladder, kept temperature), the model's energy E.
        weights: (draw, ladder, kept temperature), all 1 if only the cold chains are kept.
    """

    visible: Array
    energies: Array
    weights: Array

    @classmethod
    def join(cls, blocks: Sequence[DrawBlock], *, axis: int) -> DrawBlock:
        """Blocks of later draws (axis 0), or of further ladders (axis 1), as one."""
        columns = zip(*(vars(block).values() for block in blocks), strict=True)
        return cls(*(np.concatenate(column, axis=axis) for column in columns))

    def __len__(self) -> int:
        return len(self.energies)

    @property
    def nbytes(self) -> int:
        """The memory that it takes."""
        return sum(array.nbytes for array in vars(self).values())


@dataclass(frozen=True, eq=False)
class Recording:
    """What some steps drew.

    Attributes:
        sums: (group, column), in units of 1 / `bits.SHARE`: the weighted count of each padded
            visible bit, and then the sums of `gaps.add_bridges` if the ladder has `levels`.
        lowest: None for a model with hidden units, whose energy is not that of what a draw shows.
    """

    sums: Array
    block: DrawBlock | None
    lowest: Lowest | None

    @classmethod
    def side_by_side(cls, parts: Sequence[Recording]) -> Recording:
        """Merge the recordings of different ladders over the same steps."""
        blocks = [part.block for part in parts if part.block is not None]
        lowest = [part.lowest for part in parts if part.lowest is not None]
        return cls(
            np.sum([part.sums for part in parts], axis=0),
            DrawBlock.join(blocks, axis=1) if blocks else None,
            Lowest.side_by_side(lowest) if lowest else None,
        )


def bridge_levels(levels: Sequence[float]) -> Array:
    """For each gap, the mean of the levels on its two sides."""
    return (np.array(levels[:-1]) + np.array(levels[1:])) / 2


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
