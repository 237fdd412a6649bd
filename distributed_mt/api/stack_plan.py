"""How each layer of a DBN is to be trained, checked before the first one is."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from .. import checks
from ..coding import Coding
from ..data import Data
from ..engine.feasibility import require_feasible
from ..errors import InputError
from ..kernels import philox
from ..runtime.machine import usable_memory
from ..runtime.placement import Placement
from ..settings.training import TrainSettings
from .given_models import as_rbm
from .training import OPTIONS, settings_of

_OF_THE_STACK = (
    "data", "n_hidden", "visible", "alphabet", "row_weights", "reweight", "validation", "out",
    "overwrite",
)  # fmt: skip
_OF_PLACEMENT = tuple(field.name for field in fields(Placement))
_OF_A_SITTING = (*_OF_PLACEMENT, "callback", "checkpoint_every", "progress")


@dataclass(frozen=True)
class LayerPlan:
    """One layer's call of `train`.

    Attributes:
        learning: The options that decide the result.
        sitting: Those that `resume` takes again.
        settings: What `train` makes of the first.
        placement: What it makes of the second.
    """

    learning: Mapping[str, Any]
    sitting: Mapping[str, Any]
    settings: TrainSettings
    placement: Placement


def options_by_layer(
    n_hidden: Any, layer_options: Any, common: Mapping[str, Any], seed: int
) -> list[dict[str, Any]]:
    """Each layer's options of `train`, with its `n_hidden`, its `seed` and its `init` opened."""
    sizes = _listed(n_hidden)
    if not sizes:
        raise InputError(
            f"n_hidden={n_hidden!r:.80} is not valid; give the size of each layer, as in "
            "n_hidden=[500, 500]"
        )
    own = [{}] * len(sizes) if layer_options is None else _listed(layer_options)
    if len(own) != len(sizes) or not all(isinstance(options, Mapping) for options in own):
        raise InputError(
            f"layer_options is not valid; give a list with a mapping for each of the {len(sizes)} "
            "layers, which may be empty, as in [{}, {'epochs': 10}]"
        )
    layers = []
    for index, (size, options) in enumerate(zip(sizes, own, strict=True)):
        above = {"seed": philox.derived_seed(seed, philox.LAYERS + index), "init": None}
        given = {"seed": seed, "init": None, **common, **(above if index else {}), **options}
        with _naming(index):
            checks.left_out(options, _OF_THE_STACK, "{} belongs to the whole DBN, not to a layer")
            checks.left_out(given, set(given) - set(OPTIONS), "{} is not an option of train")
            given["n_hidden"] = checks.whole_number("n_hidden", size)
            given["seed"] = checks.seed(given["seed"])
            given["init"] = None if given["init"] is None else as_rbm(given["init"], "init")
        layers.append(given)
    return layers


def plan_layers(
    layers: Sequence[Mapping[str, Any]], data: Data, *, validated: bool, stored: bool
) -> list[LayerPlan]:
    """Raise unless every layer has options that work, and fits on the one below and in memory."""
    plans, coding = [], data.coding
    for index, options in enumerate(layers):
        with _naming(index):
            plan = _plan(options, len(data), validated)
            n_hidden, init = options["n_hidden"], options["init"]
            if init is not None and (init.coding, init.n_hidden) != (coding, n_hidden):
                raise InputError(
                    f"init is {init!r}; give one with {coding.n_units} {coding.visible} visible "
                    f"units and {n_hidden} hidden"
                )
            if index and (needed := 4 * len(data) * coding.n_units) > usable_memory():
                raise InputError(
                    f"its input takes {needed / 1e9:,.1f} GB, which is more memory than this "
                    "machine has; use fewer rows, or a smaller layer below"
                )
            shape = (coding.n_bits, n_hidden)
            require_feasible(plan.settings, shape, plan.placement, stored=stored)
        plans.append(plan)
        coding = Coding("binary", n_hidden)
    return plans


def _plan(options: Mapping[str, Any], n_rows: int, validated: bool) -> LayerPlan:
    sitting = {name: value for name, value in options.items() if name in _OF_A_SITTING}
    learning = {name: value for name, value in options.items() if name not in sitting}
    checks.optional_function("callback", sitting.get("callback"))
    checks.number("checkpoint_every", sitting.get("checkpoint_every", 0))
    placement = Placement(**{name: sitting[name] for name in _OF_PLACEMENT if name in sitting})
    of_any_model = {name: learning[name] for name in learning if name not in ("n_hidden", "init")}
    settings = settings_of(n_rows, validation=validated or None, **of_any_model)
    return LayerPlan(learning, sitting, replace(settings, n_hidden=options["n_hidden"]), placement)


def _listed(items: Any) -> list[Any]:
    items = items.tolist() if isinstance(items, np.ndarray) else items
    is_list = isinstance(items, Iterable) and not isinstance(items, str | Mapping)
    return list(items) if is_list else []


@contextmanager
def _naming(index: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.args = (f"layer {index}: {error}",)
        raise
