"""What the steps of a sampling run drew."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..kernels.jit import Array
from .tallies import Lowest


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
        groups: (group,), in increasing order: those that the ladders are in.
        sums: (group, column), in units of 1 / `bits.SHARE`: the weighted count of each padded
            visible bit, then the sums of `Path.add_bridges` if the ladder has `levels`, and then
            the count of cold draws under the ceiling of each of any `Phases`.
        lowest: None for a model with hidden units, whose energy is not that of what a draw shows.
    """

    groups: Array
    sums: Array
    block: DrawBlock | None
    lowest: Lowest | None

    @classmethod
    def side_by_side(cls, parts: Sequence[Recording]) -> Recording:
        """Merge the recordings of different ladders over the same steps."""
        blocks = [part.block for part in parts if part.block is not None]
        lowest = [part.lowest for part in parts if part.lowest is not None]
        groups = np.unique(np.concatenate([part.groups for part in parts]))
        sums = np.zeros((len(groups), parts[0].sums.shape[1]), np.int64)
        for part in parts:
            sums[groups.searchsorted(part.groups)] += part.sums
        return cls(
            groups,
            sums,
            DrawBlock.join(blocks, axis=1) if blocks else None,
            Lowest.side_by_side(lowest) if lowest else None,
        )

    def sums_by_group(self, n_groups: int) -> Array:
        """`sums`, with a row of zeros for each group that has none of the ladders."""
        sums = np.zeros((n_groups, self.sums.shape[1]), np.int64)
        sums[self.groups] = self.sums
        return sums
