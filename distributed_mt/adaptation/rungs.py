"""The rungs that training leaves behind, and the reservoir of draws at the last of them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..models.rbm import RBM
from .population import Population, PopulationAnnealer

MIN_KEPT_ACCEPTANCE = 0.35
"""A rung is pruned if its two neighbours accept this share of their swaps without it."""

_DRAWS_TO_COMPARE = 256


@dataclass(frozen=True, eq=False)
class Rungs:
    """A trajectory in the making. Only its last model may yet be pruned.

    Attributes:
        models: From the one with zero weights on. The last is that of the `reservoir`.
        previous: A few draws of the last model but one.
    """

    models: tuple[RBM, ...]
    reservoir: Population
    previous: Population | None = None

    @classmethod
    def of(cls, populations: Iterable[Population], annealer: PopulationAnnealer) -> Rungs:
        """Those of the populations' models that are needed."""
        first = next(remaining := iter(populations))
        return cls((first.model,), first).extended(remaining, annealer)

    def extended(self, populations: Iterable[Population], annealer: PopulationAnnealer) -> Rungs:
        """With each population's model added in turn, and any that this makes needless pruned."""
        rungs = self
        for population in populations:
            if rungs._reaches(population, annealer):
                models = (*rungs.models[:-1], population.model)
                rungs = replace(rungs, models=models, reservoir=population)
            else:
                previous = rungs.reservoir.thinned(_DRAWS_TO_COMPARE)
                rungs = Rungs((*rungs.models, population.model), population, previous)
        return rungs

    def towards(self, goal: RBM, annealer: PopulationAnnealer) -> Rungs:
        """Extended to `goal`."""
        return self.extended(annealer.towards(self.reservoir, goal), annealer)

    def from_noise(self, annealer: PopulationAnnealer) -> Rungs:
        """With a reservoir and a log Z that owe nothing to the present ones."""
        previous = reservoir = None
        for population in annealer.along(self.models, len(self.reservoir.states)):
            previous, reservoir = reservoir, population
        assert reservoir is not None
        return Rungs(self.models, reservoir, previous and previous.thinned(_DRAWS_TO_COMPARE))

    def _reaches(self, population: Population, annealer: PopulationAnnealer) -> bool:
        if self.previous is None:
            return False
        some = population.thinned(_DRAWS_TO_COMPARE)
        return annealer.acceptance(self.previous, some) >= MIN_KEPT_ACCEPTANCE
