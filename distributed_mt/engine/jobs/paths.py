"""Which path a run's ladders follow."""

from __future__ import annotations

from ...models.kinds import target_of
from ...models.model import Model
from ...settings.chains import ChainSettings
from ...tempering.paths.linear import linear_path
from ...tempering.paths.path import Path
from .run_state import RunState


def path_for(settings: ChainSettings, model: Model, state: RunState) -> Path:
    """The path that ends at `model`, with the rungs that the chains of `state` are on."""
    return linear_path(target_of(model, state.reference), state.chains.betas)
