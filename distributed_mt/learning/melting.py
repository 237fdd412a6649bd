"""How hot a ladder has to go: to where Gibbs sampling mixes by itself."""

from __future__ import annotations

import numpy as np

from ..kernels import bits, philox
from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..models.rbm_target import RBMTarget
from ..models.target import Sweeps
from ..tempering.barrier import Barrier

_STAGES = 20
_LOOKS = 4
_SWEEPS_PER_LOOK = 5
_MEMORY = 0.05


def heat_until_molten(target: RBMTarget, rows: Array, seed: int, threads: Threads) -> Barrier:
    """Warm chains up from packed rows of the data until they have forgotten which was theirs.

    Starting from the data tries every mode that matters, even one that the ladders have lost.
    Returns the barrier that the chains met on the way, which ends where they forgot.
    """
    streams = philox.streams(range(len(rows)))
    states = target.pack(rows, seed, streams)
    workspace = target.workspace(len(rows), threads, cache_bytes=1 << 28)
    start = _deviations(bits.unpack(rows, target.n_visible))
    betas, spreads, tick = [], [], 0
    for stage in range(_STAGES + 1):
        betas.append((_STAGES - stage) / _STAGES)
        seen = np.zeros(start.shape, np.int64)
        for _ in range(_LOOKS):
            ticks, tick = range(tick, tick + _SWEEPS_PER_LOOK), tick + _SWEEPS_PER_LOOK
            order = Sweeps(np.full(len(rows), betas[-1]), streams, seed, ticks)
            energies = target.sweep(states, order, workspace)
            seen += bits.unpack(states, target.n_visible)
        spreads.append(np.abs(energies - np.roll(energies, 1)).mean())
        # Regressed on their starts, chains that stayed put have a slope of 1.
        slopes = (start * _deviations(seen)).sum(axis=1) / _LOOKS
        noise = 2 * slopes.std() * len(rows) ** 0.5
        if stage and slopes.sum() <= max(_MEMORY * np.square(start).sum(), noise):
            break
    return Barrier.from_spreads(np.array(betas), np.array(spreads))


def _deviations(counts: Array) -> Array:
    """Each row less the mean row, times the number of rows, which keeps them whole numbers."""
    return len(counts) * counts.astype(np.int64) - counts.sum(axis=0, dtype=np.int64)
