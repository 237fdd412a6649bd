"""Training on rows that arrive a few at a time."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..data import Data
from ..engine.driver import drive
from ..engine.jobs.training import Training, first_training_state
from ..engine.jobs.training_state import TrainingState
from ..errors import DivergenceError
from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..learning.batches import rows_per_epoch
from ..learning.learner import LearnerReport
from ..learning.start import starting_model
from ..models.rbm import RBM
from ..models.reference import logits
from ..runtime.placement import Placement
from ..settings.training import TrainSettings


@dataclass(frozen=True, eq=False)
class Stream:
    """All that is remembered between two parts of a stream. It holds no rows and no threads.

    Attributes:
        model: The model so far.
        n_rows: How many rows its `base_rates` stand for.
        settings: Those of the last part.
        state: The chains and the optimiser after that part.
    """

    model: RBM
    n_rows: int
    settings: TrainSettings | None = None
    state: TrainingState | None = None

    @classmethod
    def starting_at(cls, data: Data, settings: TrainSettings) -> Stream:
        """A new model. The first part may be a few rows, so its rates are drawn towards ½."""
        model = starting_model(data, settings, None)
        n_rows = rows_per_epoch(data)
        rates = (n_rows * data.unit_means() + 1) / (n_rows + 2)
        shift = logits(rates) - logits(data.unit_means())
        return cls(replace(model, visible_bias=model.visible_bias + shift), 0)

    def after(self, data: Data, settings: TrainSettings, placement: Placement) -> Stream:
        """The stream after one pass over `data`, at a constant learning rate."""
        n_rows = rows_per_epoch(data)
        rates = self._rates_with(data.unit_means(), n_rows)
        state = self._state_for(settings, data)
        state = replace(state, model=replace(state.model, base_rates=rates))
        if settings.reference == "fitted" and not settings.is_tuned:
            state = replace(state, reference=replace(state.reference, visible=logits(rates)))
        # The pass is the next whole epoch of a run on these rows, so no step's number recurs.
        per_epoch = settings.steps_per_epoch(n_rows)
        epoch = -(-state.chains.step // per_epoch)
        state = replace(state, chains=replace(state.chains, step=epoch * per_epoch))
        steady = replace(settings, epochs=epoch + 1, schedule="constant", average=0.0)
        job = _Pass(steady, state, data, None, None, None)
        drive(job, placement, progress=False)
        model = RBM(*job.state.optimiser.parameters, base_rates=rates, columns=self.model.columns)
        return Stream(model, self.n_rows + n_rows, settings, replace(job.state, model=model))

    def _rates_with(self, means: Array, n_rows: int) -> Array:
        assert self.model.base_rates is not None
        share = n_rows / (self.n_rows + n_rows)
        return np.clip((1 - share) * self.model.base_rates + share * means, 0, 1)

    def _state_for(self, settings: TrainSettings, data: Data) -> TrainingState:
        if self.state is None or self.settings is None:
            return first_training_state(settings, self.model, data, Threads())
        if _ladders(settings) == _ladders(self.settings):
            return self.state
        fresh = first_training_state(settings, self.model, data, Threads())
        chains = replace(fresh.chains, step=self.state.chains.step)
        return replace(fresh, chains=chains, optimiser=self.state.optimiser)


def _ladders(settings: TrainSettings) -> tuple[object, ...]:
    return settings.n_chains, settings.betas, settings.reference


class _Pass(Training):
    """An epoch that is not judged: a few rows tell too little of whether a model has collapsed."""

    @property
    def state(self) -> TrainingState:
        return self._state

    def _with_epoch_closed(self, state: TrainingState, server: LearnerReport) -> TrainingState:
        return state

    def _divergence(self, sign: str) -> DivergenceError:
        return DivergenceError(
            f"training diverged: {sign}; try learning_rate={self._settings.learning_rate / 10:g}. "
            "The estimator is as it was before this call"
        )
