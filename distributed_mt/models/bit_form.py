"""An RBM's energy in terms of bits, which is the one form that the kernels know."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..coding import Coding
from ..kernels.jit import Array
from .functions import sigmoid, softplus


@dataclass(frozen=True, eq=False)
class BitForm:
    """E(x, h) = offset - xᵀ weights h - visibleᵀ x - hiddenᵀ h, for the bits x of `coding`."""

    coding: Coding
    weights: Array
    visible: Array
    hidden: Array
    offset: float = 0.0

    @classmethod
    def of(cls, coding: Coding, weights: Array, visible: Array, hidden: Array) -> BitForm:
        """The same energy as these parameters give the units themselves."""
        if coding.visible == "spin":  # v = 2x - 1
            shifted = hidden - weights.sum(axis=0, dtype=np.float64)
            return cls(coding, 2 * weights, 2 * visible, shifted, visible.sum(dtype=np.float64))
        if coding.alphabet is not None:
            weights = weights.swapaxes(0, 1).reshape(coding.n_bits, -1)
        return cls(coding, weights, coding.by_bit(visible), hidden)

    def parameters(self) -> tuple[Array, Array, Array]:
        """The weights and both biases of the units themselves, for the same distribution."""
        coding, weights = self.coding, self.weights
        if coding.visible == "spin":
            shifted = self.hidden + weights.sum(axis=0, dtype=np.float64) / 2
            return weights / 2, self.visible / 2, shifted
        if coding.alphabet is None:
            return weights, self.visible, self.hidden
        visible = coding.by_unit(self.visible)
        weights = weights.reshape(-1, coding.n_units, weights.shape[1]).swapaxes(0, 1)
        return weights, visible - visible.mean(axis=1, keepdims=True), self.hidden

    def free_energies(self, bits: Array) -> Array:
        """-log Σ_h exp(-E(x, h)) for each x in (row, bit): (row,)."""
        summed_out = softplus(bits @ self.weights + self.hidden).sum(axis=1)
        return self.offset - bits @ self.visible - summed_out

    def log_hidden_weights(self, hidden: Array) -> Array:
        """log Σ_x exp(-E(x, h)), but for the offset, for each h in (row, hidden): (row,)."""
        return hidden @ self.hidden + self.summed_out(hidden @ self.weights.T + self.visible)[0]

    def summed_out(self, logits: Array) -> tuple[Array, Array]:
        """log Σ_x exp(logits · x) for each row of (row, bit), and the bits' means."""
        if self.coding.alphabet is None:
            return softplus(logits).sum(axis=1), sigmoid(logits)
        by_unit = self.coding.by_unit(logits)
        logs = np.logaddexp.reduce(by_unit, axis=-1, keepdims=True)
        return logs.sum(axis=(1, 2)), self.coding.by_bit(np.exp(by_unit - logs))

    def in_gauge(self) -> BitForm:
        """The same distribution, with a categorical unit's weights summing to 0 over its states."""
        if self.coding.alphabet is None:
            return self
        by_state = self.weights.reshape(-1, self.coding.n_units, len(self.hidden))
        means = by_state.mean(axis=0, dtype=np.float64)
        weights = (by_state - means).reshape(self.weights.shape)
        return replace(self, weights=weights, hidden=self.hidden + means.sum(axis=0))

    def given(self, clamp: Array) -> BitForm:
        """The energy of the free units, given a row of bits with NaN at those that are free."""
        free, on = np.isnan(clamp), clamp == 1
        return BitForm(
            replace(self.coding, n_units=int(free.sum()) // self.coding.bits_per_unit),
            self.weights[free],
            self.visible[free],
            self.hidden + self.weights[on].sum(axis=0, dtype=np.float64),
            self.offset - self.visible[on].sum(dtype=np.float64),
        )
