"""Annealed importance sampling as a job."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...evaluation.routes import Route
from ...kernels.jit import Array
from ...kernels.threads import shares
from ...runtime.base import Demand, Post, Runtime
from ..roles.annealer import Annealer, Particles
from ..topology import worker_name

_CHAINS_PER_WORKER = 16  # with fewer, a worker mostly waits for the weights to reach its cache


class Annealing:
    """Implements `Job`: carries `states` through `betas`. It stores nothing.

    Attributes:
        particles: The runs as they stand.
        works: Their works so far, at the start and after each of the `marks` among the steps.
    """

    checkpoint_every = math.inf

    def __init__(
        self,
        route: Route,
        states: Array,
        betas: Array,
        seed: int,
        marks: Sequence[int] = (),
    ) -> None:
        self.steps, self.step = range(len(betas) - 1), 0
        self.label = "Annealing" if betas[0] < betas[-1] else "Annealing back"
        self.particles, self.n_chains = Particles.at(states), len(states)
        self.works = {0: self.particles.works}
        self._route, self._betas, self._seed, self._marks = route, betas, seed, marks

    def next_stop(self) -> int:
        return min((mark for mark in self._marks if mark > self.step), default=self.steps.stop)

    def demand(self, layout: str) -> Demand:
        return Demand(default=-(-self.n_chains // _CHAINS_PER_WORKER), maximum=self.n_chains)

    def launch(self, runtime: Runtime, layout: str) -> None:
        self._runtime, route = runtime, runtime.share(self._route)
        parts = shares(self.n_chains, len(runtime.worker_nodes))
        self._annealers = [
            runtime.host(
                Post(worker_name(number), number), Annealer, chains,
                self.particles.of_chains(chains), route, self._seed, runtime.worker_threads,
            )
            for number, chains in enumerate(parts)
        ]  # fmt: skip

    def advance(self, steps: range) -> bool:
        betas = self._betas[steps.start : steps.stop + 1]
        parts = self._runtime.get([role.anneal(steps.start, betas) for role in self._annealers])
        self.particles, self.step = Particles.join(parts), steps.stop
        if self.step in self._marks:
            self.works[self.step] = self.particles.works
        return False

    def progress_note(self) -> str:
        return f"{self._betas[self.step]:.0%} of the way to the model"

    def save_progress(self) -> None:
        pass

    def finish(self) -> None:
        pass

    def abort(self, error: BaseException) -> None:
        pass

    def works_between_marks(self) -> Array:
        """(mark, chain): each run's work since the mark before."""
        return np.diff([self.works[mark] for mark in (0, *self._marks)], axis=0)
