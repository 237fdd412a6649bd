"""What the scores say of the gaps between neighbouring rungs, whatever the method."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..kernels.jit import Array

RATE_UNIT = 2**16
LEVEL_UNIT = 2**6
N_SUMS = 3


@dataclass(frozen=True, eq=False)
class Gaps:
    """Integer sums over `count` ladders and steps, so that any order of adding gives the same.

    Attributes:
        sums: (3, temperature): the chance that a swap with the next hotter slot would be
            rejected; a level, which the path defines; and the times that neither was measured.
    """

    sums: Array
    count: int = 0

    @classmethod
    def empty(cls, n_temperatures: int) -> Gaps:
        """Sums over nothing."""
        return cls(np.zeros((N_SUMS, n_temperatures), np.int64))

    @classmethod
    def total(cls, parts: Iterable[Gaps]) -> Gaps:
        """Over all the ladders and steps of `parts`."""
        sums, counts = zip(*((part.sums, part.count) for part in parts), strict=True)
        return cls(np.sum(sums, axis=0), sum(counts))

    @property
    def rejections(self) -> Array:
        """(temperature - 1,): the mean rejection rate across each gap."""
        return self.sums[0, :-1] / (RATE_UNIT * self._measured[:-1])

    @property
    def levels(self) -> tuple[float, ...]:
        """Their means, which centre Bennett's terms. On the linear path they are those of U."""
        return tuple((self.sums[1] / (LEVEL_UNIT * self._measured)).tolist())

    @property
    def _measured(self) -> Array:
        return np.maximum(self.count - self.sums[2], 1)

    def to_json(self) -> dict[str, Any]:
        """Plain numbers and lists."""
        return {"sums": self.sums.tolist(), "count": self.count}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Gaps:
        """The inverse of `to_json`."""
        return cls(np.array(stored["sums"], np.int64), stored["count"])
