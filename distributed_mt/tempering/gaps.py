"""What the energies say of the gaps between neighbouring temperatures, whatever the method."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import float64, int64

from ..kernels.bits import SHARE
from ..kernels.exponential import exp_negative
from ..kernels.jit import Array, kernel, reads, writes
from ..kernels.simd import convert, load, select, store
from ..kernels.swap_odds import LANES

_RATE_UNIT = 2**16
_ENERGY_UNIT = 2**6


@dataclass(frozen=True, eq=False)
class Gaps:
    """Integer sums over `count` ladders and steps, so that any order of adding gives the same.

    Attributes:
        sums: (2, temperature): the chance that a swap with the next hotter slot would be
            rejected, and the energy U.
    """

    sums: Array
    count: int = 0

    @classmethod
    def empty(cls, n_temperatures: int) -> Gaps:
        """Sums over nothing."""
        return cls(np.zeros((2, n_temperatures), np.int64))

    @classmethod
    def total(cls, parts: Iterable[Gaps]) -> Gaps:
        """Over all the ladders and steps of `parts`."""
        sums, counts = zip(*((part.sums, part.count) for part in parts), strict=True)
        return cls(np.sum(sums, axis=0), sum(counts))

    @property
    def rejections(self) -> Array:
        """(temperature - 1,): the mean rejection rate across each gap."""
        return self.sums[0, :-1] / (_RATE_UNIT * self.count)

    @property
    def levels(self) -> tuple[float, ...]:
        """The mean of U at each temperature."""
        return tuple((self.sums[1] / (_ENERGY_UNIT * self.count)).tolist())

    def to_json(self) -> dict[str, Any]:
        """Plain numbers and lists."""
        return {"sums": self.sums.tolist(), "count": self.count}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Gaps:
        """The inverse of `to_json`."""
        return cls(np.array(stored["sums"], np.int64), stored["count"])


@kernel(reads(float64, 2), reads(float64, 1), writes(int64, 2))
def add_gaps(energies: Array, betas: Array, sums: Array) -> None:
    """Add some ladders to `Gaps.sums`. Rows are padded to beyond those of `sums`."""
    for ladder in range(len(energies)):
        for at in range(0, sums.shape[1], LANES):
            own = load(energies, (ladder, at), LANES)
            width = load(betas, at, LANES) - load(betas, at + 1, LANES)
            gain = width * (own - load(energies, (ladder, at + 1), LANES))
            rejection = 1.0 - exp_negative(select(gain < 0.0, gain, 0.0))
            for row, values in enumerate((rejection * _RATE_UNIT + 0.5, own * _ENERGY_UNIT)):
                store(sums, (row, at), load(sums, (row, at), LANES) + convert(values, int64))


@kernel(reads(float64, 2), reads(float64, 1), reads(float64, 1), reads(int64, 1), writes(int64, 3))
def add_bridges(energies: Array, betas: Array, levels: Array, groups: Array, sums: Array) -> None:
    """Add Bennett's two terms for each gap to `sums`, (group, 2, gap), in units of 1 / `SHARE`.

    They are 1 / (1 + exp(∓Δβ (U - level))) at the gap's colder and hotter side. Whatever the
    level, Z(colder) / Z(hotter) is exp(-Δβ level) times the hotter mean over the colder one.
    """
    for ladder in range(len(energies)):
        for at in range(0, sums.shape[2], LANES):
            width = load(betas, at, LANES) - load(betas, at + 1, LANES)
            for side in range(2):
                x = width * (load(energies, (ladder, at + side), LANES) - load(levels, at, LANES))
                small = exp_negative(select(x > 0.0, 0.0 - x, x))
                term = select(x * (1.0 - 2.0 * side) > 0.0, 1.0, small) / (small + 1.0)
                place = (groups[ladder], side, at)
                store(sums, place, load(sums, place, LANES) + convert(term * SHARE + 0.5, int64))
