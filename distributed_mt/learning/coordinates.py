"""The terms in which the optimiser holds a model: float32, in bits or in standardised values."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..data import Data
from ..data.spreads import unit_spreads
from ..kernels.jit import Array
from ..kernels.matrices import deterministic_dot
from ..kernels.threads import Threads
from ..layers import KINDS, Layer, Parameters
from ..models.bit_form import BitForm
from ..models.dense_rbm import DenseRBM, hidden_units
from ..models.parameters import Panels
from ..models.rbm import RBM
from ..models.rbm_trainable import TrainableRBM
from ..models.reference import Reference
from ..models.trajectory import Rung, rbm_of
from ..settings.training import TrainSettings
from .optimiser import Arrays

_MIN_RELATIVE_SPREAD = 1e-5  # of a column's mean, which leaves float32 some digits to draw with
_SPREAD_OF_CONSTANT = 0.1  # of the narrowest other column's


@dataclass(frozen=True, eq=False)
class Coordinates:
    """Turns parameters into models and targets, and back.

    Parameters are the weights and both layers' biases. With continuous units there is a fourth
    array, their *shapes*: the visible precisions, the hidden precisions, and for two-sided units
    the gap between their biases and then the precisions below zero.

    Attributes:
        centres, scales: Gaussian visible units are learnt as (value - centre) / scale.
    """

    coding: Layer
    hidden: Layer
    centres: Array
    scales: Array

    @classmethod
    def of(cls, data: Data, settings: TrainSettings) -> Coordinates:
        """Those for a run on `data`."""
        moments = (data.unit_means(), unit_spreads(data)) if data.coding.is_continuous else None
        return cls.from_moments(data.coding, settings, moments)

    @classmethod
    def from_moments(
        cls, coding: Layer, settings: TrainSettings, moments: tuple[Array, Array] | None
    ) -> Coordinates:
        """Those for columns of these means and standard deviations, which discrete ones lack."""
        centres = scales = np.empty(0)
        if moments is not None:
            centres, spreads = moments
            floors = _MIN_RELATIVE_SPREAD * np.abs(centres)
            varying = spreads[is_varying := spreads > floors / 1000]
            constant = _SPREAD_OF_CONSTANT * (varying.min() if varying.size else 1)
            scales = np.maximum(np.where(is_varying, spreads, constant), floors)
        return cls(coding, KINDS[settings.hidden](settings.n_hidden), centres, scales)

    @property
    def blurred(self) -> Array:
        """The Gaussian units that vary too little beside their means for float32 to follow."""
        return np.flatnonzero(self.scales <= _MIN_RELATIVE_SPREAD * np.abs(self.centres))

    @property
    def is_dense(self) -> bool:
        """Whether either layer is continuous."""
        return self.coding.is_continuous or self.hidden.is_continuous

    def standardised(self, rows: Array) -> Array:
        """The values of packed Gaussian rows, as they are learnt."""
        return (self.coding.unpack(rows) - self.centres) / self.scales

    def split(self, shapes: Array) -> tuple[Array, Array]:
        """Views of the visible precisions, and of the hidden shapes as (shape, unit)."""
        count = len(self.scales)
        return shapes[:count], shapes[count:].reshape(-1, self.hidden.n_units)

    def parameters_of(self, model: RBM) -> Arrays:
        """Those of a model that has these units."""
        form, shapes = model._in_bits(), []
        if self.coding.is_continuous:
            precision = form.visible_extras["precision"]
            form = replace(
                form.shifted(deterministic_dot(self.centres, form.weights)),
                weights=form.weights * self.scales[:, None],
                visible=(form.visible - precision * self.centres) * self.scales,
            )
            shapes = [precision * np.square(self.scales)]
        extras = form.hidden_extras.items()
        shapes += [form.hidden - x if name == "negative_bias" else x for name, x in extras]
        arrays = [form.weights, form.visible, form.hidden]
        arrays += [np.concatenate(shapes)] if shapes else []
        with np.errstate(over="ignore"):
            return tuple(x.astype(np.float32) for x in arrays)

    def model_of(self, parameters: Arrays) -> RBM:
        """The inverse of `parameters_of`."""
        weights, visible, hidden, *shapes = parameters
        precision, above = self.split(shapes[0] if shapes else np.empty(0))
        extras = {k: x for k, x in self.by_name(hidden, above).items() if k != "bias"}
        form = BitForm(self.coding, weights, visible, hidden, 0.0, type(self.hidden), extras)
        if self.coding.is_continuous:
            weights, precision = weights / self.scales[:, None], precision / np.square(self.scales)
            form = replace(
                form.shifted(-deterministic_dot(self.centres, weights)),
                weights=weights,
                visible=visible / self.scales + precision * self.centres,
                visible_extras={"precision": precision},
            )
        return rbm_of(form)

    def with_parameters(self, model: RBM, parameters: Arrays) -> RBM:
        """`model`, with all that describes it, and with other parameters."""
        arrays: dict[str, Any] = self.model_of(parameters)._arrays()
        return replace(model, **arrays)

    def target_of(self, parameters: Arrays, reference: Reference, threads: Threads) -> Rung:
        """The path from `reference` to a model."""
        panels = Panels.from_arrays(*parameters[:3])
        if self.is_dense:
            return self.dense_target(panels, parameters[3], reference)
        return TrainableRBM.from_parameters(panels, reference, threads)

    def dense_target(self, panels: Panels, shapes: Array, reference: Reference) -> DenseRBM:
        """The same, for continuous units. It may share the memory of the weights."""
        weights, (precision, above) = panels.pairs, self.split(shapes)
        visible, hidden = panels.biases()
        table = visible[None].copy()
        if self.coding.is_continuous:
            centres, spreads = visible / precision, 1 / np.sqrt(precision)
            table = np.array([self.centres + self.scales * centres, self.scales * spreads])
            hidden = hidden + (weights * panels.by_row(centres)).sum(axis=1).ravel()[: len(hidden)]
            weights = weights * panels.by_row(spreads)
        units = hidden_units(self.hidden.kind, self.by_name(hidden, above))
        return DenseRBM(reference, weights, table, units)

    def by_name(self, bias: Array, shapes: Array) -> Parameters:
        """The hidden layer's parameters, from its bias and its shapes."""
        named = zip(self.hidden.parameter_names, (bias, *shapes), strict=True)
        return {name: bias - x if name == "negative_bias" else x for name, x in named}
