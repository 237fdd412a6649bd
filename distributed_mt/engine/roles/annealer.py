"""The role that anneals."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...evaluation.routes import Route
from ...kernels import philox
from ...kernels.jit import Array
from ...kernels.threads import Threads
from ...models.target import Sweeps

_CACHE_BYTES = 1 << 28


@dataclass(frozen=True, eq=False)
class Particles:
    """Independent annealing runs.

    Attributes:
        states: (chain, ...).
        works: (chain,): each run's log weight, less the start's.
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
        self, chains: range, particles: Particles, route: Route, seed: int, threads: Threads
    ) -> None:
        self._streams = philox.streams(chains)
        self._states = particles.states.copy()
        self._works = particles.works.copy()
        self._route, self._seed = route, seed
        self._workspace = route.target.workspace(len(chains), threads, cache_bytes=_CACHE_BYTES)

    def anneal(self, first_step: int, betas: Array) -> Particles:
        """Go from each of `betas` to the next, with a sweep for each."""
        ticks = range(first_step, first_step + len(betas) - 1)
        order = Sweeps(betas, self._streams, self._seed, ticks)
        self._route.anneal(self._states, self._works, order, self._workspace)
        return Particles(self._states.copy(), self._works.copy())
