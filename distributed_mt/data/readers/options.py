"""The options of `read_data`, checked."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from distributed_mt.data.checks import checked_image_shape, checked_missing
from distributed_mt.data.focus import Focus
from distributed_mt.errors import InputError
from distributed_mt.layers import KINDS, MAX_STATES, checked_kind, takes_symbols


@dataclass(frozen=True)
class Options:
    """The options for reading a file. Each is None if the user did not give it."""

    max_value: float | None = None
    drop_columns: tuple[str | int, ...] | None = None
    header: bool | None = None
    image_shape: Sequence[int] | None = None
    visible: str | None = None
    alphabet: tuple[str, ...] | None = None
    missing: str | float | None = None
    weight_column: str | int | None = None
    variable: str | None = None
    transpose: bool | None = None
    focus: Focus | None = None

    @property
    def takes_reals(self) -> bool:
        """Whether the units are continuous."""
        return self.visible is not None and KINDS[self.visible].is_continuous

    @property
    def largest(self) -> float:
        """The largest number that a unit can take."""
        if takes_symbols(self.visible):
            return len(self.alphabet or range(MAX_STATES)) - 1
        return math.inf if self.takes_reals else self.max_value or 1

    @classmethod
    def checked(cls, **options: Any) -> Options:
        """The options as plain values."""
        given = cls(**options)
        scale = given.max_value
        if scale is not None and not (isinstance(scale, Real) and 0 < float(scale) < math.inf):
            raise InputError(
                f"max_value={scale!r} is not a positive number; "
                "give the largest possible value, such as max_value=255"
            )
        visible, alphabet = checked_kind(given.visible, given.alphabet)
        if takes_symbols(visible) and scale is not None:
            raise InputError(
                "max_value scales grey levels, but categorical units have states; leave it out"
            )
        if not isinstance(given.variable, str | None):
            raise InputError(f"variable={given.variable!r} is not valid; give the name of an array")
        dropped, weights = given.drop_columns, given.weight_column
        return replace(
            given,
            max_value=None if scale is None else float(scale),
            drop_columns=None if dropped is None else _column_keys(dropped),
            header=_switch("header", given.header),
            image_shape=checked_image_shape(given.image_shape),
            visible=visible,
            alphabet=alphabet,
            missing=checked_missing(given.missing),
            weight_column=None if weights is None else _column_key("weight_column", weights),
            transpose=_switch("transpose", given.transpose),
            focus=_focus(given.focus),
        )


def _focus(given: Any) -> Focus | None:
    if isinstance(given, dict):  # as a run records it
        return Focus(**given)
    if not isinstance(given, Focus | None):
        raise InputError(f"focus={given!r:.40} is not valid; give the focus of a model or of data")
    return given


def _switch(name: str, value: Any) -> bool | None:
    if value not in (None, True, False) or type(value) is int:
        raise InputError(f"{name}={value!r} is not valid; give {name}=True or {name}=False")
    return None if value is None else bool(value)


def _column_keys(given: Any) -> tuple[str | int, ...]:
    several = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    keys = [_column_key("drop_columns", key) for key in (given if several else [given])]
    return tuple(key for key in keys if key != "")


def _column_key(option: str, key: Any) -> str | int:
    if isinstance(key, bool) or not isinstance(key, str | Integral):
        raise InputError(f"{option}={key!r} is not a column; give names or positions")
    return str(key) if isinstance(key, str) else int(key)
