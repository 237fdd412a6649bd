"""For callers of `sample` that count in ladders, and so must know their length beforehand."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..models.model import Model
from ..settings.chains import resolve_chains
from ..settings.options.sampling import SampleOptions
from ..settings.sampling import is_on_trajectory


def on_short_ladders(
    options: Mapping[str, Any], model: Model, default_temperatures: int
) -> tuple[dict[str, Any], int]:
    """Check options of `sample`. Returns them with the length of a ladder fixed, and the length."""
    given, fixed = SampleOptions(**options), dict(options)
    if is_on_trajectory(given, model._n_rungs):
        return fixed, model._n_rungs
    if given.n_temperatures is None and given.betas is None and given.method != "gibbs":
        fixed["n_temperatures"] = default_temperatures
    return fixed, resolve_chains(SampleOptions(**fixed)).n_temperatures
