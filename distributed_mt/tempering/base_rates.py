"""Chooses the reference for a model that is not being trained."""

from __future__ import annotations

import numpy as np

from ..kernels import bits, philox
from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..models.rbm import RBM
from ..models.rbm_target import RBMTarget
from ..models.reference import Reference
from ..models.target import Sweeps

_CHAINS = 256
_STEPS = 400


def fitted_reference(model: RBM, rates: Array | None, seed: int, threads: Threads) -> Reference:
    """From `rates` if given, else from those stored at training, else from the model itself."""
    if rates is None:
        rates = model.base_rates
    if rates is None:
        rates = _model_rates(model, philox.derived_seed(seed, 1), threads)
    return Reference.from_base_rates(rates, model.n_hidden)


def _model_rates(model: RBM, seed: int, threads: Threads) -> Array:
    """Rough means of the visible units, from many chains that cool down and then stay cold."""
    target = RBMTarget.from_model(model, Reference.uniform(*model.weights.shape))
    streams = philox.streams(range(_CHAINS))
    states = target.draw_reference(seed, streams)
    workspace = target.workspace(_CHAINS, threads, cache_bytes=1 << 28)
    for step in range(_STEPS):
        betas = np.full(_CHAINS, min(1.0, 2 * (step + 1) / _STEPS))
        target.sweep(states, Sweeps(betas, streams, seed, range(step, step + 1)), workspace)
    return bits.unpack(states, model.n_visible).mean(axis=0)
