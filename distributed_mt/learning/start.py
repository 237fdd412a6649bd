"""The model that training starts from, and its parameters as the optimiser holds them."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..data import Data
from ..errors import ReliabilityWarning
from ..kernels import philox
from ..kernels.bits import WORD
from ..kernels.jit import Array
from ..kernels.matrices import deterministic_dot
from ..kernels.threads import Threads
from ..layers import Layer
from ..models.bit_form import BitForm
from ..models.rbm import RBM
from ..models.reference import visible_logits
from ..models.trajectory import rbm_of
from ..settings.training import TrainSettings
from .batches import binarise, epoch_of, rows_per_epoch
from .coordinates import Coordinates
from .optimiser import Arrays
from .principal_directions import MAX_VARIANCE, Directions, directions_of, visible_directions

_ROWS_FOR_DIRECTIONS = 4000

_WEIGHT_SPREAD = 0.01
_INPUT_SPREAD = 1.5  # of a unit's input from the other layer, at most
_MIN_INPUT_SPREAD, _SPREAD_TIMES_LEARNING = 0.4, 160.0
# For each kind of hidden unit: the spread of its input, the lowest of the biases, and the shapes
# that give it a variance of 1.
_DENSE_STARTS = {
    "binary": (2.0, -6.0, []),
    "gaussian": (0.3, 0.0, [1.0]),
    "relu": (0.2, -2.0, [0.3634]),
    "drelu": (0.3, 0.0, [1.0, 0.0, 1.0]),
}
_RELU_START_ON_VALUES = (0.3, 6.0, [0.9])  # mostly on, as the bound on the gain counts them
_MIN_VARIANCE = 36.0  # so that in a small model the weights' own spread is at most 0.25


def starting_model(data: Data, settings: TrainSettings, init: RBM | None) -> RBM:
    """`init`, or else nearly independent units at the data's rates."""
    coding, rates, coordinates = data.coding, data.unit_means(), Coordinates.of(data, settings)
    if len(blurred := coordinates.blurred):
        names = ", ".join(repr(data.columns[k] if data.columns else int(k)) for k in blurred[:5])
        warnings.warn(
            f"{len(blurred)} of the columns ({names}) vary by under 1e-5 of their mean, which "
            "float32 cannot follow, so the model will spread them far too widely; subtract that "
            "mean first, or drop them if they are constant",
            ReliabilityWarning,
            stacklevel=3,
        )
    random_form = partial(_random_form, coding, rates, settings, _input_spread(data, settings))
    if not coordinates.is_dense:
        form = random_form() if init is None else _set_apart(init._in_bits(), random_form, settings)
    elif init is None:
        form = coordinates.model_of(_random_dense(coordinates, rates, settings))._in_bits()
    else:
        form = init._in_bits()
    form = form.in_gauge()
    parameters = coordinates.parameters_of(rbm_of(form)) if form.is_dense else _rounded(form)
    return replace(
        coordinates.model_of(parameters),
        base_rates=coding.means(rates),
        trajectory=init.trajectory if init and settings.is_on_trajectory else (),
        image_shape=data.image_shape or (init.image_shape if init else None),
        focus=(init and init.focus) or data.focus,
        columns=data.columns or (init.columns if init else None),
    )


def total_variance(data: Data) -> float:
    """The sum of the variances of the data's bits."""
    rates = data.unit_means()
    return data.n_units if data.coding.is_continuous else float((rates * (1 - rates)).sum())


def first_directions(
    settings: TrainSettings, data: Data, threads: Threads
) -> tuple[Directions, Directions] | None:
    """Those of the data, if the gradient is preconditioned. The first update finds the others."""
    if settings.optimiser != "preconditioned":
        return None
    seed = settings.seed
    rows = epoch_of(data, seed, philox.MONITOR, 0)[:_ROWS_FOR_DIRECTIONS]
    packed = binarise(data, rows, seed, philox.MONITOR, 1)
    if data.coding.is_continuous:
        values = Coordinates.of(data, settings).standardised(packed)
        values = np.pad(values, ((0, 0), (0, -data.n_units % WORD))).astype(np.float32)
        visible = directions_of(values, MAX_VARIANCE, Directions.none(data.n_units), seed, threads)
    else:
        visible = visible_directions(packed, data.coding.n_bits, MAX_VARIANCE, seed, threads)
    return visible, Directions.none(settings.n_hidden)


def parameters_of(model: RBM) -> Arrays:
    """The float32 weights and biases of the model, with its visible units written as bits."""
    return _rounded(model._in_bits())


def with_parameters(model: RBM, parameters: Arrays) -> RBM:
    """The inverse of `parameters_of`, for discrete visible units."""
    weights, visible, hidden = parameters
    form = replace(model._in_bits(), weights=weights, visible=visible, hidden=hidden)
    arrays: dict[str, Any] = rbm_of(form)._arrays()
    return replace(model, **arrays)


