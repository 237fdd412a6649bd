"""The end of an epoch: its model, its metrics, and whether it is the one to keep."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from ...data import Data
from ...evaluation.exact import Enumeration
from ...evaluation.likelihood import mean_free_energy
from ...evaluation.states import log2_states
from ...kernels.threads import Threads
from ...learning.learner import LearnerReport
from ...learning.monitor import Fit
from ...learning.start import with_parameters
from ...models.rbm import RBM
from ...results.run import EpochMetrics
from ...settings.training import TrainSettings
from ...tempering.diagnostics import Diagnostics
from .training_state import TrainingState

_MAX_BITS_TO_ENUMERATE = 16


def model_of(state: TrainingState, settings: TrainSettings, server: LearnerReport) -> RBM:
    """The model that learning has arrived at."""
    is_fitted = settings.is_tuned and settings.reference == "fitted"
    return replace(
        with_parameters(state.model, state.optimiser.result),
        hidden_base_rates=server.hidden_rates,
        reference_rates=state.reference.visible_means() if is_fitted else None,
    )


def exact_likelihood_if_cheap(model: RBM, data: Data, seed: int, threads: Threads) -> float | None:
    """The exact mean log-likelihood of `data`, or None if there are too many states to sum."""
    if min(model.n_hidden, log2_states(model.coding)) > _MAX_BITS_TO_ENUMERATE:
        return None
    log_z = Enumeration(model._in_bits(), threads.count).log_partition()
    return -mean_free_energy(model, data, seed) - log_z


def close_epoch(
    state: TrainingState,
    settings: TrainSettings,
    model: RBM,
    fits: Sequence[Fit],
    likelihood: float | None,
) -> TrainingState:
    """Add an epoch's row of metrics to the state, and its model unless a better one is kept."""
    mixing, held_out = state.this_epoch, fits[1] if len(fits) > 1 else None
    betas = settings.path or settings.betas
    row = EpochMetrics(
        epoch=len(state.metrics) + 1,
        seconds=state.timing.total,
        learning_rate=settings.rate_in(len(state.metrics)),
        pseudo_likelihood=fits[0].pseudo_likelihood,
        free_energy=fits[0].free_energy + model._offset,
        validation_pseudo_likelihood=held_out.pseudo_likelihood if held_out else None,
        validation_free_energy=held_out.free_energy + model._offset if held_out else None,
        acceptance=None if math.isnan(mixing.acceptance) else mixing.acceptance,
        returns=mixing.returns,
        effective_chains=mixing.effective_chains,
        n_temperatures=len(betas),
        beta_min=betas[-1],
        validation_likelihood=likelihood,
    )
    must_compete = settings.keep_best and state.kept_epoch > 0
    if not must_compete or _validation_score(row) > _validation_score(
        state.metrics[state.kept_epoch - 1]
    ):
        state = replace(state, model=model, kept_epoch=row.epoch)
    return replace(
        state,
        metrics=(*state.metrics, row),
        diagnostics=state.diagnostics + mixing,
        this_epoch=Diagnostics.empty(len(state.chains.betas)),
    )


def _validation_score(row: EpochMetrics) -> float:
    exact = row.validation_likelihood
    return (row.validation_pseudo_likelihood if exact is None else exact) or 0.0
