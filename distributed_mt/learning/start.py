"""The model that training starts from, and its parameters as the optimiser holds them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..data import Data
from ..kernels import philox
from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..layers import Layer
from ..models.bit_form import BitForm
from ..models.rbm import RBM
from ..models.reference import visible_logits
from ..settings.training import TrainSettings
from .batches import binarise, epoch_of
from .optimiser import Arrays
from .principal_directions import MAX_VARIANCE, Directions, visible_directions

_ROWS_FOR_DIRECTIONS = 4000
_WEIGHT_SPREAD = 0.01
_INPUT_SPREAD = 1.5  # of a unit's input from the other layer, at most
_MIN_VARIANCE = 36.0  # so that in a small model the weights' own spread is at most 0.25


def starting_model(data: Data, settings: TrainSettings, init: RBM | None) -> RBM:
    """`init`, or else nearly independent units at the data's rates."""
    coding, rates = data.coding, data.unit_means()
    form = _random_form(coding, rates, settings) if init is None else init._in_bits()
    return RBM(
        *BitForm(coding, *_rounded(form.in_gauge())).parameters(),
        visible=coding.visible,
        alphabet=coding.alphabet,
        base_rates=coding.means(rates),
        trajectory=init.trajectory if init and settings.is_on_trajectory else (),
        image_shape=data.image_shape or (init.image_shape if init else None),
        columns=data.columns or (init.columns if init else None),
    )


def first_directions(
    settings: TrainSettings, data: Data, threads: Threads
) -> tuple[Directions, Directions] | None:
    """Those of the data, if the gradient is preconditioned. The first update finds the others."""
    if settings.optimiser != "preconditioned":
        return None
    seed = settings.seed
    rows = epoch_of(data, seed, philox.MONITOR, 0)[:_ROWS_FOR_DIRECTIONS]
    packed = binarise(data, rows, seed, philox.MONITOR, 1)
    visible = visible_directions(packed, data.coding.n_bits, MAX_VARIANCE, seed, threads)
    return visible, Directions.none(settings.n_hidden)


def parameters_of(model: RBM) -> Arrays:
    """The float32 weights and biases of the model, with its visible units written as bits."""
    return _rounded(model._in_bits())


def with_parameters(model: RBM, parameters: Arrays) -> RBM:
    """The inverse of `parameters_of`."""
    weights, visible, hidden = BitForm(model.coding, *parameters).parameters()
    return replace(model, weights=weights, visible_bias=visible, hidden_bias=hidden)


def _random_form(coding: Layer, rates: Array, settings: TrainSettings) -> BitForm:
    n_hidden, biases = settings.n_hidden, visible_logits(coding, rates)
    noise = philox.long_uniforms(settings.seed, philox.WEIGHTS, 0, coding.n_bits * n_hidden)
    noise = noise.reshape(-1, n_hidden) - 0.5
    if not settings.centred:
        return BitForm(coding, noise * (_WEIGHT_SPREAD * 12**0.5), biases, np.zeros(n_hidden))
    # From tiny weights, every hidden unit would grow along the data's first principal component,
    # and saturate there. These are large enough to set each off in a direction of its own.
    variance = max(float((rates * (1 - rates)).sum()), n_hidden / 4, _MIN_VARIANCE)
    weights = noise * _INPUT_SPREAD * (12 / variance) ** 0.5
    return BitForm(
        coding, weights, biases - weights.sum(axis=1) / 2, -(rates[:, None] * weights).sum(axis=0)
    )


def _rounded(form: BitForm) -> Arrays:
    with np.errstate(over="ignore"):
        weights, visible, hidden = (
            x.astype(np.float32) for x in (form.weights, form.visible, form.hidden)
        )
    return weights, visible, hidden
