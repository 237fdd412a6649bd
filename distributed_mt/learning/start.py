"""The model that training starts from, and its parameters as the optimiser holds them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..data import Data
from ..kernels import philox
from ..models.bit_form import BitForm
from ..models.rbm import RBM
from ..models.reference import visible_logits
from .optimiser import Arrays

_WEIGHT_SPREAD = 0.01


def starting_model(data: Data, n_hidden: int, seed: int, init: RBM | None) -> RBM:
    """`init`, or else independent units at the data's rates with small random weights."""
    coding, rates = data.coding, data.unit_means()
    if init is None:
        noise = philox.long_uniforms(seed, philox.WEIGHTS, 0, coding.n_bits * n_hidden)
        weights = (noise.reshape(-1, n_hidden) - 0.5) * (_WEIGHT_SPREAD * 12**0.5)
        form = BitForm(coding, weights, visible_logits(coding, rates), np.zeros(n_hidden))
    else:
        form = init._in_bits()
    return RBM(
        *BitForm(coding, *_rounded(form.in_gauge())).parameters(),
        visible=coding.visible,
        alphabet=coding.alphabet,
        base_rates=coding.means(rates),
        image_shape=data.image_shape or (init.image_shape if init else None),
        columns=data.columns or (init.columns if init else None),
    )


def parameters_of(model: RBM) -> Arrays:
    """Those of its bits, in float32."""
    return _rounded(model._in_bits())


def with_parameters(model: RBM, parameters: Arrays) -> RBM:
    """The inverse of `parameters_of`."""
    weights, visible, hidden = BitForm(model.coding, *parameters).parameters()
    return replace(model, weights=weights, visible_bias=visible, hidden_bias=hidden)


def _rounded(form: BitForm) -> Arrays:
    with np.errstate(over="ignore"):
        weights, visible, hidden = (
            x.astype(np.float32) for x in (form.weights, form.visible, form.hidden)
        )
    return weights, visible, hidden
