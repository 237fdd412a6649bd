"""How a training run lays rungs behind it, and holds its learning rate to what they can follow."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..kernels.jit import Array
from ..models.rbm import RBM
from ..models.trajectory import bare, without_weights
from .population import PopulationAnnealer
from .rungs import Rungs

CHECK_EVERY = 8
"""The steps over which the acceptance of swaps with the reservoir is measured."""

FREEZE_BELOW = 0.5
GO_BACK_BELOW = 0.1
MIN_RESERVOIR, MAX_RESERVOIR, RESERVOIR_PER_LADDER = 4096, 32768, 4

# Steps between two rungs. A rung costs as much as about 20, so shorter lives lower the rate.
_SHORT_LIFE, _LONG_LIFE = 8, 32
_RATE_CHANGE = 1.25
_STEPS_PER_RUNG_OF_RESTART = 24
_MAX_DRIFT_TO_MERGE = 0.5

ROWS_FROM_DATA, _SWEEPS_FROM_DATA = 256, 16


@dataclass(frozen=True, eq=False, kw_only=True)
class Trail:
    """What a training run on the trajectory remembers.

    Attributes:
        frozen_at: The step at which the model was last at the last rung.
        restarted_at: The step at which the reservoir was last drawn from noise.
        drift: How much log Z rose when it last was. Errors add up in between.
        missed_share: That of `Clusters`, at the last rung.
    """

    rungs: Rungs
    frozen_at: int = 0
    restarted_at: int = 0
    drift: float = 0.0
    missed_share: float = 0.0


def reservoir_size(n_ladders: int) -> int:
    """The number of draws that are kept of the last rung."""
    return min(MAX_RESERVOIR, max(MIN_RESERVOIR, RESERVOIR_PER_LADDER * n_ladders))


def first_trail(model: RBM, n_ladders: int, annealer: PopulationAnnealer) -> Trail:
    """Rungs up to the starting model: those of its own trajectory, or else a straight way."""
    count = reservoir_size(n_ladders)
    earlier = model.trajectory or (without_weights(model),)
    rungs = Rungs.of(annealer.along(earlier, count), annealer)
    return Trail(rungs=rungs.towards(bare(model), annealer))


def rate_change(acceptance: float, life: int) -> float:
    """The factor on the learning rate after a check, `life` steps past the last rung."""
    if acceptance < GO_BACK_BELOW:
        return 0.5
    if acceptance < FREEZE_BELOW and life <= _SHORT_LIFE:
        return 1 / _RATE_CHANGE
    return _RATE_CHANGE if life % _LONG_LIFE == 0 else 1.0


def frozen(trail: Trail, model: RBM, step: int, rows: Array, annealer: PopulationAnnealer) -> Trail:
    """The trail with `model` as its last rung, checked against chains from packed `rows`."""
    trail = replace(trail, rungs=trail.rungs.towards(model, annealer), frozen_at=step)
    if is_restart_due(trail, step):
        return restarted(trail, step, rows, annealer)
    return _checked(trail, rows, annealer)


def is_restart_due(trail: Trail, step: int) -> bool:
    """Whether enough steps have passed for a restart to add no more than a third to their time."""
    return step - trail.restarted_at >= _STEPS_PER_RUNG_OF_RESTART * len(trail.rungs.models)


def restarted(trail: Trail, step: int, rows: Array, annealer: PopulationAnnealer) -> Trail:
    """The trail with its reservoir drawn anew, through all the rungs from noise."""
    rungs = trail.rungs.from_noise(annealer)
    drift = rungs.reservoir.log_z - trail.rungs.reservoir.log_z
    if abs(drift) < _MAX_DRIFT_TO_MERGE:  # two that agree are better than one
        rungs = replace(rungs, reservoir=rungs.reservoir.merged(trail.rungs.reservoir))
    return _checked(replace(trail, rungs=rungs, restarted_at=step, drift=drift), rows, annealer)


def _checked(trail: Trail, rows: Array, annealer: PopulationAnnealer) -> Trail:
    assert annealer.clusters is not None
    reservoir = trail.rungs.reservoir
    chains = np.zeros((len(rows), reservoir.states.shape[1]), np.uint64)
    chains[:, : rows.shape[1]] = rows
    annealer.sweep(reservoir.model, chains, _SWEEPS_FROM_DATA)
    missed = annealer.clusters.missed_share(chains, reservoir.draws(MIN_RESERVOIR))
    return replace(trail, missed_share=missed)
