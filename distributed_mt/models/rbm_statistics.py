"""Weighted sums of an RBM's sufficient statistics: both terms of the gradient in eq. 2."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..kernels import gradient
from ..kernels.bits import WORD, words
from ..kernels.fields import BLOCK
from ..kernels.jit import Array
from ..kernels.threads import Threads
from .parameters import Panels
from .rbm_target import RBMTarget
from .rbm_workspace import NO_FIELDS, blocks


@dataclass(frozen=True, eq=False)
class WeightedStates:
    """Weighted visible states, whose statistics an `Accumulator` can sum.

    Attributes:
        visible: (row, word), packed.
        weights: (row,), float32, signed, in units of 1 / `gradient.ONE`.
        dither: (row,), float32 in [0, 1), added to each term's size before rounding down.
    """

    visible: Array
    weights: Array
    dither: Array

    @classmethod
    def of(cls, visible: Array, weights: Array, dither: Array) -> WeightedStates:
        """Keep the rows that round to anything. `weights` are signed fractions of 1."""
        rows, weights = np.array(visible, order="C"), np.ascontiguousarray(weights, np.float64)
        floats = np.empty((2, len(weights)), np.float32)
        count = gradient.keep_rows(rows, weights, np.ascontiguousarray(dither, np.float64), floats)
        return cls(rows[:count], floats[0, :count], floats[1, :count])

    @classmethod
    def evenly(cls, visible: Array) -> WeightedStates:
        """The mean over some rows, rounded to the nearest."""
        return cls(visible, *_even_weights(len(visible)))

    def of_rows(self, rows: slice) -> WeightedStates:
        """Some of them, with the weights that they have in the whole."""
        return WeightedStates(self.visible[rows], self.weights[rows], self.dither[rows])

    @classmethod
    def join(cls, parts: list[WeightedStates]) -> WeightedStates:
        """All the rows of `parts`."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.concatenate([part.visible for part in parts]),
            np.concatenate([part.weights for part in parts]),
            np.concatenate([part.dither for part in parts]),
        )


@lru_cache(maxsize=4)
def _even_weights(count: int) -> tuple[Array, Array]:
    return np.full(count, 1 / count * gradient.ONE, np.float32), np.full(count, 0.5, np.float32)


class Accumulator:
    """Sums the statistics of weighted rows. The statistic is always that of the model at β = 1."""

    def __init__(self, n_visible: int, n_hidden: int, threads: Threads) -> None:
        self._threads = threads
        self._positive = [np.zeros(WORD * words(n_hidden), np.int32) for _ in range(threads.count)]
        self._scratch = [gradient.new_scratch(WORD * words(n_visible)) for _ in self._positive]

    def collect_positive(self) -> Array:
        """(padded hidden,): the hidden units' sums over positive rows, since the last call."""
        sums = self._positive[0].astype(np.int64)
        for part in self._positive[1:]:
            sums += part
        for part in self._positive:
            part.fill(0)
        return sums

    def add(
        self, target: RBMTarget, factors: WeightedStates, sums: Panels, *, after_sweep: bool = False
    ) -> None:
        """Add `factors` to the int32 `sums`. The last may be chains that it has just swept."""
        known = target.known_fields(factors.visible) if after_sweep else NO_FIELDS
        n_fresh = len(factors.weights) - len(known.rows)
        rbm, n_rows, n_panels = target.fixed_point, len(factors.weights), len(sums.pairs)

        def add_part(thread: int, rows: slice, panels: slice, into: Panels) -> None:
            out = gradient.StatisticSums(into.pairs, into.units, self._positive[thread])
            for block in blocks(rows):
                some = gradient.WeightedRows(
                    factors.visible[block], factors.weights[block], factors.dither[block]
                )
                own = known
                if len(known.rows):
                    among = slice(max(0, block.start - n_fresh), max(0, block.stop - n_fresh))
                    own = gradient.KnownFields(known.fields, known.rows[among])
                scratch = self._scratch[thread]
                gradient.accumulate(rbm, panels.start, panels.stop, some, own, scratch, out)

        if not n_rows:
            return
        if n_rows < 4 * BLOCK * self._threads.count:
            self._threads.split(
                n_panels,
                lambda thread, panels: add_part(thread, slice(0, n_rows), panels, sums),
                cost=2 * n_rows * target.chain_cost // n_panels,
            )
            return
        # With this many rows, a private sum for each thread costs less than listing them all twice.
        partial: list[Panels] = []

        def add_rows(thread: int, rows: slice) -> None:
            into = Panels.zeros(sums.n_visible, sums.n_hidden, np.int32) if thread else sums
            add_part(thread, rows, slice(0, n_panels), into)
            if thread:
                partial.append(into)

        self._threads.split(n_rows, add_rows, cost=2 * target.chain_cost)
        for part in partial:
            sums.add(part)
