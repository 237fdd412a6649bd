"""Where a sampling run's chains start."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from ..data import Data
from ..errors import InputError
from ..kernels import philox
from ..learning.batches import binarise
from ..models.rbm import RBM
from ..models.rbm_target import RBMTarget
from ..models.reference import Reference
from ..tempering.settings import ChainSettings
from ..tempering.state import ChainState


def rows_of(init: Any) -> Any:
    """An array of visible units with all its leading axes made one. Anything else as it is."""
    if isinstance(init, Data | str | os.PathLike):
        return init
    try:
        array = np.asarray(init)
    except ValueError:  # ragged, which `Data` explains
        return init
    return array.reshape(-1, array.shape[-1]) if array.ndim and array.size else init


def first_chains(
    settings: ChainSettings, model: RBM, reference: Reference, init: ChainState | Data | None
) -> ChainState:
    """`init` as a state of every chain, or else exact draws from the reference."""
    target, seed = RBMTarget.from_model(model, reference), settings.seed
    n_ladders, count = settings.n_ladders, settings.n_temperatures
    if isinstance(init, ChainState):
        if init.from_hot.shape != (n_ladders, count) or init.shape != model.weights.shape:
            raise InputError(
                f"init is a {init!r} that does not fit this run of {n_ladders} ladders of {count} "
                "temperatures, or its model; leave out n_chains and n_temperatures, or pass "
                "rows of np.asarray(init)"
            )
        return init
    streams = philox.streams(range(n_ladders), range(count))
    if init is None:
        return ChainState.fresh(target.draw_reference(seed, streams), count, model.weights.shape)
    model.require_fit(init, "init")
    if len(init) not in (1, n_ladders, settings.n_chains):
        raise InputError(
            f"init has {len(init)} rows; give 1, one per ladder ({n_ladders}) or one per chain "
            f"({settings.n_chains})"
        )
    rows = np.arange(settings.n_chains) // (settings.n_chains // len(init))
    states = target.pack(binarise(init, rows, seed, philox.START, 1), seed, streams)
    return ChainState.fresh(states, count, model.weights.shape)
