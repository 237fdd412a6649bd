"""The path along the models that training passed through (Béreux et al.).

Heat takes a well-trained RBM through a first-order transition, whereas its modes split gradually
along its own history. Rungs are compared by their free energies, with the hidden units summed out.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...kernels import philox
from ...kernels.jit import Array
from ...kernels.threads import Threads
from ...models.target import MarginalTarget, Sweeps, Workspace
from .path import RungSweeps
from .tabled import TabledPath


@dataclass(frozen=True, eq=False, kw_only=True)
class TrajectoryPath(TabledPath):
    """Rung 0 is the `target`, and the others are the `earlier` models, from the latest back."""

    target: MarginalTarget
    earlier: tuple[MarginalTarget, ...]

    def workspace(self, rungs: Array, threads: Threads, *, cache_bytes: int) -> Workspace:
        return self.target.workspace(len(rungs), threads, cache_bytes=0)

    def sweep_at(self, rung: int, states: Array, order: Sweeps, workspace: Any) -> Array:
        model = self.earlier[rung - 1] if rung else self.target
        return -model.sweep_marginal(states, order, workspace)

    def log_densities(self, rung: int, states: Array, streams: Array, workspace: Any) -> Array:
        no_sweeps = Sweeps(np.ones(len(states)), streams, 0, range(0))
        return TrajectoryPath.sweep_at(self, rung, states, no_sweeps, workspace)

    def model_energies(
        self, states: Array, scores: Array, order: RungSweeps, threads: Threads
    ) -> Array:
        """E(v, h), for hidden units that are drawn from the model."""
        states, seed = states.copy(), philox.derived_seed(order.seed, philox.ENERGIES)
        sweeps = Sweeps(np.ones(len(states)), order.streams, seed, order.ticks)
        workspace = self.workspace(order.rungs, threads, cache_bytes=0)
        energies = self.target.draw_hidden(states, sweeps, workspace)
        return self.target.model_energies(states, energies, order.streams)


@dataclass(frozen=True, eq=False, kw_only=True)
class ReservoirPath(TrajectoryPath):
    """The two rungs of training: the model, and the last one that was frozen.

    The `reservoir` holds draws of the frozen one, and so stands in for all the rungs beyond it. A
    chain there starts each step from a random member. It is swept before anything is learnt from
    it, or the gradient would fit the members themselves.
    """

    reservoir: Array

    def sweep_at(self, rung: int, states: Array, order: Sweeps, workspace: Any) -> Array:
        if rung:
            noise = philox.uniforms(order.seed, philox.RESERVOIR, order.ticks[0], order.streams, 1)
            states[:] = self.reservoir[(noise[:, 0] * len(self.reservoir)).astype(np.int64)]
        return super().sweep_at(rung, states, order, workspace)
