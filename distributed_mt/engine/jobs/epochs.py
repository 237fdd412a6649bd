"""The end of an epoch: its model, its metrics, and whether it is the one to keep."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from ...data import Data
from ...evaluation.layer_sums import enumeration_of
from ...evaluation.likelihood import mean_free_energy
from ...evaluation.states import log2_states
from ...kernels.threads import Threads
from ...learning.monitor import Fit
from ...learning.scoring import ScoredRows
from ...models.rbm import RBM
from ...models.trajectory import rung_target, uniform_reference
from ...results.run import EpochMetrics
from ...settings.training import MAX_SMALL_LAYER_BITS, TrainSettings
from ...tempering.diagnostics import Diagnostics
from .training_state import TrainingState

Likelihoods = tuple[float | None, float | None]

_DENSE_COST_BITS = 4  # continuous units take about 2⁴ times as long to sum out


class Scorer:
    """Finds an epoch's likelihoods on the training and on the validation data, if it can."""

    def __init__(self, settings: TrainSettings, data: Data, validation: Data | None) -> None:
        self._settings, self._data_sets = settings, (data, validation)

    def likelihoods(self, model: RBM, log_z: float | None, threads: Threads) -> Likelihoods:
        """Without a `log_z`, they are exact if there are few states to sum, and else unknown."""
        if log_z is not None:
            target = rung_target(model, uniform_reference(model))
            own, held_out = (
                None if x is None else -x.mean_free_energy(target, threads) - log_z
                for x in self._rows
            )
            return own, held_out
        settings, n_bits = self._settings, min(map(log2_states, (model.coding, model.hidden_layer)))
        is_wanted = settings.keep_best or settings.is_tuned  # a spelled-out run stays as quick
        if n_bits > MAX_SMALL_LAYER_BITS - _DENSE_COST_BITS * model._is_dense or not is_wanted:
            return None, None
        log_z = enumeration_of(model._in_bits(), threads.count).log_partition()
        own, held_out = (
            None if x is None else -mean_free_energy(model, x, settings.seed) - log_z
            for x in self._data_sets
        )
        return own, held_out

    @cached_property
    def _rows(self) -> list[ScoredRows | None]:
        return [None if x is None else ScoredRows(x, self._settings.seed) for x in self._data_sets]


def close_epoch(
    state: TrainingState,
    settings: TrainSettings,
    model: RBM,
    fits: Sequence[Fit],
    likelihoods: Likelihoods,
) -> TrainingState:
    """Add an epoch's row of metrics to the state, and its model unless a better one is kept."""
    mixing, held_out = state.this_epoch, fits[1] if len(fits) > 1 else None
    betas = settings.path or settings.betas
    row = EpochMetrics(
        epoch=len(state.metrics) + 1,
        seconds=state.timing.stepping,
        learning_rate=settings.rate_in(len(state.metrics)) * state.optimiser.rate_factor,
        pseudo_likelihood=fits[0].pseudo_likelihood,
        free_energy=fits[0].free_energy + model._offset,
        validation_pseudo_likelihood=held_out.pseudo_likelihood if held_out else None,
        validation_free_energy=held_out.free_energy + model._offset if held_out else None,
        acceptance=None if math.isnan(mixing.acceptance) else mixing.acceptance,
        returns=mixing.returns,
        effective_chains=mixing.effective_chains,
        n_temperatures=len(betas),
        beta_min=betas[-1],
        validation_likelihood=likelihoods[1],
        likelihood=likelihoods[0],
    )
    if (trail := state.trail) is not None:
        row = replace(
            row,
            n_rungs=len(model.trajectory),
            log_partition_drift=trail.drift,
            missed_share=trail.missed_share,
        )
        state = replace(state, trail=replace(trail, drift=0.0))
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
