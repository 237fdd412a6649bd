"""How each layer of a DBN is to be trained, checked before the first one is."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from .. import checks
from ..adaptation.separation import is_clustered
from ..data import Data
from ..engine.feasibility import require_feasible
from ..errors import InputError
from ..kernels import philox
from ..kernels.threads import Threads
from ..layers import KINDS
from ..learning.start import total_variance
from ..machine import usable_memory
from ..models.propagation import layer_above
from ..runtime.placement import Placement
from ..settings.options.common import PlacementOptions
from ..settings.options.declaring import declared
from ..settings.options.training import StackOptions, TrainOptions
from ..settings.training import TrainSettings, require_resolvable, resolve_training
from .given_models import as_rbm
from .weighting import rows_that_count

_STACK_OPTIONS = ("data", *(x for x in declared(StackOptions) if x not in ("seed", "progress")))
_RESUME_OPTIONS = (*declared(PlacementOptions), "callback", "checkpoint_every", "progress")


@dataclass(frozen=True)
class LayerPlan:
    """One layer's call of `train`.

    Attributes:
        arguments: The options that were given for the layer.
        settings: What `train` resolves them to.
        placement: Where they have the layer trained.
    """

    arguments: Mapping[str, Any]
    settings: TrainSettings
    placement: Placement

    @property
    def resume_arguments(self) -> dict[str, Any]:
        """The arguments that `resume` takes again, none of which decides the result."""
        return {name: value for name, value in self.arguments.items() if name in _RESUME_OPTIONS}


def arguments_by_layer(
    stack: StackOptions, common: Mapping[str, Any], seed: int
) -> list[dict[str, Any]]:
    """Each layer's options of `train`, with its `n_hidden`, its `seed` and its `init` opened."""
    layers = []
    for index, size in enumerate(stack.n_hidden):
        own = stack.layer_options[index] if stack.layer_options else {}
        given = {"seed": seed, "init": None, "progress": stack.progress, **common}
        if index:
            given |= {"seed": philox.derived_seed(seed, philox.LAYERS + index), "init": None}
            given.pop("preset", None)
        given |= own
        with _naming_layer(index):
            checks.left_out(own, _STACK_OPTIONS, "{} belongs to the whole DBN, not to a layer")
            unknown = set(given) - set(declared(TrainOptions))
            checks.left_out(given, unknown, "{} is not an option of train")
            given["n_hidden"] = checks.whole_number("n_hidden", size)
            given["seed"] = checks.seed(given["seed"])
            given["init"] = None if given["init"] is None else as_rbm(given["init"], "init")
            require_resolvable(TrainOptions(**given, validation=stack.validation))
        layers.append(given)
    return layers


def plan_layers(
    layers: Sequence[Mapping[str, Any]], data: Data, stack: StackOptions
) -> list[LayerPlan]:
    """Raise unless every layer fits on the one below, and in memory."""
    plans, coding, counted = [], data.coding, rows_that_count(data)
    clustered = cache(partial(is_clustered, counted, Threads()))
    for index, arguments in enumerate(layers):
        with _naming_layer(index):
            options = TrainOptions(**arguments, validation=stack.validation)
            # The layers' inputs are not known yet. So the data's clusters decide for them all, and
            # only the first may count as sparse.
            variance = (lambda: math.inf) if index else partial(total_variance, counted)
            settings = resolve_training(
                options,
                len(counted),
                coding,
                is_clustered=clustered,
                variance=variance,
                init_hidden=options.init.hidden_layer
                if options.init and options.init.n_hidden == options.n_hidden
                else None,
            )
            chosen = {"tempering": settings.tempering, "learning_rate": settings.learning_rate}
            plan = LayerPlan({**arguments, **chosen}, settings, Placement.of(options))
            n_hidden, init = settings.n_hidden, options.init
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
            require_feasible(settings, shape, plan.placement, stored=stack.out is not None)
        plans.append(plan)
        coding = layer_above(KINDS[settings.hidden](n_hidden))
    return plans


@contextmanager
def _naming_layer(index: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.args = (f"layer {index}: {error}",)
        raise