def _set_apart(
    form: BitForm, random_form: Callable[[], BitForm], settings: TrainSettings
) -> BitForm:
    """`form`, with new random weights added to every hidden unit that has an exact twin before it.

    Twins get the same gradient for ever. A run with a spelled-out ladder keeps its bits, and is
    only warned.
    """
    columns = np.vstack([form.weights, form.hidden]).T
    is_twin = np.ones(len(columns), np.bool_)
    is_twin[np.unique(columns, axis=0, return_index=True)[1]] = False
    if not is_twin.any():
        return form
    if not settings.is_on_trajectory and not settings.is_tuned:
        warnings.warn(
            f"{is_twin.sum()} hidden units of init are copies of others, and will stay so; add "
            "small random weights to it, or leave init out",
            ReliabilityWarning,
            stacklevel=4,
        )
        return form
    logging.getLogger("distributed_mt").info(
        "Setting apart %d hidden units of init that were copies of others.", is_twin.sum()
    )
    fresh = random_form()
    added = fresh.weights * is_twin
    return replace(
        form,
        weights=form.weights + added,
        visible=form.visible - added.sum(axis=1) / 2,
        hidden=form.hidden + fresh.hidden * is_twin,
    )


def _input_spread(data: Data, settings: TrainSettings) -> float:
    """Less on the trajectory, whose way to the start costs rungs, if weights have time to grow."""
    if not settings.is_on_trajectory or settings.optimiser != "preconditioned":
        return _INPUT_SPREAD
    n_steps = settings.epochs * settings.steps_per_epoch(rows_per_epoch(data))
    spread = _SPREAD_TIMES_LEARNING / (settings.learning_rate * n_steps)
    return min(_INPUT_SPREAD, max(_MIN_INPUT_SPREAD, spread))


def _random_form(coding: Layer, rates: Array, settings: TrainSettings, spread: float) -> BitForm:
    n_hidden, biases = settings.n_hidden, visible_logits(coding, rates)
    noise = philox.long_uniforms(settings.seed, philox.WEIGHTS, 0, coding.n_bits * n_hidden)
    noise = noise.reshape(-1, n_hidden) - 0.5
    if not settings.centred:
        return BitForm(coding, noise * (_WEIGHT_SPREAD * 12**0.5), biases, np.zeros(n_hidden))
    # From tiny weights, every hidden unit would grow along the data's first principal component,
    # and saturate there. These are large enough to set each off in a direction of its own.
    variance = max(float((rates * (1 - rates)).sum()), n_hidden / 4, _MIN_VARIANCE)
    weights = noise * spread * (12 / variance) ** 0.5
    return BitForm(
        coding, weights, biases - weights.sum(axis=1) / 2, -(rates[:, None] * weights).sum(axis=0)
    )


def _random_dense(coordinates: Coordinates, rates: Array, settings: TrainSettings) -> Arrays:
    """Weights too weak to order the units, and biases that leave the means as they are."""
    coding, layer, n_hidden = coordinates.coding, coordinates.hidden, settings.n_hidden
    if coding.is_continuous:
        rates, biases, variance = 0 * rates, 0 * rates, float(coding.n_units)
    else:
        biases, variance = visible_logits(coding, rates), float((rates * (1 - rates)).sum())
    spread, lowest, shapes = _DENSE_STARTS[layer.kind]
    if coding.is_continuous and layer.kind == "relu":
        spread, lowest, shapes = _RELU_START_ON_VALUES
    noise = philox.long_uniforms(settings.seed, philox.WEIGHTS, 0, coding.n_bits * n_hidden) - 0.5
    size = spread * (12 / max(variance, n_hidden)) ** 0.5
    weights, own = size * noise.reshape(-1, n_hidden), np.repeat(shapes, n_hidden)
    # Units that are seldom on pick up the data's skew at once. Even ones wait for its kurtosis.
    offsets = lowest * (np.arange(n_hidden) + 0.5) / n_hidden
    parameters = coordinates.by_name(offsets, own.reshape(-1, n_hidden))
    means = layer.conditional_mean(np.zeros(n_hidden), parameters).astype(np.float32)
    return (
        weights,
        biases - (weights * means).sum(axis=1),
        offsets - deterministic_dot(rates, weights),
        np.concatenate([np.ones(len(coordinates.scales)), own]),
    )


def _rounded(form: BitForm) -> Arrays:
    with np.errstate(over="ignore"):
        weights, visible, hidden = (
            x.astype(np.float32) for x in (form.weights, form.visible, form.hidden)
        )
    return weights, visible, hidden
