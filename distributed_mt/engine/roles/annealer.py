"""The role that anneals."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...kernels import philox
from ...kernels.jit import Array
from ...kernels.threads import Threads
from ...models.modes import Modes
from ...models.target import Target
from ...tempering.moves import Jump, Move, MoveInput, gibbs
from ...tempering.paths.linear import LinearPath

_CACHE_BYTES = 1 << 28


@dataclass(frozen=True, eq=False)
class Particles:
    """Independent annealing runs.

    Attributes:
        states: (chain, ...).
        works: (chain,): the sum of -Δβ U so far. That is a run's log weight, less the start's.
    """

    states: Array
    works: Array

    @classmethod
    def at(cls, states: Array) -> Particles:
        """Runs that have yet to start."""
        return cls(states, np.zeros(len(states)))

    @classmethod
    def join(cls, parts: list[Particles]) -> Particles:
        """The chains of `parts`, in order."""
        states, works = zip(*((part.states, part.works) for part in parts), strict=True)
        return cls(np.concatenate(states), np.concatenate(works))

    def of_chains(self, chains: range) -> Particles:
        """Some of the chains."""
        return Particles(self.states[chains], self.works[chains])


class Annealer:
    """Carries some chains along the path, either way (Neal's annealed importance sampling)."""

    def __init__(
        self,
        chains: range,
        particles: Particles,
        target: Target,
        modes: Modes | None,
        seed: int,
        threads: Threads,
    ) -> None:
        self._streams = philox.streams(chains)
        self._states = particles.states.copy()
        self._works = particles.works.copy()
        self._target = target
        self._move: Move = gibbs if modes is None else Jump(modes)
        self._rungs = np.zeros(len(chains), np.int64)
        self._seed = seed
        self._workspace = target.workspace(len(chains), threads, cache_bytes=_CACHE_BYTES)

    def anneal(self, first_step: int, betas: Array) -> Particles:
        """Sweep at each of `betas` but the last, and reweigh from each to the next."""
        for offset in range(len(betas) - 1):
            path, step = LinearPath(self._target, betas[offset : offset + 1]), first_step + offset
            chains = MoveInput(
                path, self._workspace, self._states, self._rungs, self._streams, self._seed, step,
                n_sweeps=1,
            )  # fmt: skip
            energies = self._move(chains).scores
            self._works -= (betas[offset + 1] - betas[offset]) * energies
        return Particles(self._states.copy(), self._works.copy())
