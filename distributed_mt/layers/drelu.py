"""Double rectified linear units (Tubiana, Cocco and Monasson)."""

from __future__ import annotations

import numpy as np

from .base import Array, Parameters
from .continuous import ContinuousLayer
from .functions import sigmoid
from .relu import ReLU

_SIDE = ReLU(0)


class DoubleReLU(ContinuousLayer):
    """A `ReLU` on x ≥ 0, and one with a bias and a precision of its own on x < 0.

    With the larger bias above zero the unit has two wells, and with the smaller it is sparse.
    """

    kind = "drelu"
    parameter_names = ("bias", "precision", "negative_bias", "negative_precision")
    n_uniforms = 2

    def statistics(self, values: Array) -> dict[str, Array]:
        above, below = _SIDE.statistics(values.clip(min=0)), _SIDE.statistics(values.clip(max=0))
        return above | {f"negative_{name}": x for name, x in below.items()}

    def cumulant(self, inputs: Array, parameters: Parameters) -> Array:
        return np.logaddexp(*(_SIDE.cumulant(*x) for x in _sides(inputs, parameters)))

    def conditional_mean(self, inputs: Array, parameters: Parameters) -> Array:
        above, below = (_SIDE.conditional_mean(*x) for x in _sides(inputs, parameters))
        odds = _log_odds(inputs, parameters)
        return sigmoid(odds) * above - sigmoid(-odds) * below

    def conditional_variance(self, inputs: Array, parameters: Parameters) -> Array:
        sides, odds = _sides(inputs, parameters), _log_odds(inputs, parameters)
        above, below = (_SIDE.conditional_variance(*x) for x in sides)
        gap = _SIDE.conditional_mean(*sides[0]) + _SIDE.conditional_mean(*sides[1])
        up, down = sigmoid(odds), sigmoid(-odds)
        return up * above + down * below + up * down * np.square(gap)

    def draw(self, inputs: Array, parameters: Parameters, noise: Array) -> Array:
        is_above = noise[..., 1] < sigmoid(_log_odds(inputs, parameters))
        (_, above), (_, below) = _sides(inputs, parameters)
        chosen = {name: np.where(is_above, above[name], below[name]) for name in above}
        sign = np.where(is_above, 1, -1)
        return sign * _SIDE.draw(sign * inputs, chosen, noise)


def _sides(inputs: Array, parameters: Parameters) -> list[tuple[Array, Parameters]]:
    """The inputs and the parameters of the two `ReLU`s. The second has the value -x."""
    return [
        (inputs, {name: parameters[name] for name in _SIDE.parameter_names}),
        (
            -inputs,
            {"bias": -parameters["negative_bias"], "precision": parameters["negative_precision"]},
        ),
    ]


def _log_odds(inputs: Array, parameters: Parameters) -> Array:
    return np.subtract(*(_SIDE.cumulant(*x) for x in _sides(inputs, parameters)))
