"""An RBM's energy in terms of its visible bits, which is the one form that the kernels know."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ..kernels.jit import Array
from ..layers import Binary, BitEnergy, Layer, Parameters


@dataclass(frozen=True, eq=False)
class BitForm:
    """E(x, h) = offset - xᵀ weights h - visibleᵀ x - hiddenᵀ h, for the bits x of `coding`.

    Attributes:
        hidden_kind: The kind of the hidden units.
        hidden_extras: Their parameters other than the bias, whose terms add to the energy.
        visible_extras: Likewise for Gaussian visible units, whose values stand for their bits.
            Their own terms are written as a square, precision (x - visible / precision)² / 2.
        power: The factor on the free energy, which is 1 / temperature.
    """

    coding: Layer
    weights: Array
    visible: Array
    hidden: Array
    offset: float = 0.0
    hidden_kind: type[Layer] = Binary
    hidden_extras: Parameters = field(default_factory=dict)
    visible_extras: Parameters = field(default_factory=dict)
    power: float = 1.0

    @classmethod
    def of(
        cls, layers: tuple[Layer, Layer], weights: Array, visible: Parameters, hidden: Parameters
    ) -> BitForm:
        """The same energy as these parameters give the visible and the hidden layer's units."""
        energy = layers[0].in_bits(weights, visible, hidden["bias"])
        above, below = ({k: v for k, v in x.items() if k != "bias"} for x in (hidden, visible))
        return cls(
            layers[0], *energy, type(layers[1]), above, below if layers[0].is_continuous else {}
        )

    @property
    def is_dense(self) -> bool:
        """Whether it needs real numbers in its states or on the way to them."""
        return self.coding.is_continuous or self.hidden_kind.is_continuous or self.power != 1

    @property
    def visible_parameters(self) -> Parameters:
        """All the parameters of Gaussian visible units, by name."""
        return {"bias": self.visible, **self.visible_extras}

    @property
    def hidden_layer(self) -> Layer:
        """The number and the kind of the hidden units."""
        return self.hidden_kind(len(self.hidden))

    @property
    def hidden_parameters(self) -> Parameters:
        """All the hidden layer's parameters, by name."""
        return {"bias": self.hidden, **self.hidden_extras}

    def parameters(self) -> tuple[Array, Array, Array]:
        """The weights and both biases of the units themselves, for the same distribution."""
        return self.coding.from_bit_energy(BitEnergy(self.weights, self.visible, self.hidden))

    def free_energies(self, bits: Array) -> Array:
        """-log Σ_h exp(-E(x, h)) for each x in (row, bit): (row,)."""
        cumulants = self.hidden_layer.cumulant(bits @ self.weights, self.hidden_parameters)
        return self.power * (self.offset - self._own_terms(bits) - cumulants.sum(axis=1))

    def visible_cumulants(self, inputs: Array) -> Array:
        """log ∫ exp(own terms + inputs · x) dx for each row of (row, bit), with the offset."""
        if not self.coding.is_continuous:
            return self.summed_out(inputs + self.visible)[0] - self.offset
        precision = self.visible_extras["precision"]
        terms = (
            inputs * (2 * self.visible + inputs) / precision + np.log(2 * np.pi / precision)
        ) / 2
        return terms.sum(axis=1) - self.offset

    def log_partition_without_weights(self) -> float:
        """log Z, if all the weights are 0."""
        visible, hidden = (np.zeros((1, count)) for count in self.weights.shape)
        above = self.hidden_layer.cumulant(hidden, self.hidden_parameters).sum()
        return float(above + (self.visible_cumulants(visible)[0] if visible.size else -self.offset))

    def hidden_means(self, bits: Array) -> Array:
        """E[h | x] for each x in (row, bit): (row, hidden)."""
        return self.hidden_layer.conditional_mean(bits @ self.weights, self.hidden_parameters)

    def log_hidden_weights(self, hidden: Array) -> Array:
        """log Σ_x exp(-E(x, h)), without the offset, for each h in (row, hidden): (row,)."""
        statistics = self.hidden_layer.statistics(hidden)
        own = sum(statistics[name] @ values for name, values in self.hidden_parameters.items())
        return own + self.summed_out(hidden @ self.weights.T + self.visible)[0]

    def summed_out(self, logits: Array) -> tuple[Array, Array]:
        """log Σ_x exp(logits · x) for each row of (row, bit), and the bits' means."""
        return self.coding.summed_out(logits)

    def in_gauge(self) -> BitForm:
        """The same distribution, with the weights in the visible layer's gauge."""
        weights, shifts = self.coding.in_gauge(self.weights, np.zeros_like(self.hidden))
        return replace(self, weights=weights).shifted(shifts)

    def given(self, clamp: Array) -> BitForm:
        """The energy of the free units, given a row of bits with NaN at those that are free."""
        free = np.isnan(clamp)
        held, values = self._of_bits(~free), clamp[~free].astype(np.float64)
        inputs = (values[:, None] * held.weights).sum(axis=0)
        own = held._own_terms(values[None])[0]
        return replace(self._of_bits(free), offset=self.offset - own).shifted(inputs)

    def shifted(self, inputs: Array) -> BitForm:
        """With a constant added to each hidden unit's input."""
        moved = {k: x + inputs for k, x in self.hidden_extras.items() if k.endswith("bias")}
        return replace(
            self, hidden=self.hidden + inputs, hidden_extras={**self.hidden_extras, **moved}
        )

    def _of_bits(self, chosen: Array) -> BitForm:
        return replace(
            self,
            coding=replace(self.coding, n_units=int(chosen.sum()) // self.coding.bits_per_unit),
            weights=self.weights[chosen],
            visible=self.visible[chosen],
            visible_extras={name: x[chosen] for name, x in self.visible_extras.items()},
        )

    def _own_terms(self, bits: Array) -> Array:
        if not self.coding.is_continuous:
            return bits @ self.visible
        precision = self.visible_extras["precision"]
        return np.square(bits - self.visible / precision) @ precision / -2
