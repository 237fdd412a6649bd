"""The draws that have any weight, in batches that do not depend on where blocks end.

Where a block ends depends on timing, and the rounding of a floating-point sum must not.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..kernels.jit import Array
from .recording import DrawBlock


class WeightedRows:
    """A reader of weighted draws that loads each block only when it is needed."""

    def __init__(self, blocks: Sequence[Callable[[], DrawBlock]]) -> None:
        self._blocks = iter(blocks)
        self._buffer: list[Array] = []

    def take(self, count: int) -> list[Array] | None:
        """The next `count` packed states, their weights and their ladders, or all that are left."""
        while self._n_buffered < count and (load := next(self._blocks, None)):
            block = load()
            at = np.nonzero(block.weights > 0)
            more = [block.visible[at], block.weights[at], at[1]]
            pairs = zip(self._buffer, more, strict=False)
            self._buffer = [np.concatenate(pair) for pair in pairs] or more
        if not self._n_buffered:
            return None
        batch = [column[:count] for column in self._buffer]
        self._buffer = [column[count:] for column in self._buffer]
        return batch

    @property
    def _n_buffered(self) -> int:
        return len(self._buffer[0]) if self._buffer else 0
