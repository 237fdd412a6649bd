"""Which worker gets which chains."""

from __future__ import annotations

from itertools import accumulate, pairwise

from ..kernels.threads import shares
from ..runtime.base import Demand
from ..settings.chains import ChainSettings
from ..settings.ladder import default_temperatures
from .roles.messages import Slots


def demand_of(settings: ChainSettings, layout: str) -> Demand:
    """How many workers the chains can use in a layout."""
    count = settings.n_temperatures
    if layout == "ladders":
        return Demand(default=settings.n_ladders, maximum=settings.n_ladders)
    if settings.tunes_length:  # the workers stay while the count changes
        count = default_temperatures(settings.n_chains)
    default = count if count > 1 else settings.n_chains
    return Demand(default=default, maximum=settings.n_chains, shareable=count)


def plan(settings: ChainSettings, layout: str, n_workers: int) -> list[list[Slots]]:
    """The ladder sets, each as the slots of its workers, coldest first."""
    n_ladders, count = settings.n_ladders, settings.n_temperatures
    n_sets = n_workers if layout == "ladders" else -(-n_workers // count)
    sizes = [len(share) for share in shares(n_workers, n_sets)]
    # Ladders go to the sets in proportion to their workers, once every set has one.
    spare = n_ladders - n_sets
    cuts = [
        index + spare * workers // n_workers
        for index, workers in enumerate(accumulate(sizes, initial=0))
    ]
    return [
        [Slots(range(*ladders), temperatures) for temperatures in shares(count, size)]
        for ladders, size in zip(pairwise(cuts), sizes, strict=True)
    ]
