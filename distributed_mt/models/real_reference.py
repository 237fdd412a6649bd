"""The reference of Gaussian visible units."""

from __future__ import annotations

import math

import numpy as np

from ..kernels import philox, units
from ..kernels.bits import WORD, words
from ..kernels.jit import Array
from ..layers import Layer
from .reference import Reference


def normals(seed: int, purpose: int, tick: int, streams: Array, count: int) -> Array:
    """Standard normal float32, (stream, count), with the same bits on any machine."""
    table = np.zeros((4, WORD * words(count)), np.float32)
    table[1] = 1
    out = np.zeros((len(streams), table.shape[1]), np.float32)
    noise = units.Noise(seed, purpose, tick, streams)
    units.draw(units.Units(units.GAUSSIAN, count, table), out, noise, out)
    return out[:, :count]


class RealReference(Reference):
    """Independent Gaussians. `visible` has their means and, in a second row, their spreads.

    A unit with no spread is clamped. With clamps, `visible` has a first axis for them.
    """

    @classmethod
    def of(cls, coding: Layer, means: Array, spreads: Array) -> RealReference:
        """The one with these means and standard deviations."""
        return cls(coding, np.array([means, spreads], np.float32))

    @property
    def by_clamp(self) -> Array:
        """(clamp, 2, unit), in float64."""
        return self.visible.reshape(-1, 2, self.coding.n_units).astype(np.float64)

    @property
    def n_clamps(self) -> int:
        return len(self.by_clamp)

    @property
    def is_clamped(self) -> bool:
        return not self.by_clamp[:, 1].all()

    def clamped(self, clamps: Array, hidden: Array | None = None) -> Reference:
        held = np.stack([clamps, 0 * clamps], axis=1)
        visible = np.where(np.isnan(held), self.visible, held)
        return RealReference(self.coding, visible.astype(np.float32))

    def first_clamp(self) -> Array:
        means, spreads = self.by_clamp[0]
        return np.where(spreads > 0, np.nan, means)

    @property
    def log_partition(self) -> float:
        spreads = self.by_clamp[0, 1]
        return float(np.log(math.sqrt(2 * math.pi) * spreads[spreads > 0]).sum())

    def mean_bits(self) -> Array:
        return self.by_clamp[:, 0]

    def energies(self, states: Array, streams: Array) -> Array:
        means, spreads = self.by_clamp[self.clamps_of(streams)].swapaxes(0, 1)
        scores = (self.coding.unpack(states) - means) / np.where(spreads > 0, spreads, np.inf)
        return np.square(scores).sum(axis=1) / 2

    def draw(self, seed: int, streams: Array) -> Array:
        means, spreads = self.by_clamp[self.clamps_of(streams)].swapaxes(0, 1)
        noise = normals(seed, philox.START, 0, streams, self.coding.n_units)
        return self.coding.pack(means + spreads * noise)
