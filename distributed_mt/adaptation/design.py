"""The model that a sampling run draws from, at a temperature or with hidden units clamped."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..kernels import philox
from ..kernels.threads import Threads
from ..models.clamps import Clamps, hidden_clamps_for
from ..models.model import Model
from ..models.rbm import RBM
from ..models.trajectory import bare, uniform_reference
from .population import PopulationAnnealer
from .rungs import Rungs

_POPULATION = 1024


def designed(
    model: Model, temperature: float, clamp_hidden: Any, clamps: Clamps | None, seed: int,
    threads: Threads, *, on_trajectory: bool,
) -> RBM:  # fmt: skip
    """The model of p(v | the clamped hidden units)^(1 / temperature).

    If it is to be sampled `on_trajectory`, it gets the model's own with those clamps, and then as
    many rungs as lead on to its temperature.
    """
    if not isinstance(model, RBM):
        raise InputError(
            "temperature and clamp_hidden apply only to an RBM; divide this model's energy by the "
            "temperature instead"
        )
    held = hidden_clamps_for(model, clamp_hidden)
    goal = replace(
        _given(model, held), temperature=model.temperature * temperature, trajectory=(),
        hidden_base_rates=None, reference_rates=None, base_rates=None if held else model.base_rates,
    )  # fmt: skip
    if not on_trajectory:
        return goal
    reference = uniform_reference(goal)
    if clamps is not None and len(clamps.bits) == 1:
        reference = reference.clamped(clamps.bits)
    annealer = PopulationAnnealer(reference, philox.derived_seed(seed, philox.DESIGNING), threads)
    first, *stops = (_given(bare(rung), held) for rung in (*model.trajectory, model))
    rungs = Rungs.of([annealer.start(first, _POPULATION)], annealer)
    for stop in (*stops, bare(goal)):
        rungs = rungs.towards(stop, annealer)
    return replace(goal, trajectory=rungs.models[:-1])


def _given(model: RBM, held: Mapping[int, float]) -> RBM:
    """A clamped unit's weights become part of the visible biases, and it is cut loose."""
    arrays: dict[str, Any] = {k: x.copy() for k, x in model._arrays().items() if k != "temperature"}
    for unit, value in held.items():
        arrays["visible_bias"] += value * arrays["weights"][..., unit]
        for name in {"weights", "hidden_bias", "hidden_negative_bias"} & arrays.keys():
            arrays[name][..., unit] = 0
    return replace(model, **arrays)
