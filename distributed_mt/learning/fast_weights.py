"""The fast weights of Tieleman and Hinton, which push persistent chains out of their modes."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..layers import Layer
from ..models.parameters import Panels
from ..settings.training import TrainSettings
from .optimiser import Arrays, Optimiser, OptimiserState

_DECAY_FACTOR = np.float32(19 / 20)


class FastWeights:
    """fast ← 19/20 × fast + `fast_learning_rate` × gradient, for the biases too.

    The chains sample the model plus these. They are no part of the result.
    """

    def __init__(
        self,
        state: OptimiserState,
        settings: TrainSettings,
        coding: Layer,
        visible_centres: Array,
        threads: Threads,
    ) -> None:
        assert settings.fast_learning_rate is not None
        plain = replace(
            settings, optimiser="sgd", learning_rate=settings.fast_learning_rate,
            schedule="constant", momentum=0.0, weight_decay=0.0, l1=0.0, l1_squared=0.0,
            average=0.0,
        )  # fmt: skip
        shape = coding.n_bits, settings.n_hidden
        start = OptimiserState(
            state.fast or Panels.zeros(*shape, np.float32).to_arrays(),
            hidden_centres=state.hidden_centres,
            n_updates=state.n_updates,
        )
        self._optimiser = Optimiser(start, plain, coding, visible_centres, threads)
        self._gradient = Panels.zeros(*shape, np.int32)

    def step(self, gradient: Panels, on_data: Array) -> None:
        """Decay the fast weights and move them along `gradient`, which is left as it is."""
        for values in (self._optimiser.parameters.pairs, self._optimiser.parameters.units):
            values *= _DECAY_FACTOR
        self._gradient.add(gradient)
        self._optimiser.step(self._gradient, on_data, epoch=0, scale=1.0)

    def added_to(self, parameters: Panels) -> Panels:
        """The parameters that the chains follow."""
        fast = self._optimiser.parameters
        return replace(
            fast, pairs=fast.pairs + parameters.pairs, units=fast.units + parameters.units
        )

    def state(self) -> Arrays:
        """A copy of the fast weights and biases."""
        return self._optimiser.parameters.to_arrays()
