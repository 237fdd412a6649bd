"""The factorised distribution at the hot end of the path."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..data import row_chunks
from ..kernels import bits, philox
from ..kernels.jit import Array
from ..layers import Binary, Layer, OneHotLayer
from ..layers.functions import sigmoid
from .parameters import padded_units

# No free unit is certain under a reference, or the path could not reach the states that need it.
_MIN_VISIBLE_RATE = 1e-3
_MIN_HIDDEN_RATE = 0.02
_CERTAIN = 1e9  # a logit that no field can outweigh


def logits(rates: Array) -> Array:
    """The float32 log-odds of rates in [0, 1], which are first moved a little towards one half."""
    return visible_logits(Binary(len(rates)), rates)


def visible_logits(coding: Layer, rates: Array) -> Array:
    """The logits, (bit,), of independent units whose bits are on at about these rates."""
    return coding.reference_logits(rates, _MIN_VISIBLE_RATE)


@dataclass(frozen=True, eq=False)
class Reference:
    """Independent units, given by the float32 logits of their bits.

    A unit whose logits are infinite is certain at every β, and that is how units are clamped. It
    adds nothing to E_ref. Ladder l follows row l of the logits, modulo their number.

    Attributes:
        visible: (bit,) or (clamp, bit).
        hidden: (hidden,) or (clamp, hidden).
    """

    coding: Layer
    visible: Array
    hidden: Array = field(default_factory=lambda: np.zeros(0, np.float32))

    @classmethod
    def uniform(cls, coding: Layer, n_hidden: int) -> Reference:
        """The uniform distribution, which makes the path the paper's: β times the whole energy."""
        return cls(coding, np.zeros(coding.n_bits, np.float32), np.zeros(n_hidden, np.float32))

    @classmethod
    def from_base_rates(cls, coding: Layer, visible: Array, hidden: Array) -> Reference:
        """The reference whose bits are on at about the given rates."""
        hidden = Binary(len(hidden)).reference_logits(hidden, _MIN_HIDDEN_RATE)
        return cls(coding, visible_logits(coding, visible), hidden)

    @property
    def n_clamps(self) -> int:
        """The rows of the logits, of which there is one if nothing is clamped."""
        return len(self.table)

    def first_clamp(self) -> Array:
        """(bit,): the values that the first row holds, with NaN at the free bits."""
        logits = np.atleast_2d(self.visible)[0]
        return np.where(np.isinf(logits), logits > 0, np.nan)

    @property
    def is_clamped(self) -> bool:
        """Whether any unit is certain."""
        return bool(np.isinf(self.visible).any())

    def clamped(self, clamps: Array, hidden: Array | None = None) -> Reference:
        """A copy with clamped units. `clamps` is (clamp, bit), with NaN at the free ones."""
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
        """`table` with 0 at the clamped bits, which is the gradient of -E_ref."""
        return np.where(np.abs(self.table) < _CERTAIN, self.table, np.float32(0))

    @property
    def log_partition(self) -> float:
        """log Σ exp(-E_ref), for the first clamp."""
        visible, hidden = (
            np.atleast_2d(x)[0].astype(np.float64) for x in (self.visible, self.hidden)
        )
        of_free_units = self.coding.reference_log_partition(visible[np.isfinite(visible)])
        return of_free_units + Binary(len(hidden)).reference_log_partition(hidden)

    def visible_means(self) -> Array:
        """The visible units' means, in the shape of a model's `base_rates`."""
        rates = self.coding.summed_out(self.visible.astype(np.float64)[None])[1][0]
        return self.coding.means(rates.clip(0, 1))

    def mean_bits(self) -> Array:
        """(clamp, bit): how often each visible bit is on."""
        logits = self.table[:, : self.coding.n_bits].astype(np.float64)
        # Rounding hides how two machines' last digits might differ.
        return np.round(self.coding.summed_out(logits)[1] * 2**16) / 2**16

    def energies(self, states: Array, streams: Array) -> Array:
        """E_ref of the chains with these streams: (chain,)."""
        out = np.empty(len(states))
        bits.dot(states, self.clamps_of(streams), self.free_table, out)
        return -out

    def draw(self, seed: int, streams: Array) -> Array:
        """Exact draws: (stream, word)."""
        rates = sigmoid(self.table.astype(np.float64)).astype(np.float32)
        parts = []
        for chunk in row_chunks(len(streams), rates.shape[1]):
            clamps = self.clamps_of(streams[chunk])
            chosen = rates if len(rates) == 1 else rates[clamps]
            parts.append(bits.draw(chosen, seed, philox.START, 0, streams[chunk]))
            if isinstance(self.coding, OneHotLayer):  # whose bits are not independent
                visible = self._draw_one_hot(self.coding, clamps, seed, streams[chunk])
                parts[-1][:, : visible.shape[1]] = visible
        return np.concatenate(parts)

    def _draw_one_hot(self, coding: OneHotLayer, clamps: Array, seed: int, streams: Array) -> Array:
        rows = self.table[clamps if len(self.table) > 1 else [0], : coding.n_bits]
        noise = philox.uniforms(seed, philox.START, 2, streams, coding.n_units)
        return coding.pack(coding.choose(coding.by_unit(rows.astype(np.float64)), noise))

    def clamps_of(self, streams: Array) -> Array:
        """The row of the logits that each stream follows."""
        return philox.ladders_of(streams) % self.n_clamps
