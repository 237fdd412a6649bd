"""An RBM's parameters, and sums shaped like them, in the layout that the kernels use."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..kernels.bits import WORD, words
from ..kernels.hidden_means import hidden_means
from ..kernels.jit import Array
from ..kernels.memory import aligned
from ..kernels.threads import Threads


@dataclass(frozen=True, eq=False)
class Panels:
    """One number per weight and per bias.

    Attributes:
        pairs: (panel, padded visible, 64); see `kernels.panels`.
        units: (padded visible + padded hidden,), in the order of a packed state's bits.
    """

    n_visible: int
    n_hidden: int
    pairs: Array
    units: Array

    @classmethod
    def zeros(cls, n_visible: int, n_hidden: int, dtype: Any) -> Panels:
        """Zeros for a model of this size."""
        rows, n_panels = WORD * words(n_visible), words(n_hidden)
        pairs = aligned((n_panels, rows, WORD), dtype, zeroed=True)
        return cls(n_visible, n_hidden, pairs, np.zeros(rows + WORD * n_panels, dtype))

    @classmethod
    def from_arrays(cls, weights: Array, visible: Array, hidden: Array) -> Panels:
        """float32 copies of (visible, hidden), (visible,) and (hidden,) arrays."""
        result = cls.zeros(len(visible), len(hidden), np.float32)
        for index, panel in enumerate(result.pairs):
            columns = weights[:, WORD * index : WORD * (index + 1)]
            panel[: len(visible), : columns.shape[1]] = columns
        result.units[:] = padded_units(visible, hidden, 0.0)
        return result

    def to_arrays(self) -> tuple[Array, Array, Array]:
        """The inverse of `from_arrays`."""
        weights = np.empty((self.n_visible, self.n_hidden), self.pairs.dtype)
        for index, panel in enumerate(self.pairs):
            columns = weights[:, WORD * index : WORD * (index + 1)]
            columns[:] = panel[: self.n_visible, : columns.shape[1]]
        visible, hidden = self.biases()
        return weights, visible.copy(), hidden.copy()

    def biases(self) -> tuple[Array, Array]:
        """Views of the visible and of the hidden `units`, without their padding."""
        rows = self.pairs.shape[1]
        return self.units[: self.n_visible], self.units[rows : rows + self.n_hidden]

    def by_row(self, values: Array) -> Array:
        """A value for each visible bit, in float32 and shaped to broadcast over `pairs`."""
        padded = np.zeros((self.pairs.shape[1], 1), np.float32)
        padded[: len(values), 0] = values
        return padded

    def by_column(self, values: Array) -> Array:
        """Likewise for a value for each hidden unit."""
        padded = np.zeros((len(self.pairs), 1, WORD), np.float32)
        padded.reshape(-1)[: len(values)] = values
        return padded

    def hidden_means(self, rows: Array, threads: Threads) -> Array:
        """p(h | v) under these float32 parameters, for packed rows: (row, padded hidden)."""
        weights, rows = self.pairs, np.ascontiguousarray(rows)
        biases = self.units[weights.shape[1] :]
        means = aligned((len(rows), len(biases)), np.float32)
        threads.split(
            len(rows),
            lambda _, part: hidden_means(weights, biases, rows, part.start, part.stop, means),
            cost=weights.size // 4,
        )
        return means

    def add(self, other: Panels) -> None:
        """Add `other` in place."""
        np.add(self.pairs, other.pairs, out=self.pairs)
        np.add(self.units, other.units, out=self.units)


def padded_units(visible: Array, hidden: Array, padding: float) -> Array:
    """Both layers' values side by side in the last axis, each padded to whole words. float32."""
    n_visible, n_hidden = visible.shape[-1], hidden.shape[-1]
    split = WORD * words(n_visible)
    units = np.full((*visible.shape[:-1], split + WORD * words(n_hidden)), padding, np.float32)
    units[..., :n_visible], units[..., split : split + n_hidden] = visible, hidden
    return units
