"""Small RBMs of every pairing of units, solved by sums and quadrature from their energy alone."""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

import distributed_mt as dmt
from tests import oracles

VISIBLE = ("binary", "spin", "categorical", "gaussian")
HIDDEN = ("binary", "gaussian", "relu", "drelu")
PAIRINGS = [(v, h) for v in VISIBLE for h in HIDDEN if "gaussian" in (v, h) or h != "binary"]
ORIGIN, SCALE = np.array([100.0, -0.3]), np.array([5.0, 0.02])
"""The Gaussian visible units are far from standardised."""

_STEP, _CELL = 0.125, 8
_AXIS = np.arange(-12 + _STEP / 2, 12, _STEP)
_NODES, _WIDTHS = np.polynomial.legendre.leggauss(90)


@cache
def small_rbm(visible, hidden, temperature=1.0, strength=1.0):
    rng = np.random.default_rng(7)
    shape = {"categorical": (2, 3), "gaussian": (2,)}.get(visible, (4,))
    size = {"binary": 1.0, "spin": 0.5, "categorical": 0.9, "gaussian": 0.55}[visible]
    weights = strength * size * rng.normal(size=(*shape, 3)) * (3 if hidden == "binary" else 1)
    bias, above = 0.5 * rng.normal(size=shape), {"hidden_bias": 0.4 * rng.normal(size=3)}
    others = {}
    if hidden != "binary":
        others["hidden_precision"] = rng.uniform(1, 2, 3)
    if hidden == "drelu":
        above["hidden_negative_bias"] = rng.normal(size=3)
        others["hidden_negative_precision"] = rng.uniform(1, 3, 3)
    if visible == "gaussian":
        weights, others["visible_precision"] = weights / SCALE[:, None], 1 / SCALE**2
        bias = bias / SCALE + ORIGIN / SCALE**2
        above = {name: x - ORIGIN @ weights for name, x in above.items()}
    return dmt.RBM(
        weights, bias, **above, **others, visible=visible, hidden=hidden, temperature=temperature
    )


def hidden_unit(model, unit, inputs):
    """Γ, the mean and the variance at each input."""
    half, widths = 12 * (_NODES + 1), np.log(12 * _WIDTHS)
    values, logs = np.concatenate([half, -half]), np.tile(widths, 2)
    if model.hidden == "binary":
        values, logs = np.array([0.0, 1.0]), np.zeros(2)
    if model.hidden == "relu":
        values, logs = half, widths
    bias, precision = model.hidden_bias[unit], 0
    if model.hidden != "binary":
        precision = model.hidden_precision[unit]
    if model.hidden == "drelu":
        bias = np.where(values > 0, bias, model.hidden_negative_bias[unit])
        precision = np.where(values > 0, precision, model.hidden_negative_precision[unit])
    logs = logs + (inputs[:, None] + bias) * values - precision * values**2 / 2
    cumulant = logsumexp(logs, axis=1)
    chances = np.exp(logs - cumulant[:, None])
    return cumulant, chances @ values, chances @ values**2 - (chances @ values) ** 2


class Solution(NamedTuple):
    """Every state or grid point, and what the weights multiply there."""

    states: np.ndarray
    features: np.ndarray
    free_energies: np.ndarray
    hidden_means: np.ndarray
    chances: np.ndarray
    log_z: float


@cache
def solved(model, clamp=None):
    """`clamp` is a value for the first unit."""
    is_real = model.visible == "gaussian"
    values = {"binary": (0, 1), "spin": (-1, 1), "categorical": (0, 1, 2)}.get(model.visible)
    axes = list((ORIGIN + SCALE * _AXIS[:, None]).T) if is_real else [values] * model.n_visible
    widths = list(_STEP * SCALE) if is_real else [1] * model.n_visible
    if clamp is not None:
        axes[0], widths[0] = [clamp], 1
    states = np.array(list(product(*axes)))
    features = np.eye(3)[states].reshape(len(states), -1) if model.alphabet else states
    own = features @ model.visible_bias.ravel()
    if is_real:
        precision = model.visible_precision
        own = np.square(states - model.visible_bias / precision) @ precision / -2
    inputs = features @ model.weights.reshape(-1, model.n_hidden)
    parts = [hidden_unit(model, unit, x) for unit, x in enumerate(inputs.T)]
    cumulants, means, _ = np.transpose(parts, (1, 2, 0))
    logs = (own + cumulants.sum(axis=1)) / model.temperature
    total = logsumexp(logs)
    return Solution(
        states, features, -logs, means, np.exp(logs - total), total + np.log(widths).sum()
    )


def exact_draws(model, count):
    """Independent draws. Real values are spread over their grid point's square."""
    rng, solution = np.random.default_rng(0), solved(model)
    states = rng.choice(solution.states, count, p=solution.chances)
    if model.visible != "gaussian":
        return states
    return states + _STEP * SCALE * (rng.random(states.shape) - 0.5)


def fits(model, draws, clamp=None):
    """Whether independent draws pass a χ² test. Real values are counted in square cells."""
    solution = solved(model, clamp)

    def cells(states):
        if model.visible == "gaussian":
            states = np.floor((states - ORIGIN) / SCALE / (_STEP * _CELL)) + 12
        return ((states + 1) @ 26 ** np.arange(model.n_visible)).astype(int)

    known, places = np.unique(cells(solution.states), return_inverse=True)
    if not np.isin(cells(draws), known).all():
        return False
    return oracles.fits(known.searchsorted(cells(draws)), np.bincount(places, solution.chances))
