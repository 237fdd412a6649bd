"""Which worker gets which chains."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, groupby, pairwise

from ..kernels.threads import shares
from ..runtime.base import Demand
from ..settings.chains import ChainSettings
from ..settings.ladder import default_temperatures
from ..settings.sampling import SampleSettings
from .roles.messages import Slots

# A CPU is worth its messages with this much work in a step, in weights × chains × sweeps.
_WORK_PER_CPU_IN_TRAINING, _WORK_PER_CPU_IN_SAMPLING = 1e8, 2.5e7
_MIN_DEFAULT_CPUS = 20  # where the temperatures do not suggest a number
_MIN_CHAINS_IN_SHIFT = 256
_WEIGHTS_PER_DRAW = 200  # drawing a unit takes about as long as so many weights


def work_of(shape: tuple[int, int]) -> int:
    """What one sweep of one chain costs, counted in weights, for layers of so many bits."""
    return shape[0] * shape[1] + _WEIGHTS_PER_DRAW * sum(shape)


def demand_of(settings: ChainSettings, layout: str, work: int) -> Demand:
    """How many workers the chains can use in a layout, if a sweep of each is so much `work`."""
    is_sampling = isinstance(settings, SampleSettings)
    per_cpu = _WORK_PER_CPU_IN_SAMPLING if is_sampling else _WORK_PER_CPU_IN_TRAINING
    maximum = settings.n_ladders if layout == "ladders" else settings.n_chains
    worthwhile = max(1, min(maximum, int(work * settings.n_chains * settings.n_sweeps / per_cpu)))
    default = min(maximum, max(worthwhile, _usual_count(settings), _MIN_DEFAULT_CPUS))
    if layout == "ladders":
        return Demand(default, maximum, worthwhile=worthwhile)
    if settings.n_temperatures > 1 and not settings.is_on_trajectory:
        default = max(worthwhile, _usual_count(settings))
    return Demand(default, maximum, _usual_count(settings), worthwhile)


def layout_for(settings: ChainSettings, layout: str, n_workers: int) -> str:
    """`layout`, or for "auto" whole ladders if one set of them could not use all the workers."""
    if layout != "auto":
        return layout
    return "ladders" if _usual_count(settings) < n_workers <= settings.n_ladders else "temperatures"


def _usual_count(settings: ChainSettings) -> int:
    """The temperatures to plan for. The workers stay while a tuned ladder changes its length."""
    is_tuned = settings.tunes_length
    return default_temperatures(settings.n_chains) if is_tuned else settings.n_temperatures


def plan(settings: ChainSettings, layout: str, worker_nodes: Sequence[str]) -> list[list[Slots]]:
    """The ladder sets, each as the slots of the next few workers, coldest first.

    A set stays within a node, unless there are too few ladders for that.
    """
    n_ladders, count, n_workers = settings.n_ladders, settings.n_temperatures, len(worker_nodes)
    most = 1 if layout == "ladders" else count

    def sets_among(n: int) -> list[int]:
        return [len(share) for share in shares(n, -(-n // most))]

    sizes = [size for _, run in groupby(worker_nodes) for size in sets_among(len(list(run)))]
    sizes = sizes if len(sizes) <= n_ladders else sets_among(n_workers)
    n_sets = len(sizes)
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


def in_shifts(groups: list[Slots], *, overlaps: bool) -> list[list[Slots]]:
    """Each group of a set, in two halves if the work on one can hide the other's exchanges.

    It `overlaps` them if it has work that does not wait for the update: the next sweep in sampling,
    or its own sums in training.
    """
    ladders, is_large = groups[0].ladders, min(map(len, groups)) >= 2 * _MIN_CHAINS_IN_SHIFT
    is_halved = overlaps and is_large and len(ladders) > 1
    halves = [ladders[x.start : x.stop] for x in shares(len(ladders), 1 + is_halved)]
    return [[Slots(half, slots.temperatures) for half in halves] for slots in groups]
