"""How the ladder of a training run follows the model."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..engine.jobs.states import TrainingState
from ..kernels import philox
from ..kernels.threads import Threads
from ..learning.monitor import Probe
from ..models.bit_form import BitForm
from ..models.rbm_target import RBMTarget
from ..models.reference import Reference
from ..settings.training import TrainSettings
from ..tempering.gaps import Gaps
from .balance import balanced
from .barrier import Barrier
from .melting import MODE_ROWS, heat_until_mixing
from .spacing import retuned

_SHORTEST, _LONGEST = 7, 10  # powers of two of the steps between two tunings


def next_tuning(step: int) -> int:
    """The next step before which the ladder is tuned. A young model changes fastest."""
    interval = 1 << min(_LONGEST, max(_SHORTEST, step.bit_length() - 3))
    return (step // interval + 1) * interval


def follow_model(
    state: TrainingState, settings: TrainSettings, probe: Probe, threads: Threads
) -> TrainingState:
    """Fit the reference, and then the ladder, to the model as it is now."""
    chains, reference, measured = state.chains, state.reference, None
    if state.gaps.count:
        measured = Barrier.from_rejections(np.array(chains.betas), state.gaps.rejections)
    if settings.reference == "fitted" or settings.finds_beta_min:
        reference, heated = _from_heating(state, settings, probe, threads)
        if settings.finds_beta_min:
            measured = heated if measured is None else measured.carried_to(heated)
    if measured is not None:
        chains = retuned(chains, measured, settings, n_clamps=1, may_recount=True)
    return replace(state, chains=chains, reference=reference, gaps=Gaps.empty(len(chains.betas)))


def _from_heating(
    state: TrainingState, settings: TrainSettings, probe: Probe, threads: Threads
) -> tuple[Reference, Barrier]:
    """Heat chains from rows of the data. Returns the next reference, and the barrier they met."""
    step, reference, coding = state.chains.step, state.reference, state.reference.coding
    form = BitForm(coding, *state.optimiser.parameters)
    target = RBMTarget.from_form(form, reference, threads)
    seed = philox.derived_seed(settings.seed, philox.TUNINGS + step)
    rows = probe.some_rows(MODE_ROWS, step >> _SHORTEST)
    melting = heat_until_mixing(target, rows, seed, threads)
    if settings.reference == "fitted":
        assert state.model.base_rates is not None
        rates = coding.rates(state.model.base_rates), probe.hidden_rates(target, threads)
        reference = balanced(Reference.from_base_rates(coding, *rates), form, melting)
    return reference, melting.barrier
