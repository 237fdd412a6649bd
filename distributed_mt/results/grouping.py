"""Which ladders of a sampling run are summed together, when there are too many to keep apart."""

from __future__ import annotations

import numpy as np

from ..kernels import philox
from ..kernels.jit import Array
from ..settings.sampling import SampleSettings

_GROUPS_PER_LONE_LADDER = 4


def groups_of(settings: SampleSettings, ladders: range) -> Array:
    """The group of each of `ladders`. Group g holds ladders of clamp g, modulo the clamps.

    If there are enough groups, each ladder has its own. Otherwise a quarter of them hold one ladder
    each, as a stratified sample, and the other ladders are dealt to the rest at random. Any regular
    pattern would let ladders that started in different modes cancel out within every group.
    """
    numbers, n_clamps = np.arange(ladders.start, ladders.stop), max(1, settings.n_clamps)
    n_lone = settings.most_groups // _GROUPS_PER_LONE_LADDER
    if settings.n_groups == settings.n_ladders or not (settings.pools_at_random and n_lone):
        return numbers % settings.n_groups
    places, clamps = np.divmod(numbers, n_clamps)
    edges = np.arange(n_lone + 1) * (settings.n_ladders // n_clamps) // n_lone
    lone = edges[:-1] + _below(np.diff(edges), settings.seed, 0, np.arange(n_lone))
    strata = edges.searchsorted(places, "right") - 1
    pooled = n_lone + _below(settings.most_groups - n_lone, settings.seed, 1, places)
    return np.where(places == lone[strata], strata, pooled) * n_clamps + clamps


def group_sizes(settings: SampleSettings) -> Array:
    """The number of ladders in each of the groups of one clamp."""
    groups = groups_of(settings, range(settings.n_ladders))
    return np.bincount(groups, minlength=settings.n_groups)[:: max(1, settings.n_clamps)]


def _below(limits: Array | int, seed: int, tick: int, places: Array) -> Array:
    noise = philox.uniforms(seed, philox.GROUPING, tick, philox.streams(places), 1)[:, 0]
    return (noise.astype(np.float64) * limits).astype(np.int64)
