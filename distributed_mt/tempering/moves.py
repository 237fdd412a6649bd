"""Moves: how each chain gets from one step's state to the next, before any exchange."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba import boolean, float64

from ..kernels import philox
from ..kernels.jit import Array, kernel, reads, writes
from ..kernels.swap_odds import capped
from ..models.modes import Modes
from ..models.target import JumpingTarget, Sweeps, TrainableTarget
from .paths.linear import LinearPath
from .paths.path import Path, RungSweeps


@dataclass(frozen=True, eq=False)
class MoveInput:
    """One step of some chains, whose `states` a move changes in place.

    Attributes:
        rungs, streams: (chain,), as in `RungSweeps`.
        rows: The step's minibatch, for a move that starts from the data.
    """

    path: Path
    workspace: Any
    states: Array
    rungs: Array
    streams: Array
    seed: int
    step: int
    n_sweeps: int
    rows: Array | None = None

    def ticks(self, n_extra: int = 0) -> range:
        """The step's own ticks, for a move that needs `n_extra` beyond its sweeps."""
        count = self.n_sweeps + n_extra
        return range(self.step * count, (self.step + 1) * count)

    def order(self, ticks: range) -> RungSweeps:
        """Sweeps at the chains' own rungs."""
        return RungSweeps(self.rungs, self.streams, self.seed, self.step, ticks)

    def order_at(self, beta: float, ticks: range) -> Sweeps:
        """Sweeps of the target at one β."""
        return Sweeps(np.full(len(self.streams), float(beta)), self.streams, self.seed, ticks)


class MoveResult(NamedTuple):
    """The chains' scores, and the number of accepted proposals if the move reports any."""

    scores: Array
    accepted: int | None = None


Move = Callable[[MoveInput], MoveResult]


def gibbs(chains: MoveInput) -> MoveResult:
    """Sweep on from where the chains are."""
    order = chains.order(chains.ticks())
    return MoveResult(chains.path.sweep(chains.states, order, chains.workspace))


def from_the_data(chains: MoveInput) -> MoveResult:
    """Hinton's contrastive divergence: start anew from the minibatch, a chain at each row."""
    assert chains.rows is not None
    target, ticks = _trainable(chains), chains.ticks(1)
    rows = chains.rows[philox.ladders_of(chains.streams) % len(chains.rows)]
    target.visible(chains.states)[:] = rows
    target.draw_hidden(chains.states, chains.order_at(1.0, ticks[:1]), chains.workspace)
    return MoveResult(chains.path.sweep(chains.states, chains.order(ticks[1:]), chains.workspace))


@dataclass(frozen=True)
class TemperedTransition:
    """Gibbs sweeps, and then Neal's proposal: heat a copy along `betas`, and cool it again.

    With b_0, b_1, ... the betas of the whole trip and x_k the state after the sweep at b_k, the
    copy is accepted with probability min(1, exp(Σ_k (b_k - b_k+1) U(x_k))).
    """

    betas: tuple[float, ...]

    def __call__(self, chains: MoveInput) -> MoveResult:
        trip = (*self.betas, *self.betas[-2::-1])
        ticks = chains.ticks(2 * (len(trip) - 2))
        order = chains.order(ticks[: chains.n_sweeps])
        energies = chains.path.sweep(chains.states, order, chains.workspace)
        copies, copies_energies = chains.states.copy(), energies
        log_odds = (trip[0] - trip[1]) * energies
        for k, tick in enumerate(ticks[chains.n_sweeps :: 2], 1):
            copies_energies = _reversible_sweep(chains, copies, tick, trip[k])
            log_odds += (trip[k] - trip[k + 1]) * copies_energies
        noise = philox.uniforms(chains.seed, philox.EXCHANGE, chains.step, chains.streams, 1)[:, 0]
        accepted = np.empty(len(noise), np.bool_)
        _metropolis(log_odds, noise, accepted)
        chains.states[accepted] = copies[accepted]
        return MoveResult(np.where(accepted, copies_energies, energies), int(accepted.sum()))


@dataclass(frozen=True, eq=False)
class Jump:
    """A Metropolis jump to one of the `modes` when one is due, and then Gibbs sweeps."""

    modes: Modes

    def __call__(self, chains: MoveInput) -> MoveResult:
        path, workspace = chains.path, chains.workspace
        assert isinstance(path, LinearPath)
        target: JumpingTarget = path.target  # type: ignore[assignment]
        order = path.at_temperatures(chains.order(chains.ticks()))
        target.jump(chains.states, order, self.modes, workspace.threads)
        return MoveResult(target.sweep(chains.states, order, workspace))


def _trainable(chains: MoveInput) -> TrainableTarget:
    return chains.path.target  # type: ignore[return-value]


def _reversible_sweep(chains: MoveInput, states: Array, tick: int, beta: float) -> Array:
    """Draw h, v and h. The way down must undo the way up, and this is its own reverse."""
    target, workspace = _trainable(chains), chains.workspace
    target.draw_hidden(states, chains.order_at(beta, range(tick, tick + 1)), workspace)
    return target.sweep(states, chains.order_at(beta, range(tick + 1, tick + 2)), workspace)


@kernel(reads(float64, 1), reads(float64, 1), writes(boolean, 1), preloaded=False)
def _metropolis(log_odds: Array, noise: Array, accepted: Array) -> None:
    # In a kernel, because NumPy's exp differs between processors in its last bit.
    for chain in range(len(noise)):
        accepted[chain] = noise[chain] < capped(1.0, log_odds[chain])
