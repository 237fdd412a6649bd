"""What a sampling run adds up as it goes, in ways that do not depend on who adds what when."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..kernels.bits import SHARE
from ..kernels.jit import Array


@dataclass(frozen=True, eq=False)
class Totals:
    """Sums in units of 1 / `SHARE` that cannot overflow, as whole numbers and what is left over."""

    whole: Array
    parts: Array

    @classmethod
    def of(cls, sums: Array) -> Totals:
        """From int64, or from Python integers in an object array."""
        return cls((sums // SHARE).astype(np.int64), (sums % SHARE).astype(np.int64))

    def plus(self, sums: Array) -> Totals:
        """With int64 `sums` added. Empty totals take their shape."""
        if not self.whole.size:
            return Totals.of(sums)
        carried = Totals.of(self.parts + sums)
        return Totals(self.whole + carried.whole, carried.parts)

    def by_clamp(self, n_clamps: int) -> Array:
        """As float64, after adding up the groups of each clamp."""
        whole, parts = (
            x.reshape(-1, n_clamps, x.shape[1]).sum(axis=0) for x in (self.whole, self.parts)
        )
        return Totals(whole, parts).values()

    def values(self) -> Array:
        """As float64."""
        return self.whole + self.parts / SHARE


@dataclass(frozen=True, eq=False)
class Lowest:
    """The lowest energy E that each ladder has seen, (ladder,), and its first state of that."""

    energies: Array
    states: Array

    @classmethod
    def among(cls, energies: Array, states: Array) -> Lowest:
        """From (ladder, temperature) and (ladder, temperature, word)."""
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
        """Each clamp's lowest, repeated for so many ladders."""
        winners = self.energies.reshape(-1, n_clamps).argmin(axis=0) * n_clamps + np.arange(
            n_clamps
        )
        at = np.resize(winners, n_ladders)
        return Lowest(self.energies[at], self.states[at])

    def after(self, earlier: Lowest | None) -> Lowest:
        """Over the steps of both."""
        if earlier is None:
            return self
        fell = self.energies < earlier.energies
        return Lowest(
            np.where(fell, self.energies, earlier.energies),
            np.where(fell[:, None], self.states, earlier.states),
        )
