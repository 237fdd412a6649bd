"""How hot a ladder has to go: to where Gibbs sampling mixes by itself.

Chains start from rows of the data, which tries every mode that matters, even one that the ladders
have lost. Their *memory* is the slope of their states on their starts: 1 if they stay put, and 0
once they have forgotten.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..kernels import bits, philox
from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..models.target import Sweeps, Target
from .barrier import Barrier

MODE_ROWS = 128
"""Enough chains to meet every mode that has a few hundredths of the data."""

_STAGES = 20
_FORGOTTEN = 0.05
# In the first stages, memory that falls by these factors from early to late in a long stay shows
# that the chains are drifting, not trapped. Learning itself then keeps them moving.
_DRIFT = (0.8, 0.6, 0.4)
_SPARE_STAGES = 2  # trapped chains get further heat, since they must also find their way back in
MIN_BARRIER = 0.25


@dataclass(frozen=True, eq=False)
class Melting:
    """What heating some chains showed.

    Attributes:
        barrier: What they met on the way. It ends where they mix.
        last_trapped: The hottest β at which they were still trapped, if they ever were.
        hidden_states: (chain, hidden): their hidden states at β = 1.
    """

    barrier: Barrier
    last_trapped: float | None
    hidden_states: Array


def heat_until_mixing(target: Target[Any], rows: Array, seed: int, threads: Threads) -> Melting:
    """Heat chains from packed `rows`, stage by stage."""
    chains = _TestChains(target, rows, seed, threads)
    spreads: list[float] = []
    for stage, factor in enumerate(_DRIFT):
        chains.restart()
        chains.stay(stage, 8)
        early = chains.memory(stage, looks=4, sweeps=5)
        chains.stay(stage, 84)
        late = chains.memory(stage, looks=4, sweeps=12)
        spreads.append(chains.spread)
        if late <= factor * early:
            return Melting(_barrier(spreads), None, chains.hidden_states)
    last = _STAGES + _SPARE_STAGES
    while len(spreads) <= min(last, _STAGES):
        if not chains.memory(len(spreads), looks=4, sweeps=5):
            last = min(last, len(spreads) + _SPARE_STAGES)
        spreads.append(chains.spread)
    return Melting(_barrier(spreads), _beta(last - _SPARE_STAGES - 2), chains.hidden_states)


def _beta(stage: int) -> float:
    return (_STAGES - stage) / _STAGES


def _barrier(spreads: list[float]) -> Barrier:
    betas = [_beta(stage) for stage in range(len(spreads))]
    if len(spreads) == 1:  # no heat is needed, so have so little that every chain still counts
        width = min(0.5, 2 * MIN_BARRIER / (spreads[0] + 1e-9))
        betas, spreads = [1.0, 1 - max(0.001, round(width, 3))], 2 * spreads
    return Barrier.from_spreads(np.array(betas), np.array(spreads))


class _TestChains:
    """`spread` is the mean gap in U between two of the chains, as they now stand."""

    def __init__(self, target: Target[Any], rows: Array, seed: int, threads: Threads) -> None:
        self._target, self._seed, self._tick = target, seed, 0
        self._streams = philox.streams(range(len(rows)))
        self._first = target.pack(rows, seed, self._streams)
        self._coding, n_hidden = target.reference.coding, target.reference.hidden.shape[-1]
        self.hidden_states = bits.unpack(self._first[:, rows.shape[1] :], n_hidden)
        self._workspace = target.workspace(len(rows), threads, cache_bytes=1 << 28)
        self._start = _deviations(self._bits(rows))

    def _bits(self, states: Array) -> Array:
        """A Gaussian unit counts as on above the median of its starts."""
        if not self._coding.is_continuous:
            return bits.unpack(states, self._coding.n_bits)
        cuts = np.median(self._coding.unpack(self._first), axis=0)
        return (self._coding.unpack(states) > cuts).view(np.uint8)

    def restart(self) -> None:
        self._states = self._first.copy()

    def stay(self, stage: int, sweeps: int) -> None:
        ticks, self._tick = range(self._tick, self._tick + sweeps), self._tick + sweeps
        order = Sweeps(np.full(len(self._streams), _beta(stage)), self._streams, self._seed, ticks)
        energies = self._target.sweep(self._states, order, self._workspace)
        self.spread = float(np.abs(energies - np.roll(energies, 1)).mean())

    def memory(self, stage: int, *, looks: int, sweeps: int) -> float:
        """Its mean over some looks, or 0 if it is slight or within its noise."""
        seen = np.zeros(self._start.shape, np.int64)
        for _ in range(looks):
            self.stay(stage, sweeps)
            seen += self._bits(self._states)
        slopes, whole = (
            (self._start * _deviations(seen)).sum(axis=1) / looks,
            np.square(self._start).sum(),
        )
        noise = 2 * slopes.std() * len(slopes) ** 0.5
        return float(slopes.sum() / whole) if slopes.sum() > max(_FORGOTTEN * whole, noise) else 0.0


def _deviations(counts: Array) -> Array:
    """Each row less the mean row, times the number of rows, which keeps them whole numbers."""
    return len(counts) * counts.astype(np.int64) - counts.sum(axis=0, dtype=np.int64)
