"""Which path a sampling run's ladders follow."""

from __future__ import annotations

import numpy as np

from ...models.kinds import target_of
from ...models.model import Model
from ...models.rbm import RBM
from ...models.reference import Reference
from ...models.trajectory import first_log_partition, rung_target
from ...settings.chains import ChainSettings
from ...tempering.paths.linear import linear_path
from ...tempering.paths.path import Path
from ...tempering.paths.trajectory import TrajectoryPath
from .run_state import RunState

WINDOW = 4
"""The rungs of a trajectory among which a step may swap. Each costs a chain half a sweep."""


def path_for(settings: ChainSettings, model: Model, state: RunState) -> Path:
    """The path that ends at `model`, with the rungs that the chains of `state` are on."""
    if not settings.is_on_trajectory:
        return linear_path(target_of(model, state.reference), state.chains.betas)
    assert isinstance(model, RBM)
    is_in_pairs = settings.pairing == "alternating" and settings.n_exchanges == 1
    return TrajectoryPath(
        target=rung_target(model, state.reference),
        earlier=tuple(rung_target(rung, state.reference) for rung in model.trajectory[::-1]),
        betas=np.array(state.chains.betas),
        window=2 if is_in_pairs else WINDOW,
    )


def log_partition_at_hot_end(settings: ChainSettings, model: Model, reference: Reference) -> float:
    """That of the path's last rung, with the first row of any clamps."""
    if not settings.is_on_trajectory:
        return reference.log_partition - model._offset
    assert isinstance(model, RBM)
    return first_log_partition(model, reference)
