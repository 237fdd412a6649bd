"""Annealed importance sampling as a job."""

from __future__ import annotations

import numpy as np

from ..evaluation.estimate import Estimate
from ..kernels import bits, philox
from ..kernels.jit import Array
from ..kernels.threads import shares
from ..models.target import Target
from ..roles.annealer import Annealer, Particles
from ..runtime.base import Demand, Runtime

_CHAINS_PER_WORKER = 16  # with fewer, a worker mostly waits for the weights to reach its cache


class Annealing:
    """Implements `Job`. It stores nothing: an estimate is cheap to make again."""

    label = "Annealing"
    segment_seconds = 1.0

    def __init__(self, target: Target, n_chains: int, n_steps: int, seed: int) -> None:
        self.steps, self.step = range(n_steps), 0
        self._target, self._seed = target, seed
        # Modes form, and chains slow down, near the cold end. So half the steps go above β = 7/8.
        remaining = np.linspace(1.0, 0.0, n_steps + 1)
        self._betas = 1 - remaining * remaining * remaining
        self._particles = Particles(
            target.reference.draw(seed, philox.streams(range(n_chains))),
            np.full(n_chains, target.reference.log_partition - target.offset),
        )

    def next_stop(self) -> int:
        return self.steps.stop

    def launch(self, runtime: Runtime, layout: str) -> None:
        n_chains = len(self._particles.states)
        count = runtime.recruit(Demand(usual=-(-n_chains // _CHAINS_PER_WORKER), most=n_chains))
        self._runtime, target = runtime, runtime.share(self._target)
        self._annealers = [
            runtime.host(
                Annealer, chains, self._particles.of_chains(chains), target, self._seed,
                runtime.worker_threads, worker=True,
            )
            for chains in shares(n_chains, count)
        ]  # fmt: skip

    def advance(self, steps: range) -> bool:
        betas = self._betas[steps.start : steps.stop + 1]
        parts = self._runtime.get([role.anneal(steps.start, betas) for role in self._annealers])
        self._particles, self.step = Particles.join(parts), steps.stop
        return False

    def remark(self) -> str:
        return f"β = {self._betas[self.step]:.2f}"

    def keep(self, ending: BaseException | bool) -> None:
        pass

    def states(self) -> Array:
        """(chain, unit): where the runs ended. Without their weights, these are rough draws."""
        coding = self._target.reference.coding
        return coding.from_bits(bits.unpack(self._particles.states, coding.n_bits))

    def result(self) -> Estimate:
        """log Z."""
        return Estimate.from_log_weights(self._particles.log_weights, len(self.steps))
