"""The ways along which annealing goes, from β = 0, where draws are exact, to the model at β = 1."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ..kernels.jit import Array
from ..models.modes import Modes
from ..models.target import Sweeps, Target
from ..models.trajectory import DenseInterpolation, Interpolation
from ..tempering.moves import Jump, Move, MoveInput, gibbs
from ..tempering.paths.linear import LinearPath
from .schedule import Schedule


class Route(Protocol):
    """A path with a distribution at every β, not only at some rungs."""

    @property
    def target(self) -> Target:
        """The model."""

    @property
    def log_partition_at_zero(self) -> float:
        """log Z at β = 0, in terms in which that at β = 1 is the model's."""

    def first_schedule(self) -> Schedule:
        """The one to use while nothing has been measured."""

    def draw(self, seed: int, streams: Array) -> Array:
        """States from which annealing can start at β = 0."""

    def anneal(self, states: Array, works: Array, order: Sweeps, workspace: Any) -> None:
        """Take a step at each of the order's ticks, along its `betas`, which has one more entry.

        Each run's gain in log weight is added to its entry of `works`.
        """


@dataclass(frozen=True, eq=False)
class TemperatureRoute:
    """Implements `Route` on the target's own path, with jumps between any `modes`."""

    target: Target
    modes: Modes | None = None

    @property
    def log_partition_at_zero(self) -> float:
        return self.target.reference.log_partition - self.target.offset

    def first_schedule(self) -> Schedule:
        return Schedule.default()

    def draw(self, seed: int, streams: Array) -> Array:
        return self.target.reference.draw(seed, streams)

    def anneal(self, states: Array, works: Array, order: Sweeps, workspace: Any) -> None:
        move: Move = gibbs if self.modes is None else Jump(self.modes)
        betas, rungs = order.betas, np.zeros(len(states), np.int64)
        for at, tick in enumerate(order.ticks):
            path = LinearPath(self.target, betas[at : at + 1])
            chains = MoveInput(path, workspace, states, rungs, order.streams, order.seed, tick, 1)
            works -= (betas[at + 1] - betas[at]) * move(chains).scores


@dataclass(frozen=True, eq=False)
class TrajectoryRoute:
    """Implements `Route` on straight lines between a trajectory's rungs, which are even in β."""

    models: Interpolation | DenseInterpolation

    @property
    def target(self) -> Target:
        return self.models.at(1.0)

    @property
    def log_partition_at_zero(self) -> float:
        return self.models.log_partition_at_zero

    def first_schedule(self) -> Schedule:
        return Schedule.even()

    def draw(self, seed: int, streams: Array) -> Array:
        return self.models.draw(seed, streams)

    def anneal(self, states: Array, works: Array, order: Sweeps, workspace: Any) -> None:
        def sweeps(ticks: range) -> Sweeps:
            return Sweeps(np.ones(len(states)), order.streams, order.seed, ticks)

        energies = self.models.at(order.betas[0]).sweep_marginal(
            states, sweeps(range(0)), workspace
        )
        for beta, tick in zip(order.betas[1:], order.ticks, strict=True):
            one = sweeps(range(tick, tick + 1))
            before, after = self.models.at(beta).anneal(states, one, workspace)
            works += energies - before
            energies = after
