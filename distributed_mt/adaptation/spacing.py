"""Fits a ladder to a measured barrier, and moves the chains on to it."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..settings.chains import ChainSettings
from ..settings.ladder import divisors
from ..tempering.state import ChainState
from .barrier import Barrier

_RUNGS_PER_BARRIER = 2.5
_HYSTERESIS = 1.25  # changing the count makes copies of some chains and drops others


def retuned(
    state: ChainState,
    barrier: Barrier,
    settings: ChainSettings,
    *,
    n_clamps: int,
    may_recount: bool,
) -> ChainState:
    """The chains on a ladder with equal rejection across `barrier`."""
    count = len(state.betas)
    if may_recount and settings.tunes_length:
        count = _count_for(barrier, count, settings.n_chains // n_clamps)
    betas = barrier.rungs(count)
    if count == len(state.betas):
        return replace(state, betas=betas)
    return _redistributed(state, betas)


def _count_for(barrier: Barrier, current: int, n_chains: int) -> int:
    wanted = 1 + _RUNGS_PER_BARRIER * barrier.total

    def misfit(count: int) -> float:
        # Too few temperatures cut the ladder in two, where too many only cost time.
        excess = math.log(count / wanted)
        return max(excess, -2 * excess) - (count == current) * math.log(_HYSTERESIS)

    return min(divisors(n_chains)[1:] or [1], key=misfit)


def _redistributed(state: ChainState, betas: tuple[float, ...]) -> ChainState:
    """Give each new slot a chain from the nearest old temperature.

    Both numbers of ladders are multiples of that of the clamps, so every ladder keeps its clamp.
    """
    old_ladders, old_count = state.from_hot.shape
    n_ladders = old_ladders * old_count // len(betas)
    nearest = np.abs(np.subtract.outer(betas, state.betas)).argmin(axis=1)
    # New temperatures that draw on the same old one go on round its ladders, not back to the first.
    turns = np.arange(len(betas)) - np.searchsorted(nearest, nearest)
    ladders = (np.arange(n_ladders)[:, None] + turns * n_ladders) % old_ladders
    from_hot = np.zeros((n_ladders, len(betas)), np.bool_)
    return replace(state, packed=state.packed[ladders, nearest], from_hot=from_hot, betas=betas)
