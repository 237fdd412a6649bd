"""The options of `read_data`, checked."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from distributed_mt.data.checks import checked_image_shape, checked_missing
from distributed_mt.errors import InputError
from distributed_mt.layers import checked_kind, takes_symbols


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

    @classmethod
    def checked(
        cls,
        max_value: Any = None,
        drop_columns: Any = None,
        header: Any = None,
        image_shape: Any = None,
        visible: Any = None,
        alphabet: Any = None,
        missing: Any = None,
        weight_column: Any = None,
        variable: Any = None,
        transpose: Any = None,
    ) -> Options:
        """The options as plain values that JSON can hold."""
        if max_value is not None and not (
            isinstance(max_value, Real) and 0 < float(max_value) < math.inf
        ):
            raise InputError(
                f"max_value={max_value!r} is not a positive number; "
                "give the largest possible value, such as max_value=255"
            )
        visible, alphabet = checked_kind(visible, alphabet)
        if takes_symbols(visible) and max_value is not None:
            raise InputError(
                "max_value scales grey levels, but categorical units have states; leave it out"
            )
        if not isinstance(variable, str | None):
            raise InputError(f"variable={variable!r} is not valid; give the name of an array")
        return cls(
            None if max_value is None else float(max_value),
            None if drop_columns is None else _column_keys(drop_columns),
            _switch("header", header),
            checked_image_shape(image_shape),
            visible,
            alphabet,
            checked_missing(missing),
            None if weight_column is None else _column_key("weight_column", weight_column),
            variable,
            _switch("transpose", transpose),
        )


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
