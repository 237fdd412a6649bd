"""Finds an RBM's modes, as the fixed points of its mean-field equations."""

from __future__ import annotations

import numpy as np

from ..kernels.jit import Array
from ..kernels.jumps import MAX_MODES
from ..layers.functions import sigmoid
from ..models.bit_form import BitForm
from ..models.modes import Modes

MAX_SINGLE_UNITS = 64
_ROUNDS = 12
MIN_AT_REST = 0.25
_FLIPS_PER_PROPOSAL = (
    0.05  # units of a proposal, on average, that go against what is nearly certain
)
_GRID = 256  # rounding to its steps hides how two machines' last digits might differ


def find_modes(form: BitForm, seen: Array, *, is_trapping: bool) -> Modes | None:
    """Where the hidden states `seen` lead, and some extreme ones, if that is worth jumping between.

    It is if the model traps chains, or if many of `seen` are at rest there already. Otherwise the
    hidden layer wanders, and no jump would be accepted.
    """
    n_hidden = seen.shape[1]
    at_rest = ((_next_rates(form, seen) > 0.5) == seen).all(axis=1).mean()
    if not is_trapping and at_rest < MIN_AT_REST:
        return None
    single = np.eye(min(n_hidden, MAX_SINGLE_UNITS), n_hidden)
    rates = np.vstack([seen, 1 - seen, single, np.repeat([[0], [1]], n_hidden, 1)])
    for _ in range(_ROUNDS):
        rates = np.unique(_next_rates(form, rates), axis=0)
    softened = rates.clip(_FLIPS_PER_PROPOSAL / n_hidden, 1 - _FLIPS_PER_PROPOSAL / n_hidden)
    entropies = -(rates * np.log(softened) + (1 - rates) * np.log1p(-softened)).sum(axis=1)
    logs = _rounded(form.log_hidden_weights(rates) + entropies)
    kept = _far_apart(_rounded(_visible_means(form, rates)), logs)
    if len(kept) < 2:
        return None
    # Half the proposals follow the weights at β = 1, and half serve the hotter chains.
    weights = np.exp(logs[kept] - logs.max())
    shares = _rounded(weights / weights.sum()) + 1 / len(kept)
    return Modes(softened[kept].astype(np.float32), shares / shares.sum())


def _rounded(values: Array) -> Array:
    return np.round(values * _GRID) / _GRID


def _visible_means(form: BitForm, rates: Array) -> Array:
    return form.summed_out(rates @ form.weights.T + form.visible)[1]


def _next_rates(form: BitForm, rates: Array) -> Array:
    means = _visible_means(form, rates.astype(np.float64))
    return _rounded(sigmoid(means @ form.weights + form.hidden))


def _far_apart(means: Array, logs: Array) -> list[int]:
    """The heaviest state of each cluster, from coarse clusters to fine, so none is crowded out."""
    kept = [int(logs.argmax())]
    distances = np.abs(means - means[kept[0]]).sum(axis=1)
    reach = distances.max() / 2
    while len(kept) < MAX_MODES and reach >= 1:
        if distances.max() <= reach:
            reach /= 2
            continue
        kept.append(int(np.where(distances > reach, logs, -np.inf).argmax()))
        distances = np.minimum(distances, np.abs(means - means[kept[-1]]).sum(axis=1))
    return kept
