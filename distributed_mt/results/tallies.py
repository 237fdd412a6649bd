"""A sampling run's running totals and minima, which do not depend on the order of merging."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..kernels.bits import SHARE
from ..kernels.jit import Array


@dataclass(frozen=True, eq=False)
class Totals:
    """Fixed-point sums that cannot overflow: whole numbers, and remainders in 1 / `SHARE`."""

    whole: Array
    parts: Array

    @classmethod
    def of(cls, sums: Array) -> Totals:
        """Split sums that are int64, or Python integers in an object array."""
        whole, parts = sums >> SHARE.bit_length() - 1, sums & SHARE - 1
        return cls(whole.astype(np.int64, copy=False), parts.astype(np.int64, copy=False))

    def plus(self, sums: Array) -> Totals:
        """These totals with int64 `sums` added. Empty totals take the shape of `sums`."""
        if not self.whole.size:
            return Totals.of(sums)
        carried = Totals.of(self.parts + sums)
        return Totals(self.whole + carried.whole, carried.parts)

    def by_clamp(self, n_clamps: int) -> Array:
        """The totals as float64, after adding up the groups of each clamp."""
        whole, parts = (
            x.reshape(-1, n_clamps, x.shape[1]).sum(axis=0) for x in (self.whole, self.parts)
        )
        return Totals(whole, parts).values()

    def values(self) -> Array:
        """The totals as float64."""
        return self.whole + self.parts / SHARE


@dataclass(frozen=True, eq=False)
class Lowest:
    """The lowest energy E that each ladder has seen, (ladder,), and the first state with it."""

    energies: Array
    states: Array

    @classmethod
    def among(cls, energies: Array, states: Array) -> Lowest:
        """Each ladder's lowest of `energies`, (ladder, temperature), with its packed state."""
        at = np.arange(len(energies)), energies.argmin(axis=1)
        return cls(energies[at], states[at])

    @classmethod
    def side_by_side(cls, parts: Sequence[Lowest]) -> Lowest:
        """The ladders of `parts`, in order."""
        return cls(
            np.concatenate([part.energies for part in parts]),
            np.concatenate([part.states for part in parts]),
        )

    def best(self, n_clamps: int, n_ladders: int) -> Lowest:
        """Each clamp's lowest energy and state, repeated to fill `n_ladders` ladders."""
        winners = self.energies.reshape(-1, n_clamps).argmin(axis=0) * n_clamps + np.arange(
            n_clamps
        )
        at = np.resize(winners, n_ladders)
        return Lowest(self.energies[at], self.states[at])

    def after(self, earlier: Lowest | None) -> Lowest:
        """Each ladder's lowest over these steps and the `earlier` ones."""
        if earlier is None:
            return self
        fell = self.energies < earlier.energies
        return Lowest(
            np.where(fell, self.energies, earlier.energies),
            np.where(fell[:, None], self.states, earlier.states),
        )
