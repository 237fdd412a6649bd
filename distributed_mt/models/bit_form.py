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
    """

    coding: Layer
    weights: Array
    visible: Array
    hidden: Array
    offset: float = 0.0
    hidden_kind: type[Layer] = Binary
    hidden_extras: Parameters = field(default_factory=dict)

    @classmethod
    def of(
        cls, layers: tuple[Layer, Layer], weights: Array, visible: Parameters, hidden: Parameters
    ) -> BitForm:
        """The same energy as these parameters give the visible and the hidden layer's units."""
        energy = layers[0].in_bits(weights, visible, hidden["bias"])
        extras = {name: values for name, values in hidden.items() if name != "bias"}
        return cls(layers[0], *energy, type(layers[1]), extras)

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
        return self.offset - bits @ self.visible - cumulants.sum(axis=1)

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
        weights, hidden = self.coding.in_gauge(self.weights, self.hidden)
        return replace(self, weights=weights, hidden=hidden)

    def given(self, clamp: Array) -> BitForm:
        """The energy of the free units, given a row of bits with NaN at those that are free."""
        free, on = np.isnan(clamp), clamp == 1
        return replace(
            self,
            coding=replace(self.coding, n_units=int(free.sum()) // self.coding.bits_per_unit),
            weights=self.weights[free],
            visible=self.visible[free],
            hidden=self.hidden + self.weights[on].sum(axis=0, dtype=np.float64),
            offset=self.offset - self.visible[on].sum(dtype=np.float64),
        )
