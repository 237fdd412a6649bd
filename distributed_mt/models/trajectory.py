"""The models that serve as the rungs of a trajectory."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from ..kernels.jit import Array
from ..kernels.matrices import deterministic_dot
from ..kernels.threads import Threads
from .bit_form import BitForm
from .dense_rbm import DenseRBM
from .model import Model
from .parameters import Panels
from .rbm import RBM, rbm_in
from .rbm_trainable import TrainableRBM
from .real_reference import RealReference
from .reference import Reference, visible_logits
from .target import Sweeps, Workspace

Rung: TypeAlias = TrainableRBM | DenseRBM


def uniform_reference(model: Model) -> Reference:
    """The uniform distribution. Gaussian units have none, and get their noise about their means."""
    if isinstance(model, RBM) and model.visible_precision is not None:
        precision = model.visible_precision
        means = model.visible_bias / precision if model.base_rates is None else model.base_rates
        return RealReference.of(model.coding, means, 1 / np.sqrt(precision))
    return Reference.uniform(model.coding, model._n_hidden_bits)


def bare(model: RBM) -> RBM:
    """Just the parameters and the kinds of unit."""
    return rbm_in(model._arrays(), "", **model._units())


def rbm_of(form: BitForm) -> RBM:
    """The model that has the distribution of `form`."""
    weights, visible, hidden = form.parameters()
    extras = form.shifted(hidden - form.hidden).hidden_extras
    others: dict[str, Any] = {f"hidden_{name}": x for name, x in extras.items()}
    others |= {f"visible_{name}": x for name, x in form.visible_extras.items()}
    return RBM(
        weights, visible, hidden, visible=form.coding.kind, alphabet=form.coding.alphabet,
        hidden=form.hidden_kind.kind, temperature=1 / form.power, **others,
    )  # fmt: skip


def without_weights(model: RBM) -> RBM:
    """Independent units, at the model's base rates if it has any. Their draws are exact."""
    coding, form = model.coding, replace(model._in_bits(), power=1.0)
    rates = None if model.base_rates is None else coding.rates(model.base_rates)
    if model._is_dense and rates is not None:
        form = form.shifted(deterministic_dot(rates, form.weights))
    elif not model._is_dense:
        form = replace(form, hidden=np.zeros(model.n_hidden, np.float32))
    if rates is not None and coding.is_continuous:
        form = replace(form, visible=rates * form.visible_extras["precision"])
    elif rates is not None:
        form = replace(form, visible=visible_logits(coding, rates))
    return rbm_of(replace(form, weights=np.zeros(form.weights.shape, np.float32)))


def between(origin: RBM, goal: RBM, share: float) -> RBM:
    """The model that lies a `share` of the way along the straight line from one to the other."""
    kind = np.float64 if goal.coding.is_continuous else np.float32  # its origin may be far away
    pairs = ((x, getattr(origin, x), getattr(goal, x)) for x in origin._arrays() | goal._arrays())
    arrays = {name: np.asarray(a + share * (b - a), kind) for name, a, b in pairs}
    return rbm_in(arrays, "", **goal._units())


def rung_target(model: RBM, reference: Reference) -> Rung:
    """A rung made ready for the kernels, given its goal's uniform `reference`, with any clamps."""
    if reference.hidden.size:
        return TrainableRBM.from_model(model, reference)
    return DenseRBM.from_form(model._in_bits(), reference)


def interpolation(model: RBM, reference: Reference) -> Interpolation | DenseInterpolation:
    """A model for every β: straight lines through the trajectory, from β = 0 to the model at 1.

    `reference` is uniform, but for any one row of clamps.
    """
    return (DenseInterpolation if model._is_dense else Interpolation)(model, reference)


def _stretch(beta: float, n_rungs: int) -> tuple[slice, float]:
    """The two rungs that β lies between, and its share of the way."""
    position = beta * (n_rungs - 1)
    index = min(int(position), n_rungs - 2)
    return slice(index, index + 2), position - index


class Interpolation:
    """For the fixed-point kernels. All the models are in bits and have no offset.

    Attributes:
        log_partition_at_zero: log Z at β = 0, less the model's offset.
    """

    def __init__(self, model: RBM, reference: Reference) -> None:
        forms = [rung._in_bits() for rung in (*model.trajectory, model)]
        self._rungs = [Panels.from_arrays(x.weights, x.visible, x.hidden) for x in forms]
        self._reference, first = reference, forms[0]
        hot_end = Reference(model.coding, first.visible, first.hidden)
        self._hot_end = hot_end.clamped(reference.first_clamp()[None])
        self.log_partition_at_zero = first_log_partition(model, reference) + first.offset
        self.log_partition_at_zero -= model._offset

    def draw(self, seed: int, streams: Array) -> Array:
        """Exact draws at β = 0."""
        return self._hot_end.draw(seed, streams)

    def at(self, beta: float) -> TrainableRBM:
        """The model at one β."""
        rungs, position = _stretch(beta, len(self._rungs))
        (lower, upper), share = self._rungs[rungs], np.float32(position)
        pairs, units = (
            (1 - share) * a + share * b
            for a, b in ((lower.pairs, upper.pairs), (lower.units, upper.units))
        )
        parameters = replace(lower, pairs=pairs, units=units)
        return TrainableRBM.from_parameters(parameters, self._reference, Threads())


class DenseInterpolation:
    """The same for the floating-point kernels, whose models keep their offsets."""

    def __init__(self, model: RBM, reference: Reference) -> None:
        self._rungs = [
            DenseRBM.from_form(x._in_bits(), reference) for x in (*model.trajectory, model)
        ]
        self.log_partition_at_zero = first_log_partition(model, reference)

    def draw(self, seed: int, streams: Array) -> Array:
        """Exact draws at β = 0, by a sweep at a tick that annealing never reaches."""
        states, ticks = self._rungs[0].reference.draw(seed, streams), range(1 << 40, (1 << 40) + 1)
        order = Sweeps(np.ones(len(states)), streams, seed, ticks)
        self._rungs[0].sweep_marginal(states, order, Workspace(Threads()))
        return states

    def at(self, beta: float) -> DenseRBM:
        """The model at one β."""
        rungs, share = _stretch(beta, len(self._rungs))
        lower, upper = self._rungs[rungs]
        return lower.towards(upper, share)


def first_log_partition(model: RBM, reference: Reference) -> float:
    """log Z of the model that its trajectory starts at, under the reference's first clamp."""
    return (
        model.trajectory[0]
        ._in_bits()
        .given(reference.first_clamp())
        .log_partition_without_weights()
    )
