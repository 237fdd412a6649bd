"""The draws that have any weight, in batches that do not depend on where blocks end.

Blocks end where the clock said so, and a float sum must not.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..kernels.jit import Array
from .recording import DrawBlock


class WeightedRows:
    """Reads each block only when its turn comes."""

    def __init__(self, blocks: Sequence[Callable[[], DrawBlock]]) -> None:
        self._blocks = iter(blocks)
        self._held: list[Array] = []

    def take(self, count: int) -> list[Array] | None:
        """The next `count` packed states, their weights and their ladders, or all that are left."""
        while self._n_held < count and (load := next(self._blocks, None)):
            block = load()
            at = np.nonzero(block.weights > 0)
            more = [block.visible[at], block.weights[at], at[1]]
            pairs = zip(self._held, more, strict=False)
            self._held = [np.concatenate(pair) for pair in pairs] or more
        if not self._n_held:
            return None
        batch = [column[:count] for column in self._held]
        self._held = [column[count:] for column in self._held]
        return batch

    @property
    def _n_held(self) -> int:
        return len(self._held[0]) if self._held else 0
