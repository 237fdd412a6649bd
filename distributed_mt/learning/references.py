"""Fits the reference at the hot end of the path."""

from __future__ import annotations

import numpy as np

from ..data import Data
from ..kernels import philox
from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..models.rbm import RBM
from ..models.rbm_target import RBMTarget
from ..models.reference import Reference
from ..models.target import Sweeps
from .monitor import Probe

_CHAINS = 256
_STEPS = 400


def reference_for(
    kind: str, model: RBM, data: Data | None, seed: int, threads: Threads
) -> Reference:
    """The "uniform" reference, or the one "fitted" to base rates.

    Those come from `data` if it is given, else from the ones stored at training, else from the
    model itself.
    """
    uniform = Reference.uniform(*model.weights.shape)
    if kind == "uniform":
        return uniform
    visible, hidden = model.base_rates, model.hidden_base_rates
    if data is not None:
        target = RBMTarget.from_model(model, uniform)
        visible, hidden = data.unit_means(), Probe(data, seed).hidden_rates(target, threads)
    elif visible is None or hidden is None:
        target = RBMTarget.from_model(model, uniform)
        own_visible, hidden = _own_rates(target, philox.derived_seed(seed, 1), threads)
        visible = own_visible if visible is None else visible
    return Reference.from_base_rates(visible, hidden)


def _own_rates(target: RBMTarget, seed: int, threads: Threads) -> tuple[Array, Array]:
    """Rough means of both layers, from many chains that cool down and then stay cold."""
    streams = philox.streams(range(_CHAINS))
    states = target.draw_reference(seed, streams)
    workspace = target.workspace(_CHAINS, threads, cache_bytes=1 << 28)
    for step in range(_STEPS):
        betas = np.full(_CHAINS, min(1.0, 2 * (step + 1) / _STEPS))
        target.sweep(states, Sweeps(betas, streams, seed, range(step, step + 1)), workspace)
    return target.means(states)
