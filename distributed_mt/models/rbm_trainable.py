"""An RBM as training needs it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..kernels.jit import Array
from ..kernels.threads import Threads
from .parameters import Panels
from .rbm_statistics import Accumulator, WeightedStates
from .rbm_target import RBMTarget
from .rbm_workspace import FieldCache
from .target import Sweeps, WeightedChains


class TrainableRBM(RBMTarget):
    """Implements `TrainableTarget`."""

    def draw_hidden(self, states: Array, order: Sweeps, workspace: FieldCache) -> Array:
        return self.sweep(states, order, workspace, hidden_only=True)

    def statistics(self, threads: Threads) -> RBMStatistics:
        return RBMStatistics(self.n_visible, self.n_hidden, threads)


class RBMStatistics(Accumulator):
    """Implements `Statistics`, with int32 `Panels` for sums."""

    def __init__(self, n_visible: int, n_hidden: int, threads: Threads) -> None:
        super().__init__(n_visible, n_hidden, threads)
        self._shape = n_visible, n_hidden

    def zeros(self) -> Panels:
        return Panels.zeros(*self._shape, np.int32)

    def add_chains(self, target: RBMTarget, parts: Sequence[WeightedChains], sums: Panels) -> None:
        rows = [WeightedStates.of(target.visible(x.states), x.weights, x.dither) for x in parts]
        self.add(target, WeightedStates.join(rows), sums)
