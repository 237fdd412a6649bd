"""Moves: how each chain gets from one step's state to the next, before any exchange."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import boolean, float64

from ..kernels import philox
from ..kernels.jit import Array, kernel, reads, writes
from ..kernels.swap_odds import capped
from ..models.target import Sweeps


@dataclass(frozen=True, eq=False)
class Turn:
    """One step of some chains, which a move changes in place.

    Attributes:
        target: A `Target`. All moves but `gibbs` need one whose sweep can be `hidden_only`.
        states: (chain, word).
        betas, streams: (chain,), as in `Sweeps`.
        path: The betas that a tempered transition passes through, falling from 1.
        rows: (row, word), the step's minibatch, for a move that starts from the data.
    """

    target: Any
    workspace: Any
    states: Array
    betas: Array
    streams: Array
    seed: int
    step: int
    n_sweeps: int
    path: tuple[float, ...] = ()
    rows: Array | None = None

    def ticks(self, n_extra: int = 0) -> range:
        """The step's own ticks, for a move that needs `n_extra` beyond its sweeps."""
        count = self.n_sweeps + n_extra
        return range(self.step * count, (self.step + 1) * count)

    def sweep(self, states: Array, ticks: range, heat: float = 1.0, **options: bool) -> Array:
        """Sweep `states` at `heat` times their betas. Returns U."""
        order = Sweeps(self.betas * heat, self.streams, self.seed, ticks)
        return self.target.sweep(states, order, self.workspace, **options)


Move = Callable[[Turn], tuple[Array, int | None]]
"""Returns the chains' energies U, and how many proposals it accepted if it makes any."""


def gibbs(turn: Turn) -> tuple[Array, None]:
    """Go on from where the chains are."""
    return turn.sweep(turn.states, turn.ticks()), None


def from_the_data(turn: Turn) -> tuple[Array, None]:
    """Hinton's contrastive divergence: start anew from the minibatch, a chain at each row."""
    assert turn.rows is not None
    ticks, rows = turn.ticks(1), turn.rows
    turn.states[:, : rows.shape[1]] = rows[philox.ladders_of(turn.streams) % len(rows)]
    turn.sweep(turn.states, ticks[:1], hidden_only=True)
    return turn.sweep(turn.states, ticks[1:]), None


def tempered_transition(turn: Turn) -> tuple[Array, int]:
    """Gibbs sweeps, and then Neal's proposal: heat a copy along the path, and cool it again.

    With b_0, b_1, ... the betas of the whole trip and x_k the state after the sweep at b_k, the
    copy is accepted with probability min(1, exp(Σ_k (b_k - b_k+1) U(x_k))).
    """
    trip = (*turn.path, *turn.path[-2::-1])
    ticks = turn.ticks(2 * (len(trip) - 2))
    energies = turn.sweep(turn.states, ticks[: turn.n_sweeps])
    copies, copies_energies = turn.states.copy(), energies
    log_odds = (trip[0] - trip[1]) * energies
    for k, tick in enumerate(ticks[turn.n_sweeps :: 2], 1):
        copies_energies = _reversible_sweep(turn, copies, tick, trip[k])
        log_odds += (trip[k] - trip[k + 1]) * copies_energies
    noise = philox.uniforms(turn.seed, philox.EXCHANGE, turn.step, turn.streams, 1)[:, 0]
    accepted = np.empty(len(noise), np.bool_)
    _metropolis(log_odds, noise, accepted)
    turn.states[accepted] = copies[accepted]
    return np.where(accepted, copies_energies, energies), int(accepted.sum())


def _reversible_sweep(turn: Turn, states: Array, tick: int, beta: float) -> Array:
    """Draw h, v and h. The way down must undo the way up, and this is its own reverse."""
    turn.sweep(states, range(tick, tick + 1), beta, hidden_only=True)
    return turn.sweep(states, range(tick + 1, tick + 2), beta)


@kernel(reads(float64, 1), reads(float64, 1), writes(boolean, 1), preloaded=False)
def _metropolis(log_odds: Array, noise: Array, accepted: Array) -> None:
    # In a kernel, because NumPy's exp differs between processors in its last bit.
    for chain in range(len(noise)):
        accepted[chain] = noise[chain] < capped(1.0, log_odds[chain])
