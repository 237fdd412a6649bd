"""An approximation of an RBM's modes, from which its chains get proposals to jump."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..kernels import bits, philox
from ..kernels.jit import Array
from ..kernels.jumps import MAX_MODES


@dataclass(frozen=True, eq=False)
class Modes:
    """A mixture of independent hidden units, with a component for each mode.

    Attributes:
        rates: (mode, hidden), float32, strictly between 0 and 1.
        chances: (mode,), which sum to 1.
    """

    rates: Array
    chances: Array

    @cached_property
    def mixture(self) -> Array:
        """The table of logits that `kernels.jumps.Proposals` describes."""
        rates, count = self.rates.T.astype(np.float64), len(self.chances)
        table = np.zeros((len(rates) + 1, MAX_MODES))
        table[:-1, :count], table[-1] = np.log(rates) - np.log1p(-rates), -np.inf
        table[-1, :count] = np.log(self.chances) + np.log1p(-rates).sum(axis=0)
        return table

    def propose(self, seed: int, tick: int, streams: Array) -> tuple[Array, Array]:
        """A packed draw for each stream, and a uniform with which to decide on it."""
        which, noise = philox.uniforms(seed, philox.JUMP, tick, streams, 2).T
        chosen = self.chances[:-1].cumsum().searchsorted(which, "right")
        return bits.draw(self.rates[chosen], seed, philox.LANDING, tick, streams), noise.copy()
