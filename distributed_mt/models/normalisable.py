"""Whether an RBM whose two layers are both continuous has a finite partition function."""

from __future__ import annotations

import numpy as np

from ..errors import InputError
from ..kernels.jit import Array
from .bit_form import BitForm

_N_STARTS, _N_ITERATIONS = 8, 30


class RunawayError(InputError):
    """A model is no distribution."""


def runs_away(form: BitForm) -> bool:
    """Whether there is a direction in which the density does not fall.

    Far out, a sweep multiplies the visible units by a fixed map, which must shrink them. Power
    iteration finds a direction that it stretches. Under rectified units it may miss one.
    """
    if not (form.coding.is_continuous and form.hidden_kind.is_continuous):
        return False
    weights = form.weights / np.sqrt(form.visible_extras["precision"])[:, None]
    precision = form.hidden_extras["precision"]
    below = np.inf if form.hidden_kind.mean_range[0] == 0 else precision
    below = form.hidden_extras.get("negative_precision", below)
    longest = np.argsort(-np.square(weights).sum(axis=0) / precision)[:_N_STARTS]
    directions: Array = np.vstack([weights.T[longest], -weights.T[longest]])
    for _ in range(_N_ITERATIONS):
        lengths = np.linalg.norm(directions, axis=1, keepdims=True)
        inputs = directions / lengths.clip(min=1e-300) @ weights
        hidden = inputs / np.where(inputs > 0, precision, below)
        directions = hidden @ weights.T
    return bool((inputs * hidden).sum(axis=1).max() >= 1)
