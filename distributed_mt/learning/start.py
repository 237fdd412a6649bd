"""The model that training starts from."""

from __future__ import annotations

import numpy as np

from ..data import Data
from ..kernels import philox
from ..models.rbm import RBM
from ..models.reference import logits

_WEIGHT_SPREAD = 0.01


def starting_model(data: Data, n_hidden: int, seed: int, init: RBM | None) -> RBM:
    """`init`, or else independent units at the data's rates with small random weights."""
    rates = data.unit_means()
    if init is None:
        noise = philox.long_uniforms(seed, philox.WEIGHTS, 0, data.n_units * n_hidden)
        weights = (noise.reshape(-1, n_hidden) - 0.5) * (_WEIGHT_SPREAD * 12**0.5)
        init = RBM(weights, logits(rates), np.zeros(n_hidden))
    with np.errstate(over="ignore"):
        parameters = [
            x.astype(np.float32) for x in (init.weights, init.visible_bias, init.hidden_bias)
        ]
    return RBM(
        *parameters,
        base_rates=rates,
        image_shape=data.image_shape or init.image_shape,
        columns=data.columns or init.columns,
    )
