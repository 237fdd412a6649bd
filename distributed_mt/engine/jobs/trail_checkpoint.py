"""The rungs and the reservoir of a training run, in a checkpoint."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...adaptation.on_trajectory import Trail
from ...adaptation.population import Population
from ...adaptation.rungs import Rungs
from ...kernels.jit import Array
from ...models.rbm import RBM, rung_arrays, rungs_in
from ...storage.checkpoint import Checkpoint

_COUNTS = ("frozen_at", "restarted_at", "drift", "missed_share")


def with_trail(checkpoint: Checkpoint, trail: Trail | None, kept: Sequence[RBM]) -> Checkpoint:
    """`checkpoint` with the trail, and the trajectory of the `kept` model. They share rungs."""
    if trail is None:
        return checkpoint.extended(arrays=rung_arrays(kept))
    rungs = trail.rungs
    numbers = {model: at for at, model in enumerate(dict.fromkeys([*rungs.models, *kept]))}
    facts: dict[str, Any] = {name: getattr(trail, name) for name in _COUNTS}
    facts |= {"n_rungs": len(rungs.models), "kept": [numbers[model] for model in kept]}
    arrays: dict[str, Array] = rung_arrays(list(numbers))
    for name, population in (("reservoir", rungs.reservoir), ("previous", rungs.previous)):
        if population is not None:
            facts[f"{name}_log_z"] = population.log_z
            arrays |= {f"{name}_states": population.states, f"{name}_weights": population.weights}
    return checkpoint.extended(facts={"trail": facts}, arrays=arrays)


def units_in(checkpoint: Checkpoint) -> dict[str, Any]:
    """The kinds of unit of a run's models, as arguments of `RBM`."""
    return {x: checkpoint.facts[x] for x in ("visible", "alphabet", "hidden")}


def trail_in(checkpoint: Checkpoint) -> tuple[Trail | None, tuple[RBM, ...]]:
    """The inverse of `with_trail`."""
    arrays = checkpoint.arrays
    stored = rungs_in(arrays, **units_in(checkpoint))
    if (facts := checkpoint.facts.get("trail")) is None:
        return None, stored
    models = stored[: facts["n_rungs"]]
    reservoir, *previous = (
        Population(
            model, arrays[f"{name}_states"], arrays[f"{name}_weights"], facts[f"{name}_log_z"]
        )
        for name, model in zip(("reservoir", "previous"), models[::-1], strict=False)
    )
    counts = {name: facts[name] for name in _COUNTS}
    trail = Trail(rungs=Rungs(models, reservoir, *previous), **counts)
    return trail, tuple(stored[at] for at in facts["kept"])
