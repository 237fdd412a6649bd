"""Weighted sums of a `DenseRBM`'s sufficient statistics: both terms of the gradient in eq. 2."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..kernels import dense
from ..kernels.bits import WORD
from ..kernels.jit import Array
from ..kernels.memory import aligned
from ..kernels.threads import Threads
from .target import GradientSums, WeightedChains

_MIN_WEIGHT = 2.0**-30  # a chain that weighs less adds next to nothing, and is skipped
_ROWS_PER_THREAD = 512  # each needs sums of its own


class DenseStatistics:
    """Implements `Statistics`, for a target that is a `DenseRBM`.

    Its sums are the pairs, in int32 panels; and in int64, each with a row for the chains and one
    for the data, the visible sums and the hidden units' four moments.
    """

    def __init__(self, threads: Threads) -> None:
        self._threads = threads
        self._sums: dict[int, list[Array]] = {}
        self._used: set[int] = set()

    def add(self, target: Any, chains: WeightedChains, batch: Array | None, rows: range) -> None:
        counts = np.abs(chains.weights) > _MIN_WEIGHT
        parts = [(chains.states[counts], chains.weights[counts], chains.dither[counts])]
        if batch is not None:
            even = np.ones(len(rows))
            parts.append((batch[rows.start : rows.stop], even / len(batch), even / 2))
        states, weights, dither = map(np.concatenate, zip(*parts, strict=True))
        groups = (weights > 0).astype(np.int64)

        def add_share(thread: int, part: slice) -> None:
            if thread not in self._used:
                self._clear(thread, target)
                self._used.add(thread)
            pairs, visible, hidden = self._sums[thread]
            for start in range(part.start, part.stop, target.block):
                at = slice(start, min(start + target.block, part.stop))
                moments = target.moments(states[at])
                means = dense.WeightedMeans(moments, weights[at], dither[at])
                target.side.add_pairs(states[at], means, pairs)
                sizes = np.abs(weights[at])
                target.side.add_sums(states[at], sizes, groups[at], visible)
                dense.add_weighted_values(
                    moments.reshape(len(sizes), -1), sizes, groups[at], hidden
                )

        cost = min(target.chain_cost // 2, 1_500_000 // _ROWS_PER_THREAD)
        self._threads.split(len(states), add_share, cost=cost)

    def collect(self) -> GradientSums:
        used, self._used = self._used, set()
        for thread in used - {0}:
            for total, part in zip(self._sums[0], self._sums[thread], strict=True):
                total += part
        return self._sums[0]

    def _clear(self, thread: int, target: Any) -> None:
        if thread not in self._sums:
            widths = target.side.n_sums, 4 * WORD * len(target.weights)
            others = (np.empty((2, width), np.int64) for width in widths)
            self._sums[thread] = [aligned(target.weights.shape, np.int32), *others]
        for sums in self._sums[thread]:
            sums.fill(0)
