"""Refuses at once what could only fail later: too many workers, or too little memory."""

from __future__ import annotations

from ..adaptation.on_trajectory import reservoir_size
from ..errors import InputError
from ..kernels.bits import WORD, words
from ..kernels.fields import BLOCK
from ..machine import usable_cpus, usable_memory
from ..runtime.placement import Placement
from ..settings.chains import ChainSettings
from ..settings.sampling import SampleSettings
from .ensemble import FIELD_CACHE_BYTES
from .plan import demand_of, work_of

_ACTOR_BYTES = 130e6
_BYTES_PER_CLAMPED_BIT = 80  # its reference, its biases and its sums, with their copies
_BOOKKEEPING_BYTES = 100  # per chain: energies, weights, streams and indices
_RUNGS_IN_TRAINING = 16  # a guess, since their number is known only afterwards
_ANNEALING_COPIES = 10  # of the weights: three models in both layouts, and those on the way
_RESERVOIR_COPIES = 6
_LISTS_IN_TRAINING = 4  # of the units of a block of chains
_BYTES_PER_PAIR, _BYTES_PER_STORED_PAIR = 64, 24  # of rungs: two counts, their copies, their JSON


def require_feasible(
    settings: ChainSettings, shape: tuple[int, int], placement: Placement, *, stored: bool,
    model_bytes: int = 0, visible_words: int | None = None,
) -> None:  # fmt: skip
    """Raise unless a run on a model of this `shape` has work for its workers, and fits.

    `model_bytes` is what one copy of the model takes beyond any weights between two layers.
    `visible_words` is the length of a packed visible layer, if that is not a bit for each unit.
    """
    most = demand_of(settings, placement.layout, 0).maximum
    if placement.cluster is not None and (placement.n_workers or 0) > most:
        what = "ladders" if placement.layout == "ladders" else "chains"
        raise InputError(
            f"n_workers={placement.n_workers} is more than the {most} {what} can keep busy; "
            f"use n_workers={most} or fewer, or raise n_chains"
        )
    needs = memory_needs(
        settings,
        shape,
        placement,
        stored=stored,
        model_bytes=model_bytes,
        visible_words=visible_words,
    )
    total, limit = sum(needs.values()), usable_memory()
    if total > limit:
        raise InputError(
            f"this run needs about {total / 1e9:,.1f} GB of memory on this machine, which has "
            f"{limit / 1e9:,.1f} GB; {max(needs, key=needs.__getitem__)}"
        )


def memory_needs(
    settings: ChainSettings, shape: tuple[int, int], placement: Placement, *, stored: bool,
    model_bytes: int = 0, visible_words: int | None = None,
) -> dict[str, float]:  # fmt: skip
    """Estimated bytes on the driver's machine, each under the advice for when it is the largest."""
    n_visible, n_hidden = shape
    n_words, visible_words = words(n_visible) + words(n_hidden), visible_words or words(n_visible)
    state_words = visible_words + words(n_hidden)
    n_weights = WORD**2 * words(n_visible) * words(n_hidden)
    n_local = 0
    if placement.cluster == "local":
        default = min(usable_cpus(), demand_of(settings, placement.layout, work_of(shape)).default)
        n_local = placement.n_workers or default
    copies = 4 if placement.cluster is None else 7
    chains = settings.n_chains * (copies * 8 * state_words + _BOOKKEEPING_BYTES)
    draws = 0
    if isinstance(settings, SampleSettings):
        draws = settings.bytes_per_draw(visible_words) * (3 if stored else settings.n_draws)
        has_fields = n_hidden and not settings.is_on_trajectory
        fields = settings.n_chains * 4 * WORD * n_words if has_fields else 0
        chains += _BYTES_PER_CLAMPED_BIT * settings.n_clamps * WORD * n_words * (1 + n_local)
        chains += fields if fields <= FIELD_CACHE_BYTES * max(1, n_local) else 0
    model_copies = (8 if isinstance(settings, SampleSettings) else 14) + 3 * n_local
    trajectory = 0
    if isinstance(settings, SampleSettings) and settings.is_on_trajectory:
        # Each rung is held as it was given, in fixed point and transposed, with a bias for each
        # clamp. Each chain has a score at every rung.
        per_rung = 4 * (n_weights + settings.n_clamps * WORD * n_words) * (3 + 3 * n_local)
        trajectory = (settings.n_temperatures - 1) * per_rung
        chains += copies * 8 * settings.n_chains * settings.n_temperatures
    elif settings.is_on_trajectory:
        rungs = _RUNGS_IN_TRAINING * (2 if stored else 1)  # a file takes them as one array
        trajectory = 4 * n_weights * (rungs + _ANNEALING_COPIES + 3 * n_local)
        per_draw = (_RESERVOIR_COPIES + n_local) * 8 * state_words + _BOOKKEEPING_BYTES
        trajectory += reservoir_size(settings.n_ladders) * per_draw
    weights = 4 * n_weights * model_copies + model_bytes * (2 + 2 * n_local)
    if not isinstance(settings, SampleSettings):
        weights += _LISTS_IN_TRAINING * 4 * BLOCK * WORD * n_words
    pairs = settings.n_temperatures**2 * (_BYTES_PER_PAIR + _BYTES_PER_STORED_PAIR * stored)
    return {
        "most is for counting the swaps of every pair of rungs, so lower n_temperatures": pairs,
        "most is for the trajectory, so use tempering='temperature' or a smaller model": trajectory,
        "most is for the chains, so lower n_chains": chains,
        "most is for the draws, so set out to stream them to disk, or keep='none'": draws,
        "most is for the weights, so use a smaller model": weights,
        "most is for the actors, so lower n_workers": _ACTOR_BYTES * (n_local + 3) * bool(n_local),
    }
