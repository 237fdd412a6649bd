"""How the ladder of a training run follows the model."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..kernels import philox
from ..kernels.threads import Threads
from ..learning.melting import heat_until_molten
from ..learning.monitor import Probe
from ..learning.settings import TrainSettings
from ..models.parameters import Panels
from ..models.rbm_target import RBMTarget
from ..tempering.barrier import Barrier
from ..tempering.gaps import Gaps
from ..tempering.tuning import retuned
from .states import TrainingState

_HEATED_ROWS = 64
_SHORTEST, _LONGEST = 7, 10  # powers of two of the steps between two tunings
_FIRST_BRANCH = 1 << 32


def next_tuning(step: int) -> int:
    """The first step after `step` before which the ladder is tuned. A young model changes fastest."""
    interval = 1 << min(_LONGEST, max(_SHORTEST, step.bit_length() - 3))
    return (step // interval + 1) * interval


def follow_model(
    state: TrainingState, settings: TrainSettings, probe: Probe, threads: Threads
) -> TrainingState:
    """Fit the reference's hidden units, and then the ladder, to the model as it is now."""
    parameters, reference = Panels.from_arrays(*state.optimiser.parameters), state.reference
    target, chains = RBMTarget.from_parameters(parameters, reference, threads), state.chains
    if settings.reference == "fitted":
        reference = reference.with_hidden_rates(probe.hidden_rates(target, threads))
        target = RBMTarget.from_parameters(parameters, reference, threads)
    measured = None
    if state.gaps.count:
        measured = Barrier.from_rejections(np.array(chains.betas), state.gaps.rejections)
    if settings.finds_beta_min:
        seed = philox.derived_seed(settings.seed, _FIRST_BRANCH + chains.step)
        rows = probe.some_rows(_HEATED_ROWS, chains.step >> _SHORTEST)
        heated = heat_until_molten(target, rows, seed, threads)
        measured = heated if measured is None else measured.carried_to(heated)
    if measured is not None:
        chains = retuned(chains, measured, settings, n_clamps=1, may_recount=True)
    return replace(state, chains=chains, reference=reference, gaps=Gaps.empty(len(chains.betas)))
