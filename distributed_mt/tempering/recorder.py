"""Keeps the draws of a sampling run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..kernels import bits
from ..kernels.jit import Array
from ..models.target import Target
from .settings import ChainSettings


@dataclass(frozen=True, kw_only=True)
class SampleSettings(ChainSettings):
    """The resolved settings of a sampling run. It starts at `first_step`, which `init` may set."""

    n_draws: int
    warmup: int
    thin: int
    keep: str
    first_step: int = 0

    @property
    def warm_step(self) -> int:
        """The first step after warm-up."""
        return self.first_step + self.warmup

    @property
    def n_kept_temperatures(self) -> int:
        """How many of a ladder's chains a draw holds."""
        return {"none": 0, "cold": 1, "all": self.n_temperatures}[self.keep]

    def bytes_per_draw(self, n_visible: int) -> int:
        """The memory that one draw of every ladder takes."""
        return self.n_ladders * self.n_kept_temperatures * 8 * (bits.words(n_visible) + 2)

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
    """What some steps drew. `sums` is (padded visible,): weighted, in units of 1 / `bits.SHARE`."""

    sums: Array
    block: DrawBlock | None

    @classmethod
    def side_by_side(cls, parts: Sequence[Recording]) -> Recording:
        """Merge the recordings of different ladders over the same steps."""
        blocks = [part.block for part in parts if part.block is not None]
        sums = np.sum([part.sums for part in parts], axis=0)
        return cls(sums, DrawBlock.join(blocks, axis=1) if blocks else None)


class Recorder:
    """Records some ladders at the steps that give a draw."""

    def __init__(self, settings: SampleSettings, target: Target) -> None:
        self._settings = settings
        self._target = target
        self._n_words = bits.words(target.n_visible)
        self._sums = np.zeros(bits.WORD * self._n_words, np.int64)
        self._blocks: list[DrawBlock] = []

    def record(self, step: int, states: Array, energies: Array, weights: Array) -> None:
        """Take the ladders as they stand after `step`, if it gives a draw."""
        if self._settings.draws_before(step + 1) == self._settings.draws_before(step):
            return
        bits.add_weighted(states.reshape(weights.size, -1), weights.reshape(-1), self._sums)
        if kept := self._settings.n_kept_temperatures:
            states = np.ascontiguousarray(states[:, :kept])
            from_reference = self._target.reference_energies(states.reshape(-1, states.shape[-1]))
            self._blocks.append(
                DrawBlock(
                    states[None, :, :, : self._n_words].copy(),
                    energies[None, :, :kept] + from_reference.reshape(-1, kept),
                    (weights if self._settings.keep == "all" else np.ones((len(states), 1)))[None],
                )
            )

    def collect(self) -> Recording:
        """What was recorded since the last call."""
        block = DrawBlock.join(self._blocks, axis=0) if self._blocks else None
        recording = Recording(self._sums, block)
        self._sums, self._blocks = np.zeros_like(self._sums), []
        return recording
