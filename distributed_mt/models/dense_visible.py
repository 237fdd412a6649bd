"""The visible layer of a `DenseRBM`: packed bits, or Gaussian values."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..kernels import bits, dense, philox, single_site
from ..kernels.bits import WORD, words
from ..kernels.conditionals import LANES
from ..kernels.jit import Array
from ..kernels.memory import aligned
from ..kernels.single_site import SiteChains
from ..kernels.units import Noise, Units
from .bit_form import BitForm
from .real_reference import RealReference, normals
from .reference import Reference
from .target import Sweeps

SUMS_SPREAD = 256.0
"""Draws of Gaussian units are summed in units of so many spreads, so that their squares fit."""


def centres_and_spreads(form: BitForm) -> Array:
    """(2, unit): the means and standard deviations that Gaussian units would have alone."""
    precision = form.visible_extras["precision"].astype(np.float64)
    return np.array([form.visible / precision, 1 / np.sqrt(precision)])


def product(rows: Array, n_inner: int, panels: Array, width: int) -> Array:
    """Some float32 rows times the weights, with `width` columns, of which any spare ones are 0."""
    out = aligned((len(rows) + -len(rows) % dense.TILE, width), np.float32)
    out[:, len(panels) * panels.shape[2] :] = 0
    dense.multiply(rows, n_inner, panels, out)
    return out[: len(rows)]


@dataclass(frozen=True, eq=False)
class DiscreteSide:
    """Binary, spin or categorical units, as bits. The one row of `table` is their biases."""

    reference: Reference
    table: Array

    @property
    def n_sums(self) -> int:
        """The columns that `add_sums` needs."""
        return WORD * self.reference.coding.n_words

    def inputs(self, states: Array, panels: Array) -> Array:
        """The hidden units' inputs from each state: (chain, padded hidden)."""
        out = aligned((len(states), WORD * len(panels)), np.float32)
        dense.add_up_rows(states, panels, np.empty(panels.shape[1], np.uint32), out)
        return out

    def mean_features(self) -> Array:
        """(clamp, bit): what the weights multiply, on average under the reference."""
        return self.reference.mean_bits().astype(np.float32)

    def own_terms(self, states: Array) -> Array:
        """Each state's log weight without the hidden units: (chain,)."""
        out = np.empty(len(states))
        bits.dot(states, np.zeros(len(states), np.int64), self._own, out)
        return out

    def draw(self, states: Array, inputs: Array, order: Sweeps, tick: int) -> None:
        """Draw each chain's units at its β, given their `inputs` at β = 1."""
        scratch = dense.DrawScratch(
            np.empty(inputs.shape[1], np.float32),
            np.empty((self.reference.coding.bits_per_unit, LANES), np.float32),
            np.empty(LANES, np.int32),
        )
        noise = Noise(order.seed, philox.SWEEP, tick, order.streams)
        dense.draw_bits(self._bits, inputs, order.betas, noise, scratch, states)

    def sweep_sites(
        self, states: Array, hidden: Units, panels: Array, power: float, order: Sweeps, tick: int
    ) -> None:
        """Update each unit in turn, at a `power` of the model."""
        coding, clamps = self.reference.coding, self.reference.clamps_of(order.streams)
        hot, free = (
            x[clamps, : coding.n_bits] for x in (self.reference.table, self.reference.free_table)
        )
        own = hot + order.betas[:, None] * (power * self.table.astype(np.float64) - free)
        values = np.searchsorted(coding.values, coding.unpack(states))
        noise = philox.uniforms(order.seed, philox.SWEEP, tick, order.streams, 2 * coding.n_units)
        chains = SiteChains(
            self.inputs(states, panels), power * order.betas, noise.reshape(len(states), 2, -1)
        )
        scratch, logs = np.zeros((4, WORD * len(panels)), np.float32), np.empty(len(coding.values))
        values = np.ascontiguousarray(values)
        single_site.sweep_states(hidden, panels, own, chains, scratch, logs, values)
        states[:] = coding.pack(np.array(coding.values, np.int8)[values])

    def add_sums(self, states: Array, weights: Array, groups: Array, sums: Array) -> None:
        """Add each chain's weight to its group's sums, at the bits that are on."""
        bits.add_weighted(states, weights, groups, sums)

    def add_pairs(self, states: Array, rows: dense.WeightedMeans, sums: Array) -> None:
        """Add each chain's weighted products with the hidden units' means."""
        dense.add_pairs_of_bits(states, rows, np.empty(sums.shape[1], np.uint32), sums)

    def _padded(self, rows: Array) -> Array:
        """With a word to spare, since the lanes of the last categorical units read on."""
        return np.pad(rows, ((0, 0), (0, self.n_sums + WORD - rows.shape[1]))).astype(np.float32)

    @cached_property
    def _own(self) -> Array:
        return self._padded(self.table)

    @cached_property
    def _bits(self) -> dense.Bits:
        reference, coding = self.reference, self.reference.coding
        bias = self._own - self._padded(reference.free_table)
        return dense.Bits(self._padded(reference.table), bias, coding.n_units, coding.n_bits)


