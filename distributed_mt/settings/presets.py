"""Options that suit a kind of data."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..layers import Layer
from .options.training import TrainOptions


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
    values: dict[str, Any] = {"reweight": 0.8, "l1_squared": 0.25}
    if init_hidden is None:
        values |= {"hidden": "drelu", "n_hidden": 100}
    return replace(options, **{k: x for k, x in values.items() if getattr(options, k) is None})
