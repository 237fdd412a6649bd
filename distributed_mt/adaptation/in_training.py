"""How the ladder of a training run follows the model."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..kernels import philox
from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..learning.coordinates import Coordinates
from ..learning.monitor import Probe
from ..learning.optimiser import Arrays
from ..models.bit_form import BitForm
from ..models.rbm_target import RBMTarget
from ..models.reference import Reference
from ..settings.training import TrainSettings
from ..tempering.gaps import Gaps
from ..tempering.state import ChainState
from .balance import balanced
from .barrier import Barrier
from .melting import MODE_ROWS, heat_until_mixing
from .spacing import retuned

_SHORTEST, _LONGEST = 7, 10  # powers of two of the steps between two tunings


class Ladder(NamedTuple):
    """What tuning changes: the chains with their betas, the reference, and the gaps since then."""

    chains: ChainState
    reference: Reference
    gaps: Gaps


def next_tuning(step: int) -> int:
    """The next step before which the ladder is tuned. A young model changes fastest."""
    interval = 1 << min(_LONGEST, max(_SHORTEST, step.bit_length() - 3))
    return (step // interval + 1) * interval


def follow_model(
    ladder: Ladder,
    settings: TrainSettings,
    coordinates: Coordinates,
    parameters: Arrays,
    rates: Array,
    probe: Probe,
    threads: Threads,
) -> Ladder:
    """Fit the reference, and then the ladder, to a model. `rates` are the data's."""
    chains, reference, gaps = ladder
    measured = None
    if gaps.count and settings.n_exchanges:  # without exchanges, no rejection is measured
        measured = Barrier.from_rejections(np.array(chains.betas), gaps.rejections)
    if settings.reference == "fitted" or settings.finds_beta_min:
        target = coordinates.target_of(parameters, reference, threads)
        seed = philox.derived_seed(settings.seed, philox.TUNINGS + chains.step)
        rows = probe.some_rows(MODE_ROWS, chains.step >> _SHORTEST)
        melting = heat_until_mixing(target, rows, seed, threads)
        if settings.reference == "fitted" and isinstance(target, RBMTarget):
            form = BitForm(coordinates.coding, *parameters[:3])  # type: ignore[arg-type]
            hidden = probe.hidden_rates(target, threads)
            reference = balanced(
                Reference.from_base_rates(form.coding, rates, hidden), form, melting
            )
        if settings.finds_beta_min:
            measured = melting.barrier if measured is None else measured.carried_to(melting.barrier)
    if measured is not None:
        chains = retuned(chains, measured, settings, n_clamps=1, may_recount=True)
    return Ladder(chains, reference, Gaps.empty(len(chains.betas)))
