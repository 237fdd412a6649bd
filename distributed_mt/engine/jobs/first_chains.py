"""Where a sampling run's chains start."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ...data import Data
from ...errors import InputError
from ...kernels import philox
from ...learning.batches import binarise
from ...models.kinds import target_of
from ...models.model import Model
from ...models.reference import Reference
from ...models.rows import as_table, rows_for
from ...settings.chains import ChainSettings
from ...tempering.state import ChainState


def rows_of(model: Model, init: Any) -> Data:
    """Visible units as data, with all the leading axes of an array made one."""
    if isinstance(init, np.ndarray | list | tuple):
        with suppress(ValueError):  # ragged or empty, which `Data` explains
            if np.ndim(init) > 2:
                init = np.reshape(init, (-1, np.shape(init)[-1]))
    return rows_for(model, as_table(model, init)[0], "init")


def first_chains(
    settings: ChainSettings, model: Model, reference: Reference, init: ChainState | Data | None
) -> ChainState:
    """`init` as a state of every chain, or else exact draws from the reference."""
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
        return ChainState.fresh(reference.draw(seed, streams), settings.betas, model)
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
