"""Scratch space, and the cache of fields, for the RBM kernels."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..kernels.arguments import CachedFields, SweepScratch
from ..kernels.bits import WORD
from ..kernels.conditionals import LANES
from ..kernels.fields import BLOCK, new_lists
from ..kernels.gradient import KnownFields
from ..kernels.jit import Array
from ..kernels.lookup import find_last_rows
from ..kernels.memory import aligned
from ..kernels.subset_sums import new_tables
from ..kernels.threads import Threads, shares
from .target import Workspace

NO_FIELDS = KnownFields(np.empty((0, 0), np.int32), np.empty(0, np.int64))


def blocks(part: slice) -> Iterator[slice]:
    """Cut a share of the chains into even blocks that one kernel call can take."""
    count = part.stop - part.start
    if 0 < count <= BLOCK:  # a small model's sweep is short enough for this to matter
        yield part
        return
    for share in shares(count, -(-count // BLOCK)):
        yield slice(part.start + share.start, part.start + share.stop)


class FieldCache(Workspace):
    """Each chain's fields if they fit in `cache_bytes`, else one block's for each thread."""

    def __init__(
        self, n_chains: int, n_words: int, bits_per_unit: int, threads: Threads, cache_bytes: int
    ) -> None:
        super().__init__(threads)
        self._per_chain = n_chains * n_words * WORD * 4 <= cache_bytes
        self._block = min(BLOCK, n_chains)
        n_rows = n_chains if self._per_chain else self._block * threads.count
        self._rows = np.arange(n_rows)
        self.cache = CachedFields(
            # Zeroed, because the draws read some padding that is never summed.
            fields=aligned((n_rows, n_words * WORD), np.int32, zeroed=True),
            states=np.zeros((n_rows, n_words), np.uint64),
            clamps=np.full(n_rows, -1),
        )
        self.scratch = [
            SweepScratch(
                *new_lists(n_words * WORD),
                clamps=np.empty(BLOCK, np.int64),
                tables=new_tables(self._block),
                noise=aligned((n_words * WORD,), np.float32),
                softmax_sums=aligned((bits_per_unit, LANES), np.float32),
                chosen=aligned((LANES,), np.int32),
            )
            for _ in range(threads.count)
        ]
        self._owner: object = None

    def follow(self, origins: Array) -> None:
        """Let the cached fields move with their chains."""
        if self._per_chain:
            self._rows = self._rows[origins]

    def claim(self, owner: object) -> None:
        """Forget the fields unless they came from the weights of `owner`."""
        if owner is not self._owner:
            self.cache.clamps[:] = -1
            self._owner = owner

    def find(self, owner: object, visible: Array) -> KnownFields:
        """The hidden fields under the weights of `owner`, for as many last rows as it has them."""
        if owner is not self._owner:
            return NO_FIELDS
        table, rows = np.empty(2 * len(self._rows), np.int64), np.empty(len(visible), np.int64)
        first = find_last_rows(visible, self.cache, table, rows)
        return KnownFields(self.cache.fields, rows[first:])

    def rows(self, thread: int, block: slice) -> Array:
        """The rows of the cache that a block of chains may use."""
        if self._per_chain:
            return self._rows[block]
        return self._rows[thread * self._block :][: block.stop - block.start]
