"""Reads which units a user wants held at which values."""

from __future__ import annotations

import contextlib
import logging
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import checks
from ..data import Data
from ..data.symbols import is_blank, is_unknown_residue
from ..errors import InputError
from ..kernels import bits, philox
from ..kernels.jit import Array
from ..layers import Layer
from .custom import CustomModel
from .model import Model
from .rbm import RBM
from .rows import as_table, rows_for

_MAX_REAL = 1e30


@dataclass(frozen=True, eq=False)
class Clamps:
    """Rows of values for some of the units.

    Attributes:
        bits: (clamp, bit), float32: 0 or 1 or a real value, or NaN at the units that are free.
        is_table: False if the user gave one bare row, whose results have no axis for it.
    """

    bits: Array
    is_table: bool

    def only_row(self) -> Array:
        """(bit,), for a function that takes no more than one."""
        if len(self.bits) > 1:
            raise InputError(f"clamp has {len(self.bits)} rows; give one at a time")
        return self.bits[0]


def clamps_for(model: Model, given: Any, seed: int) -> Clamps | None:
    """Check the option `clamp`: a mapping, a row or a table, with gaps where units are free."""
    if given is None:
        return None
    if isinstance(model, CustomModel):
        raise InputError(
            "clamp does not apply to a CustomModel, whose own sweep decides what moves; leave "
            "those units out of the model, and pass their values among its parameters"
        )
    if isinstance(given, Mapping):
        return Clamps(_from_mapping(model, given)[None], is_table=False)
    table, single = as_table(model, given)
    data = rows_for(model, table, "clamp", missing="keep")
    return Clamps(_certain_bits(data, seed), is_table=not single)


def _certain_bits(data: Data, seed: int) -> Array:
    chances = data.probabilities(slice(None))
    if data.is_certain:
        return chances
    logging.getLogger("distributed_mt").info(
        "Units are clamped to seeded Bernoulli draws from the values between 0 and 1."
    )
    streams = philox.streams(np.arange(len(data)))
    drawn = bits.draw(np.nan_to_num(chances), seed, philox.SCORE, 0, streams)
    return np.where(np.isnan(chances), chances, bits.unpack(drawn, data.n_units))


def _from_mapping(model: Model, given: Mapping[Any, Any]) -> Array:
    coding = model.coding
    values: Array
    values, free = np.zeros(coding.n_units, coding.dtype), np.ones(coding.n_units, np.bool_)
    named = set()
    for key, value in given.items():
        if (unit := _unit_of(model, key)) in named:
            raise InputError(f"clamp names unit {unit} twice; give each unit one value")
        named.add(unit)
        if (held := _value_of(coding, key, value)) is not None:
            values[unit], free[unit] = held, False
    return np.where(np.tile(free, coding.bits_per_unit), np.float32("nan"), coding.to_bits(values))


def _unit_of(model: Model, key: Any) -> int:
    names, count = list(model.columns or ()), model.n_visible
    if isinstance(key, str) and names.count(key) == 1:
        return names.index(key)
    position = int(key) if isinstance(key, str) and key.isdecimal() else key
    if isinstance(position, numbers.Integral) and -count <= int(position) < count:
        return int(position) % count
    by_name = f", or a column's name such as {names[0]!r}" if names else ""
    raise InputError(
        f"clamp has the key {key!r}, which is not one of the model's units; give a position from "
        f"0 to {count - 1}{by_name}"
    )


def _value_of(coding: Layer, key: Any, value: Any) -> float | None:
    """None if the unit is to be free."""
    spellings = {str(number): number for number in coding.values}
    spellings |= {"+1": 1} | {symbol: at for at, symbol in enumerate(coding.alphabet or ())}
    if isinstance(value, str) and value in spellings:
        return spellings[value]
    if isinstance(value, numbers.Real | np.bool_) and value in coding.values:
        return int(float(value))
    text = str(value)
    if value is None or value is np.ma.masked or is_blank(text):
        return None
    if coding.is_continuous:
        with contextlib.suppress(ValueError):
            if abs(number := float(text)) < _MAX_REAL:
                return number
        raise InputError(f"clamp sets unit {key!r} to {value!r}; give a finite number")
    if coding.alphabet and (text in ("-1", "-1.0") or is_unknown_residue(text, coding.alphabet)):
        return None
    raise InputError(
        f"clamp sets unit {key!r} to {value!r}, which it cannot take; choose from "
        + ", ".join(coding.alphabet or map(str, coding.values))
    )


def hidden_clamps_for(model: RBM, given: Any) -> dict[int, float]:
    """Check the option `clamp_hidden`: a mapping from hidden units' numbers to their values."""
    layer, held = model.hidden_layer, {}
    for key, value in (given or {}).items():
        unit = int(key) if isinstance(key, str) and key.isdecimal() else key
        unit = checks.whole_number("a unit in clamp_hidden", unit, least=0, most=layer.n_units - 1)
        if (number := _value_of(layer, key, value)) is not None:
            if number < layer.mean_range[0]:
                raise InputError(
                    f"clamp_hidden sets the {layer.kind} unit {key} below 0; give 0 or more"
                )
            held[unit] = number
    return held
