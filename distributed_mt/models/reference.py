"""The factorised distribution at the hot end of the path."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..coding import Coding
from ..data import row_chunks
from ..kernels import bits, philox
from ..kernels.jit import Array
from .functions import sigmoid, softplus
from .parameters import padded_units

# No free unit is certain under a reference, or the path could not reach the states that need it.
_LEAST_VISIBLE = 1e-3
_LEAST_HIDDEN = 0.02
_CERTAIN = 1e9  # a logit that no field can outweigh


def logits(rates: Array, least: float = _LEAST_VISIBLE) -> Array:
    """Log-odds of rates in [0, 1], first moved a little towards one half. float32."""
    smoothed = least + (1 - 2 * least) * np.asarray(rates, np.float64)
    return np.log(smoothed / (1 - smoothed)).astype(np.float32)


def visible_logits(coding: Coding, rates: Array) -> Array:
    """The logits, (bit,), of independent units whose bits are on at about these rates."""
    if coding.alphabet is None:
        return logits(rates)
    logs = np.log(coding.by_unit(np.asarray(rates, np.float64)) + _LEAST_VISIBLE)
    return coding.by_bit(logs - logs.mean(axis=-1, keepdims=True)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Reference:
    """Independent units, given by the float32 logits of their bits.

    A unit whose logits are infinite is certain at every β, and that is how units are clamped. It
    adds nothing to E_ref. Ladder l follows row l of the logits, modulo their number.

    Attributes:
        visible: (bit,) or (clamp, bit).
        hidden: (hidden,) or (clamp, hidden).
    """

    coding: Coding
    visible: Array
    hidden: Array = field(default_factory=lambda: np.zeros(0, np.float32))

    @classmethod
    def uniform(cls, coding: Coding, n_hidden: int) -> Reference:
        """Every state alike, which makes the path the paper's: β times the whole energy."""
        return cls(coding, np.zeros(coding.n_bits, np.float32), np.zeros(n_hidden, np.float32))

    @classmethod
    def from_base_rates(cls, coding: Coding, visible: Array, hidden: Array) -> Reference:
        """Bits that are on at about the given rates."""
        return cls(coding, visible_logits(coding, visible), logits(hidden, _LEAST_HIDDEN))

    def clamped(self, clamps: Array, hidden: Array | None = None) -> Reference:
        """This with certain units. `clamps` is (clamp, bit), with NaN at those that stay free."""
        visible = np.where(np.isnan(clamps), self.visible, np.where(clamps == 1, np.inf, -np.inf))
        hidden = np.tile(self.hidden, (len(clamps), 1)) if hidden is None else hidden
        return Reference(self.coding, visible.astype(np.float32), hidden.astype(np.float32))

    def __getstate__(self) -> dict[str, Any]:
        return vars(replace(self))  # without what is cached

    @cached_property
    def table(self) -> Array:
        """(clamp, padded bit): the logits as the kernels take them. Padding is always off."""
        layers = np.atleast_2d(self.visible, self.hidden)
        return padded_units(*layers, -_CERTAIN).clip(-_CERTAIN, _CERTAIN)

    @cached_property
    def free_table(self) -> Array:
        """The same with 0 at the bits that are certain: the gradient of -E_ref."""
        return np.where(np.abs(self.table) < _CERTAIN, self.table, np.float32(0))

    @property
    def log_partition(self) -> float:
        """log Σ exp(-E_ref), for the first clamp."""
        visible, hidden = (
            np.atleast_2d(x)[0].astype(np.float64) for x in (self.visible, self.hidden)
        )
        free = visible[np.isfinite(visible)]
        if self.coding.alphabet is None:
            return float(softplus(free).sum() + softplus(hidden).sum())
        by_state = free.reshape(self.coding.bits_per_unit, -1)
        return float(np.logaddexp.reduce(by_state).sum() + softplus(hidden).sum())

    def visible_means(self) -> Array:
        """In the shape of a model's `base_rates`."""
        coding, logits = self.coding, self.visible.astype(np.float64)
        if coding.alphabet is None:
            return coding.means(sigmoid(logits))
        by_unit = coding.by_unit(logits)
        return np.exp(by_unit - np.logaddexp.reduce(by_unit, axis=1, keepdims=True)).clip(0, 1)

    def energies(self, states: Array, streams: Array) -> Array:
        """E_ref of the chains with these streams: (chain,)."""
        out = np.empty(len(states))
        bits.dot(states, self._clamps_of(streams), self.free_table, out)
        return -out

    def draw(self, seed: int, streams: Array) -> Array:
        """Exact draws: (stream, word)."""
        rates = sigmoid(self.table.astype(np.float64)).astype(np.float32)
        parts = []
        for chunk in row_chunks(len(streams), rates.shape[1]):
            clamps = self._clamps_of(streams[chunk])
            chosen = rates if len(rates) == 1 else rates[clamps]
            parts.append(bits.draw(chosen, seed, philox.START, 0, streams[chunk]))
            if self.coding.alphabet is not None:
                visible = self._draw_states(clamps, seed, streams[chunk])
                parts[-1][:, : visible.shape[1]] = visible
        return np.concatenate(parts)

    def _draw_states(self, clamps: Array, seed: int, streams: Array) -> Array:
        coding = self.coding
        rows = self.table[clamps if len(self.table) > 1 else [0], : coding.n_bits]
        by_unit = coding.by_unit(rows.astype(np.float64))
        sums = np.exp(by_unit - by_unit.max(axis=-1, keepdims=True)).cumsum(axis=-1)
        noise = philox.uniforms(seed, philox.START, 2, streams, coding.n_units)
        return bits.pack(coding.to_bits((sums <= noise[..., None] * sums[..., -1:]).sum(axis=-1)))

    def _clamps_of(self, streams: Array) -> Array:
        return philox.ladders_of(streams) % len(self.table)
