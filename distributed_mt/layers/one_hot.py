"""The base of the kinds of unit that take a few values, and have a bit for each."""

from __future__ import annotations

import numpy as np

from ..errors import InputError
from .base import Array, BitEnergy, Layer, Parameters

_LOGIT_TOLERANCE = 1e-4  # well above the rounding of a float32 logit


class OneHotLayer(Layer):
    """Units whose values are one-hot encoded, from which all but their distribution follows.

    Bit `state * n_units + unit` is on when the unit has the value `values[state]`, so that vector
    instructions can work on many units at once. A subclass gives `kind`, `parameter_names`,
    `values`, `statistics`, `cumulant`, `conditional_mean` and `draw`. It has one weight for each
    unit, unless it overrides `shape` and the methods that use `_statistics_by_state`.
    """

    is_one_hot = True

    @property
    def bits_per_unit(self) -> int:
        return len(self.values)

    def to_bits(self, values: Array) -> Array:
        states = np.array(self.values, np.int8)[:, None]
        return (values[..., None, :] == states).reshape(*values.shape[:-1], self.n_bits)

    def from_bits(self, bits: Array) -> Array:
        return self.likeliest(bits)

    def by_unit(self, per_bit: Array) -> Array:
        return per_bit.reshape(*per_bit.shape[:-1], -1, self.n_units).swapaxes(-1, -2)

    def by_bit(self, per_unit: Array) -> Array:
        return per_unit.swapaxes(-1, -2).reshape(*per_unit.shape[:-2], self.n_bits)

    def likeliest(self, rates: Array) -> Array:
        return np.array(self.values, np.int8)[self.by_unit(rates).argmax(axis=-1)]

    def expected_statistic(self, with_bits: Array, alone: Array | float) -> Array:
        return (self.by_unit(with_bits) * self._statistics_by_state()["bias"]).sum(axis=-1)

    def in_bits(self, weights: Array, parameters: Parameters, other_bias: Array) -> BitEnergy:
        table = self._statistics_by_state()
        logits = np.sum([np.outer(table[name], parameters[name]) for name in table], axis=0)
        weights = np.multiply.outer(table["bias"], weights).reshape(self.n_bits, -1)
        return BitEnergy(weights, logits.ravel(), other_bias)

    def summed_out(self, logits: Array) -> tuple[Array, Array]:
        by_unit = self.by_unit(logits)
        logs = np.logaddexp.reduce(by_unit, axis=-1, keepdims=True)
        return logs.sum(axis=(1, 2)), self.by_bit(np.exp(by_unit - logs))

    def reference_logits(self, rates: Array, floor: float) -> Array:
        logs = np.log(self.by_unit(np.asarray(rates, np.float64)) + floor)
        centred = logs - logs.mean(axis=-1, keepdims=True)
        return self.by_bit(self._attainable(centred)).astype(np.float32)

    def reference_parameters(self, logits: Array) -> dict[str, Array]:
        by_unit = self.by_unit(logits)
        centred = by_unit - by_unit.mean(axis=-1, keepdims=True)
        if np.abs(self._attainable(centred) - centred).max() > _LOGIT_TOLERANCE:
            raise InputError(
                f"the parameters of {self.kind} units cannot express this reference; use "
                "reference='uniform'"
            )
        fitted = np.einsum("...s,ns->n...", centred, np.linalg.pinv(self._design()))
        return dict(zip(self.parameter_names, fitted, strict=True))

    def reference_log_partition(self, logits: Array) -> float:
        return float(np.logaddexp.reduce(logits.reshape(self.bits_per_unit, -1)).sum())

    def choose(self, logits: Array, noise: Array) -> Array:
        """Values drawn by inverse transform from the softmax of `logits`, (..., unit, state)."""
        sums = np.exp(logits - logits.max(axis=-1, keepdims=True)).cumsum(axis=-1)
        states = (sums <= noise[..., None] * sums[..., -1:]).sum(axis=-1)
        return np.array(self.values, np.int8)[states]

    def _statistics_by_state(self) -> dict[str, Array]:
        """Each statistic of one unit at each of its values: (state,)."""
        values = np.array(self.values, np.int8)[:, None].repeat(self.n_units, axis=1)
        statistics = self.statistics(values)
        return {name: statistics[name][:, 0].astype(np.float64) for name in self.parameter_names}

    def _design(self) -> Array:
        """The statistics, less their means over the states: (state, parameter)."""
        table = np.stack(list(self._statistics_by_state().values()), axis=1)
        return table - table.mean(axis=0)

    def _attainable(self, centred: Array) -> Array:
        """The least-squares fit to logits, (..., unit, state), that some parameters can give."""
        design = self._design()
        return np.einsum("...s,ts->...t", centred, design @ np.linalg.pinv(design))
