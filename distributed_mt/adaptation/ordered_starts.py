"""States of low energy that are reached without cooling, for models with no hidden units."""

from __future__ import annotations

import numpy as np

from ..kernels import philox
from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..models.custom import CustomModel
from ..models.ising import Ising
from ..models.kinds import target_of
from ..models.model import Model
from ..models.reference import Reference
from ..models.target import Sweeps

_MAX_CONSTANTS = 24
_FIELD_FREE_CHAINS = 3
_MAX_DESCENTS, _PASSES = 4, 2


def ordered_starts(
    model: Model, n_sweeps: int, n_energies: int, seed: int, threads: Threads
) -> Array:
    """Packed states: each value in every unit, and those of any order that a search turns up.

    The search makes at most `n_sweeps` sweeps of a few chains, or computes `n_energies` energies.
    """
    coding = model.coding
    values = np.array(coding.values, np.int8)[:, None].repeat(coding.n_units, axis=1)
    if isinstance(model, CustomModel):
        constants = values[model._energies_of(values).argsort(kind="stable")[:_MAX_CONSTANTS]]
        return coding.pack(np.vstack([constants, _descended(model, n_energies, seed)]))
    assert isinstance(model, Ising)
    if model.fields.any():
        spins = _cooled_without_fields(model, n_sweeps, seed, threads)
        values = np.vstack([values, spins, -spins])
    return coding.pack(values)


def _cooled_without_fields(model: Ising, n_sweeps: int, seed: int, threads: Threads) -> Array:
    """The order that the couplings favour. Cooling misses it if the fields pin the spins first."""
    uniform, streams = Reference.uniform(model.coding, 0), philox.streams(range(_FIELD_FREE_CHAINS))
    target, states = target_of(Ising(model.couplings), uniform), uniform.draw(seed, streams)
    workspace = target.workspace(len(states), threads, cache_bytes=0)
    for tick in range(n_sweeps):
        betas = np.full(len(states), (tick + 1) / n_sweeps)
        target.sweep(states, Sweeps(betas, streams, seed, range(tick, tick + 1)), workspace)
    return model.coding.unpack(states)


def _descended(model: CustomModel, n_energies: int, seed: int) -> Array:
    """Noise whose units are each set in turn to their best value (iterated conditional modes).

    It uses only the energy, since the user's sweep need not work beyond β = 1.
    """
    coding, values = model.coding, np.array(model.coding.values, np.int8)
    count = min(_MAX_DESCENTS, n_energies // (_PASSES * coding.n_units * len(values)))
    if not count:
        return np.empty((0, coding.n_units), np.int8)
    noise = coding.unpack(Reference.uniform(coding, 0).draw(seed, philox.streams(range(count))))
    trials = np.ascontiguousarray(noise[:, None].repeat(len(values), axis=1))
    for unit in np.tile(np.arange(coding.n_units), _PASSES):
        trials[:, :, unit] = values
        energies = model._energies_of(trials.reshape(-1, coding.n_units)).reshape(count, -1)
        trials[:, :, unit] = values[energies.argmin(axis=1), None]
    return trials[:, 0]
