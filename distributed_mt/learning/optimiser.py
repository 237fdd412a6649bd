"""Stochastic gradient ascent with momentum and penalties."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..coding import Coding
from ..kernels.ascent import ascend, fix_gauge, shrink
from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..models.parameters import Panels
from .settings import TrainSettings

Arrays = tuple[Array, Array, Array]
"""One value for each weight, visible bias and hidden bias."""


@dataclass(frozen=True, eq=False)
class OptimiserState:
    """All that the optimiser remembers. `velocity` is None until momentum has given it one."""

    parameters: Arrays
    velocity: Arrays | None = None


class Optimiser:
    """velocity ← momentum × velocity + gradient - weight_decay × weights, then a step along it.

    Each weight then moves towards 0 by rate × l1, and those of a categorical unit are shifted to
    sum to 0 over its states. Biases are not penalised.
    """

    def __init__(
        self, state: OptimiserState, settings: TrainSettings, coding: Coding, threads: Threads
    ) -> None:
        self.parameters = Panels.from_arrays(*state.parameters)
        self._velocity = (
            Panels.zeros(self.parameters.n_visible, self.parameters.n_hidden, np.float32)
            if state.velocity is None
            else Panels.from_arrays(*state.velocity)
        )
        self._settings = settings
        self._coding = coding
        self._threads = threads

    def step(self, gradient: Panels, epoch: int) -> None:
        """Move the parameters along the int32 `gradient`, which is left at zero."""
        momentum, decay = self._settings.momentum, self._settings.weight_decay
        coding, rate = self._coding, self._settings.rate_in(epoch)
        threshold = rate * self._settings.l1_in(epoch)
        tables = (self.parameters, self._velocity, gradient)

        def step_share(_: int, part: slice) -> None:
            values, velocity, sums = (table.pairs[part].reshape(-1) for table in tables)
            ascend(values, velocity, sums, rate, momentum, decay)
            if coding.alphabet is not None:
                weights = self.parameters.pairs[part]
                fix_gauge(weights, coding.n_units, coding.bits_per_unit, threshold)
            elif threshold:
                shrink(values, threshold)

        self._threads.split(len(gradient.pairs), step_share, cost=8 * gradient.pairs[0].size)
        ascend(self.parameters.units, self._velocity.units, gradient.units, rate, momentum, 0.0)

    def state(self) -> OptimiserState:
        """A copy of what it remembers."""
        velocity = self._velocity.to_arrays() if self._settings.momentum else None
        return OptimiserState(self.parameters.to_arrays(), velocity)
