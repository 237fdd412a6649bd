"""Options that suit a kind of data."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..layers import Layer
from .chains import allows_trajectory
from .options.training import DEFAULT_BATCH_SIZE, TrainOptions

MAX_SHORT_BITS = 2100
"""100 sites of amino acids. A trajectory that is built for a longer protein tends to collapse."""

_UPDATES, _MIN_EPOCHS, _MAX_EPOCHS = 3000, 5, 200
_FEW_ROWS = 100  # below this, the penalty grows faster, or the model would learn them by heart
_PENALTY, _CHAINS = 0.0027, 400
_SHORT_RATE, _LONG_RATE, _BITS_AT_LONG_RATE = 0.5, 0.7, 5500


def with_preset(
    options: TrainOptions, n_rows: int, coding: Layer, init_hidden: Layer | None
) -> TrainOptions:
    """`options`, with its preset's values for those that neither it nor `init` gives."""
    if options.preset is None:
        return options
    if not coding.has_alphabet:
        raise InputError(
            f"preset='protein' is for aligned sequences, and this data has {coding.kind} units; "
            "give an alignment, or leave preset out"
        )
    values = _protein_values(options, n_rows, coding.n_bits, init_hidden)
    return replace(options, **{k: x for k, x in values.items() if getattr(options, k) is None})


def _protein_values(
    options: TrainOptions, n_rows: int, n_bits: int, init_hidden: Layer | None
) -> dict[str, Any]:
    """Units become sparse only under steps that are too long for the trajectory's reservoir.

    The penalty is in proportion to the bits, which it is divided by, and to the gradient's noise.
    A value that suits only the others is left out when one of those is overridden.
    """
    is_short = n_bits <= MAX_SHORT_BITS
    epochs = math.ceil(_UPDATES * (options.batch_size or DEFAULT_BATCH_SIZE) / n_rows)
    penalty = _PENALTY * n_bits / math.sqrt(n_rows) * max(1, _FEW_ROWS / n_rows)
    values: dict[str, Any] = {
        "reweight": 0.8,
        "l1_squared": float(f"{penalty:.2g}"),
        "epochs": min(_MAX_EPOCHS, max(_MIN_EPOCHS, epochs)),
        "optimiser": "preconditioned",
        "average": 0.4,
    }
    if init_hidden is None:
        values["n_hidden"] = 256 if is_short else 384
    hidden = options.hidden or (init_hidden.kind if init_hidden else "binary")
    is_preconditioned = options.optimiser in (None, "preconditioned") and options.centred
    if hidden == "binary" and is_preconditioned and options.tempering != "trajectory":
        rate = _SHORT_RATE if is_short else _LONG_RATE * min(1, _BITS_AT_LONG_RATE / n_bits)
        values["learning_rate"] = float(f"{rate:.2g}")
        if allows_trajectory(options):
            values |= {"tempering": "temperature", "n_chains": _CHAINS}
    return values
