"""An RBM as training and its trajectory need it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

import numpy as np

from ..kernels import marginal
from ..kernels.arguments import Chains
from ..kernels.jit import Array
from ..kernels.threads import Threads
from .parameters import Panels
from .rbm_statistics import Accumulator, WeightedStates
from .rbm_target import RBMTarget
from .rbm_workspace import FieldCache, blocks
from .target import GradientSums, Sweeps, WeightedChains


class TrainableRBM(RBMTarget):
    """Implements `TrainableTarget` and `MarginalTarget`."""

    def draw_hidden(self, states: Array, order: Sweeps, workspace: FieldCache) -> Array:
        return self.sweep(states, order, workspace, hidden_only=True)

    def sweep_marginal(self, states: Array, order: Sweeps, workspace: FieldCache) -> Array:
        return self._sweep_marginal(states, order, workspace, np.empty(0))

    def anneal(self, states: Array, order: Sweeps, workspace: FieldCache) -> tuple[Array, Array]:
        """`sweep_marginal`, at least once. Returns the free energies before and after."""
        before = np.empty(len(states))
        after = self._sweep_marginal(states, order, workspace, before)
        return before + self.offset, after

    def _sweep_marginal(
        self, states: Array, order: Sweeps, workspace: FieldCache, before: Array
    ) -> Array:
        threads, ticks = workspace.threads, order.ticks
        if self._to_visible is None:
            self._count_passes(len(states), len(ticks), threads)
        rbm, energies = self.fixed_point, np.empty(len(states))

        def sweep_share(thread: int, part: slice) -> None:
            cache, scratch = workspace.cache, workspace.scratch[thread]
            for block in blocks(part):
                betas, streams = order.betas[block], order.streams[block]
                chains = Chains(states[block], betas, streams, order.seed, ticks.start, len(ticks))
                rows = workspace.rows(thread, block)
                marginal.sweep(rbm, chains, cache, rows, scratch, before[block], energies[block])

        workspace.claim(self.bias)
        threads.split(len(states), sweep_share, cost=self.chain_cost * (2 * len(ticks) + 1))
        return energies + self.offset

    def parameters(self) -> list[Array]:
        return [self.to_hidden, self.bias, np.array(self.quantum)]

    def with_parameters(self, parameters: Sequence[Array]) -> Self:
        to_hidden, bias, quantum = parameters
        shape = self.n_visible, self.n_hidden
        return type(self)(*shape, to_hidden, bias, self.reference, float(quantum), self.offset)

    def statistics(self, threads: Threads) -> RBMStatistics:
        return RBMStatistics(self.n_visible, self.n_hidden, threads)


class RBMStatistics:
    """Implements `Statistics`.

    Its sums are the `pairs` and `units` of int32 `Panels`, and the hidden units' sums on the data.
    """

    def __init__(self, n_visible: int, n_hidden: int, threads: Threads) -> None:
        self._accumulator = Accumulator(n_visible, n_hidden, threads)
        # Memory that is new to the process takes far longer to clear.
        self._sums, self._is_collected = Panels.zeros(n_visible, n_hidden, np.int32), False

    def add(
        self, target: RBMTarget, chains: WeightedChains, batch: Array | None, rows: range
    ) -> None:
        if self._is_collected:
            self._sums.pairs.fill(0)
            self._sums.units.fill(0)
            self._is_collected = False
        parts = weighted_states(target, [chains])
        if batch is not None:
            parts.insert(0, WeightedStates.evenly(batch).of_rows(slice(rows.start, rows.stop)))
        self._accumulator.add(target, WeightedStates.join(parts), self._sums, after_sweep=True)

    def collect(self) -> GradientSums:
        self._is_collected = True
        return [self._sums.pairs, self._sums.units, self._accumulator.collect_positive()]


def weighted_states(target: RBMTarget, parts: Sequence[WeightedChains]) -> list[WeightedStates]:
    """The visible units of those chains that count."""
    return [WeightedStates.of(target.visible(x.states), x.weights, x.dither) for x in parts]