@dataclass(frozen=True, eq=False)
class GaussianSide:
    """Gaussian units, with the same methods.

    The weights multiply the *features* (value - centre) / spread, and `table` is those
    `centres_and_spreads`. States hold the values themselves.
    """

    reference: RealReference
    table: Array

    @property
    def n_sums(self) -> int:
        return 2 * WORD * words(self.table.shape[1])

    def inputs(self, states: Array, panels: Array) -> Array:
        return product(self._features(states), self.table.shape[1], panels, WORD * len(panels))

    def mean_features(self) -> Array:
        return self._standardised(self.reference.mean_bits()).astype(np.float32)

    def own_terms(self, states: Array) -> Array:
        return np.square(self._standardised(self._values(states))).sum(axis=1) / -2

    def draw(self, states: Array, inputs: Array, order: Sweeps, tick: int) -> None:
        count, (bias, precision) = self.table.shape[1], self._tempered(order, 1.0)
        means = (bias + order.betas[:, None] * inputs[:, :count]) / precision
        noise = normals(order.seed, philox.SWEEP, tick, order.streams, count)
        self._store(states, means + noise / np.sqrt(precision), order)

    def sweep_sites(
        self, states: Array, hidden: Units, panels: Array, power: float, order: Sweeps, tick: int
    ) -> None:
        count, (bias, precision) = self.table.shape[1], self._tempered(order, power)
        self._store(states, self._standardised(self._values(states)), order)
        is_free = self.reference.by_clamp[self.reference.clamps_of(order.streams), 1] > 0
        own = np.stack(np.broadcast_arrays(bias, precision * is_free), axis=1)
        noise = (
            normals(order.seed, philox.SWEEP, tick, order.streams, count),
            philox.uniforms(order.seed, philox.HIDDEN, tick, order.streams, count),
        )
        chains = SiteChains(
            self.inputs(states, panels), power * order.betas, np.stack(noise, axis=1)
        )
        values = self._standardised(self._values(states))
        scratch = np.zeros((4, WORD * len(panels)), np.float32)
        single_site.sweep_values(hidden, panels, own, chains, scratch, values)
        self._store(states, values, order)

    def shifted(self, states: Array, steps: Array, order: Sweeps) -> tuple[Array, Array]:
        """The states with `steps` added to their free features, and the gains in log density that
        they would have without the hidden units."""
        (bias, precision), moved = self._tempered(order, 1.0), np.empty_like(states)
        before = self._standardised(self._values(states))
        self._store(moved, before + steps, order)
        after = self._standardised(self._values(moved))
        return moved, ((after - before) * (bias - precision * (after + before) / 2)).sum(axis=1)

    def add_sums(self, states: Array, weights: Array, groups: Array, sums: Array) -> None:
        """Add the weighted features, in units of `SUMS_SPREAD`, and after them their squares."""
        values = np.zeros((len(states), 2, self.n_sums // 2), np.float32)
        values[:, 0, : self.table.shape[1]] = self._features(states) / np.float32(SUMS_SPREAD)
        values[:, 1] = np.square(values[:, 0])
        dense.add_weighted_values(values.reshape(len(states), -1), weights, groups, sums)

    def add_pairs(self, states: Array, rows: dense.WeightedMeans, sums: Array) -> None:
        dense.add_pairs_of_values(self._features(states), rows, sums)

    def _values(self, states: Array) -> Array:
        return self.reference.coding.unpack(states)

    def _standardised(self, values: Array) -> Array:
        return (values - self.table[0]) / self.table[1]

    def _features(self, states: Array) -> Array:
        return self._standardised(self._values(states)).astype(np.float32)

    def _tempered(self, order: Sweeps, power: float) -> tuple[Array, Array]:
        """The bias and the precision of each chain's features, with no input."""
        if (order.betas == 1).all():
            return np.zeros((1, 1)), np.full((1, 1), power)
        hot = self.reference.by_clamp[self.reference.clamps_of(order.streams)]
        precision = np.square(self.table[1] / np.where(hot[:, 1] > 0, hot[:, 1], 1))
        betas = order.betas[:, None]
        share = (1 - betas) * precision
        return share * self._standardised(hot[:, 0]), betas * power + share

    def _store(self, states: Array, features: Array, order: Sweeps) -> None:
        values = self.table[0] + self.table[1] * features
        if self.reference.is_clamped:
            held = self.reference.by_clamp[self.reference.clamps_of(order.streams)]
            values = np.where(held[:, 1] > 0, values, held[:, 0])
        states[:] = self.reference.coding.pack(values)
