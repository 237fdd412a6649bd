"""The models that serve as the rungs of a trajectory."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..storage.model_file import RBM_PARAMETERS
from .parameters import Panels
from .rbm import RBM
from .rbm_trainable import TrainableRBM
from .reference import Reference, visible_logits


def bare(model: RBM) -> RBM:
    """Just the parameters and the kind of unit."""
    return _like(model, model.weights, model.visible_bias, model.hidden_bias)


def without_weights(model: RBM) -> RBM:
    """Independent units, at the model's base rates if it has any. Their draws are exact."""
    coding, zeros = model.coding, np.zeros(model.weights.shape, np.float32)
    if model.base_rates is None:
        return _like(model, zeros, model.visible_bias, np.zeros(model.n_hidden, np.float32))
    form = replace(
        model._in_bits(),
        weights=zeros.reshape(-1, model.n_hidden),
        visible=visible_logits(coding, coding.rates(model.base_rates)),
        hidden=np.zeros(model.n_hidden, np.float32),
    )
    return _like(model, *form.parameters())


def between(origin: RBM, goal: RBM, share: float) -> RBM:
    """The model that lies a `share` of the way along the straight line from one to the other."""
    pairs = ((getattr(origin, name), getattr(goal, name)) for name in RBM_PARAMETERS)
    return _like(goal, *((a + share * (b - a)).astype(np.float32) for a, b in pairs))


def rung_target(model: RBM, reference: Reference) -> TrainableRBM:
    """A rung made ready for the kernels. `reference` is uniform, but for any clamps."""
    return TrainableRBM.from_model(model, reference)


class Interpolation:
    """A model for every β: straight lines through the trajectory, from β = 0 to the model at 1.

    All are in bits and have no offset. `reference` is uniform, but for any one row of clamps.

    Attributes:
        hot_end: The model at β = 0, with those clamps.
        log_partition_at_zero: Its log Z, less the model's offset.
    """

    def __init__(self, model: RBM, reference: Reference) -> None:
        forms = [rung._in_bits() for rung in (*model.trajectory, model)]
        self._rungs = [Panels.from_arrays(x.weights, x.visible, x.hidden) for x in forms]
        self._reference, first = reference, forms[0]
        self.hot_end = Reference(model.coding, first.visible, first.hidden)
        self.hot_end = self.hot_end.clamped(_clamp_of(reference)[None])
        self.log_partition_at_zero = first_log_partition(model, reference) + first.offset
        self.log_partition_at_zero -= model._offset

    def at(self, beta: float) -> TrainableRBM:
        """The model at one β."""
        position = beta * (len(self._rungs) - 1)
        index = min(int(position), len(self._rungs) - 2)
        (lower, upper), share = self._rungs[index : index + 2], np.float32(position - index)
        pairs, units = (
            (1 - share) * a + share * b
            for a, b in ((lower.pairs, upper.pairs), (lower.units, upper.units))
        )
        parameters = replace(lower, pairs=pairs, units=units)
        return TrainableRBM.from_parameters(parameters, self._reference, Threads())


def first_log_partition(model: RBM, reference: Reference) -> float:
    """log Z of the model that its trajectory starts at, under the reference's first clamp."""
    form = model.trajectory[0]._in_bits().given(_clamp_of(reference))
    return Reference(form.coding, form.visible, form.hidden).log_partition - form.offset


def _clamp_of(reference: Reference) -> Array:
    logits = np.atleast_2d(reference.visible)[0]
    return np.where(np.isinf(logits), logits > 0, np.nan)


def _like(model: RBM, *parameters: Array) -> RBM:
    return RBM(*parameters, visible=model.visible, alphabet=model.alphabet)
