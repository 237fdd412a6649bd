"""Training on rows that arrive a few at a time."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..data import Data
from ..data.spreads import unit_spreads
from ..engine.driver import drive
from ..engine.jobs.training import Training, first_training_state
from ..engine.jobs.training_state import TrainingState
from ..errors import DivergenceError
from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..learning.batches import rows_per_epoch
from ..learning.coordinates import Coordinates
from ..learning.learner import LearnerReport
from ..learning.start import starting_model
from ..models.rbm import RBM
from ..models.reference import logits
from ..runtime.placement import Placement
from ..settings.training import TrainSettings


@dataclass(frozen=True, eq=False)
class Stream:
    """All that is remembered between two parts of a stream. It holds no rows and no threads.

    Gaussian visible units are learnt in values that are standardised by all the rows so far. As in
    batch normalisation, the model keeps its standardised parameters when those moments move.

    Attributes:
        model: The model so far.
        n_rows: How many rows its `base_rates` stand for.
        settings: Those of the last part.
        state: The chains and the optimiser after that part.
        spreads: The columns' standard deviations over those rows, if they are real-valued.
    """

    model: RBM
    n_rows: int
    settings: TrainSettings | None = None
    state: TrainingState | None = None
    spreads: Array | None = None

    @classmethod
    def fitted_to(cls, data: Data, model: RBM) -> Stream:
        """A stream that goes on from a model of `data`."""
        spreads = unit_spreads(data) if data.coding.is_continuous else None
        return cls(model, rows_per_epoch(data), spreads=spreads)

    @classmethod
    def starting_at(cls, data: Data, settings: TrainSettings) -> Stream:
        """A new model. The first part may be a few rows, so binary rates are drawn towards ½."""
        model = starting_model(data, settings, None)
        if data.coding.is_continuous:
            return cls(model, 0, spreads=unit_spreads(data))
        n_rows = rows_per_epoch(data)
        rates = (n_rows * data.unit_means() + 1) / (n_rows + 2)
        shift = logits(rates) - logits(data.unit_means())
        return cls(replace(model, visible_bias=model.visible_bias + shift), 0)

    @property
    def moments(self) -> tuple[Array, Array] | None:
        """The means and the standard deviations of real-valued columns."""
        assert self.model.base_rates is not None
        return None if self.spreads is None else (self.model.base_rates, self.spreads)

    def after(self, data: Data, settings: TrainSettings, placement: Placement) -> Stream:
        """The stream after one pass over `data`, at a constant learning rate."""
        n_rows = rows_per_epoch(data)
        means, spreads = self._pooled_with(data, n_rows / (self.n_rows + n_rows))
        moments = None if spreads is None else (means, spreads)
        coordinates = Coordinates.from_moments(data.coding, settings, moments)
        state = self._moved_to(coordinates, settings)._state_for(settings, data, coordinates)
        state = replace(state, model=replace(state.model, base_rates=means))
        # Tuning refits the reference only between binary layers.
        if settings.reference == "fitted" and (coordinates.is_dense or not settings.is_tuned):
            visible = logits(means) if moments is None else _gaussians(means, coordinates.scales)
            state = replace(state, reference=replace(state.reference, visible=visible))
        # The pass is the next whole epoch of a run on these rows, so no step's number recurs.
        per_epoch = settings.steps_per_epoch(n_rows)
        epoch = -(-state.chains.step // per_epoch)
        state = replace(state, chains=replace(state.chains, step=epoch * per_epoch))
        steady = replace(settings, epochs=epoch + 1, schedule="constant", average=0.0)
        job = _Pass(steady, state, data, None, None, None, coordinates=coordinates)
        drive(job, placement, progress=False)
        model = replace(job.state.model, base_rates=means, columns=self.model.columns)
        state = replace(job.state, model=model)
        return Stream(model, self.n_rows + n_rows, settings, state, spreads)

    def _pooled_with(self, data: Data, share: float) -> tuple[Array, Array | None]:
        """The columns' means and `spreads`, once `data` is that `share` of all rows."""
        old, new = self.model.base_rates, data.unit_means()
        assert old is not None
        if self.spreads is None:
            return np.clip((1 - share) * old + share * new, 0, 1), None
        within = (1 - share) * np.square(self.spreads) + share * np.square(unit_spreads(data))
        between = share * (1 - share) * np.square(new - old)
        return old + share * (new - old), np.sqrt(within + between)

    def _moved_to(self, new: Coordinates, settings: TrainSettings) -> Stream:
        """The same standardised model, chains and reference, in the units that `new` gives them."""
        if self.moments is None:
            return self
        coding, old = new.coding, Coordinates.from_moments(new.coding, settings, self.moments)
        model = new.with_parameters(self.model, old.parameters_of(self.model))
        if self.state is None:
            return replace(self, model=model)
        stretch = new.scales / old.scales
        shift = new.centres - stretch * old.centres
        chains, reference = self.state.chains, self.state.reference
        chains = replace(chains, packed=coding.pack(shift + stretch * coding.unpack(chains.packed)))
        means, spreads = stretch * reference.visible
        reference = replace(reference, visible=_gaussians(shift + means, spreads))
        state = replace(self.state, model=model, chains=chains, reference=reference)
        return replace(self, model=model, state=state)

    def _state_for(
        self, settings: TrainSettings, data: Data, coordinates: Coordinates
    ) -> TrainingState:
        if self.state and self.settings and _ladders(settings) == _ladders(self.settings):
            return self.state
        fresh = first_training_state(settings, self.model, data, Threads(), coordinates)
        if self.state is None:
            return fresh
        chains = replace(fresh.chains, step=self.state.chains.step)
        return replace(fresh, chains=chains, optimiser=self.state.optimiser)


def _gaussians(means: Array, spreads: Array) -> Array:
    """The `visible` of a `RealReference`."""
    return np.array([means, spreads], np.float32)


def _ladders(settings: TrainSettings) -> tuple[object, ...]:
    return settings.n_chains, settings.betas, settings.reference


class _Pass(Training):
    """An epoch that is not judged: a few rows tell too little of whether a model has collapsed."""

    @property
    def state(self) -> TrainingState:
        return self._state

    def _with_epoch_closed(self, state: TrainingState, server: LearnerReport) -> TrainingState:
        return replace(state, model=self._coordinates.model_of(state.optimiser.parameters))

    def _divergence(self, sign: str) -> DivergenceError:
        return DivergenceError(
            f"training diverged: {sign}; try learning_rate={self._settings.learning_rate / 10:g}. "
            "The estimator is as it was before this call"
        )
