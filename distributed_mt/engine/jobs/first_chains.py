"""Where a sampling run's chains start."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ...adaptation.population import N_STAGES, PopulationAnnealer
from ...data import Data
from ...errors import InputError
from ...kernels import philox
from ...kernels.jit import Array
from ...kernels.threads import Threads
from ...learning.batches import binarise, epoch_of
from ...models.kinds import target_of
from ...models.model import Model
from ...models.rbm import RBM
from ...models.reference import Reference
from ...models.rows import as_table, rows_for
from ...settings.chains import ChainSettings
from ...tempering.state import ChainState

_MIN_POPULATION = 2048


def rows_of(model: Model, init: Any) -> Data:
    """Visible units as data, with all the leading axes of an array made one."""
    if isinstance(init, np.ndarray | list | tuple):
        with suppress(ValueError):  # ragged or empty, which `Data` explains
            if np.ndim(init) > 2:
                init = np.reshape(init, (-1, np.shape(init)[-1]))
    return rows_for(model, as_table(model, init)[0], "init")


def first_chains(
    settings: ChainSettings,
    model: Model,
    reference: Reference,
    init: ChainState | Data | None,
    threads: Threads,
    data: Data | None = None,
) -> ChainState:
    """`init` as a state of every chain, or else draws from the path's hot end or its rungs.

    Without `init`, the cold chains of half the ladders start at rows of any `data`. One that is in
    a mode which the path does not lead to stays there, so that the ladders are seen to disagree.
    """
    n_ladders, count, seed = settings.n_ladders, settings.n_temperatures, settings.seed
    if isinstance(init, ChainState):
        is_alike = (init.shape, init.coding) == (model._shape, model.coding)
        if init.from_hot.shape != (n_ladders, count) or not is_alike:
            raise InputError(
                f"init is a {init!r} that does not fit this run of {n_ladders} ladders of {count} "
                "temperatures, or its model; leave out n_chains and n_temperatures, or pass "
                "rows of np.asarray(init)"
            )
        is_same = init.betas == settings.betas
        return replace(init, betas=settings.betas, levels=init.levels if is_same else None)
    streams = philox.streams(range(n_ladders), range(count))
    if init is None:
        if settings.is_on_trajectory:
            assert isinstance(model, RBM)
            states = _along_trajectory(settings, model, reference, threads, data)
        else:
            states = reference.draw(seed, streams)
        chains, half = ChainState.fresh(states, settings.betas, model), n_ladders // 2
        if data is not None and half:
            rows = np.resize(epoch_of(data, seed, philox.START, 0), half)
            visible = binarise(data, rows, seed, philox.START, 1)
            target = target_of(model, reference)
            chains.packed[:half, 0] = target.pack(visible, seed, philox.streams(range(half)))
        return chains
    if len(init) not in (1, n_ladders, settings.n_chains):
        raise InputError(
            f"init has {len(init)} rows; give 1, one per ladder ({n_ladders}) or one per chain "
            f"({settings.n_chains})"
        )
    rows = np.arange(settings.n_chains) // (settings.n_chains // len(init))
    visible = binarise(init, rows, seed, philox.START, 1)
    return ChainState.fresh(
        target_of(model, reference).pack(visible, seed, streams), settings.betas, model
    )


def _along_trajectory(
    settings: ChainSettings, model: RBM, reference: Reference, threads: Threads, data: Data | None
) -> Array:
    """(ladder, rung, word), annealed from noise, so that warm-up need not cross a long ladder."""
    seed = philox.derived_seed(settings.seed, philox.FIRST_CHAINS)
    annealer, count = PopulationAnnealer(reference, seed, threads), settings.n_ladders
    models = (*model.trajectory, model)
    if reference.n_clamps == 1:
        *earlier, last = annealer.along(models, max(count, _MIN_POPULATION))
        if data is not None and model._is_tuned and not reference.is_clamped:
            last = annealer.reseeded_from(last, data)  # its draws go last, where no rows do
        return np.stack([x.draws(count) for x in (last, *earlier[::-1])], axis=1)
    # Ladders under different clamps cannot be resampled together.
    states, by_rung = annealer.start(models[0], count).states, []
    for rung in models:
        annealer.sweep(rung, states, N_STAGES)
        by_rung.append(states.copy())
    return np.stack(by_rung[::-1], axis=1)
