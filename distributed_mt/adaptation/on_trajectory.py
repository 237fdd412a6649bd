"""How a training run lays rungs behind it, and holds its learning rate to what they can follow."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..kernels.jit import Array
from ..models.rbm import RBM
from ..models.trajectory import bare, without_weights
from .population import DataChains, PopulationAnnealer
from .rungs import Rungs

CHECK_EVERY = 8
"""The steps over which the acceptance of swaps with the reservoir is measured."""

FREEZE_BELOW = 0.5
GO_BACK_BELOW = 0.1
MAX_MISSED_SHARE = 0.05
MIN_RESERVOIR, MAX_RESERVOIR, RESERVOIR_PER_LADDER = 4096, 32768, 4

# Steps between two rungs. A rung costs as much as about 20, so shorter lives lower the rate.
_SHORT_LIFE, _LONG_LIFE = 8, 32
_RATE_CHANGE = 1.25
_STEPS_PER_RUNG_OF_RESTART = 24
_FEW_RUNGS = 4  # so near to noise, there are no modes to lose or to weigh
_STEPS_TO_RESTART_FEW_RUNGS = 512
_MAX_DRIFT_TO_MERGE = 0.5

ROWS_FROM_DATA = 256


@dataclass(frozen=True, eq=False, kw_only=True)
class Trail:
    """What a training run on the trajectory remembers.

    Attributes:
        frozen_at: The step at which the model was last at the last rung.
        restarted_at: The step at which the reservoir was last drawn from noise.
        drift: The largest change that a restart or a reseeding has made to log Z in this epoch.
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


def rate_change_at_rung(trail: Trail) -> float:
    """The factor after a rung is laid. A mode is lost when steps shake the modes' weights."""
    return 0.5 if trail.missed_share > MAX_MISSED_SHARE else 1.0


def frozen(trail: Trail, model: RBM, step: int, rows: Array, annealer: PopulationAnnealer) -> Trail:
    """The trail with `model` as its last rung, checked against chains from packed `rows`."""
    rungs, chains = trail.rungs.towards(model, annealer), annealer.from_data(model, rows)
    reservoir = annealer.reseeded(rungs.reservoir, chains)
    gain = reservoir.log_z - rungs.reservoir.log_z
    trail = replace(
        trail,
        rungs=replace(rungs, reservoir=reservoir),
        frozen_at=step,
        drift=max(trail.drift, gain, key=abs),
    )
    if is_restart_due(trail, step):
        return restarted(trail, step, rows, annealer)
    return _checked(trail, chains, annealer)


def is_restart_due(trail: Trail, step: int) -> bool:
    """Whether enough steps have passed for a restart to add no more than a third to their time."""
    n_steps, n_rungs = step - trail.restarted_at, len(trail.rungs.models)
    return n_steps >= (
        _STEPS_TO_RESTART_FEW_RUNGS
        if n_rungs <= _FEW_RUNGS
        else _STEPS_PER_RUNG_OF_RESTART * n_rungs
    )


def populations_to_calibrate(n_steps: int, n_rungs: int) -> int:
    """The most that a run of this length should spend at its end: twice as many as restarts."""
    return 0 if n_rungs <= _FEW_RUNGS else 2 * (n_steps // (_STEPS_PER_RUNG_OF_RESTART * n_rungs))


def restarted(trail: Trail, step: int, rows: Array, annealer: PopulationAnnealer) -> Trail:
    """The trail with its reservoir drawn anew, through all the rungs from noise."""
    rungs, old = trail.rungs.from_noise(annealer), trail.rungs.reservoir
    chains = annealer.from_data(old.model, rows)
    reservoir = annealer.reseeded(rungs.reservoir, chains)
    drift = reservoir.log_z - old.log_z
    if abs(drift) < _MAX_DRIFT_TO_MERGE:  # two that agree are better than one
        reservoir = reservoir.merged(old)
    trail = replace(
        trail,
        rungs=replace(rungs, reservoir=reservoir),
        restarted_at=step,
        drift=max(trail.drift, drift, key=abs),
    )
    return _checked(trail, chains, annealer)


def _checked(trail: Trail, chains: DataChains, annealer: PopulationAnnealer) -> Trail:
    assert annealer.clusters is not None
    draws = trail.rungs.reservoir.draws(MIN_RESERVOIR)
    return replace(trail, missed_share=annealer.clusters.missed_share(chains.states, draws))
