"""The options of `read_data`, checked."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from distributed_mt.errors import InputError


@dataclass(frozen=True)
class Options:
    """What the user has settled about a file. None means that they have not said."""

    max_value: float | None
    drop_columns: tuple[str | int, ...] | None
    header: bool | None
    image_shape: Sequence[int] | None

    @classmethod
    def checked(cls, max_value: Any, drop_columns: Any, header: Any, image_shape: Any) -> Options:
        if max_value is not None and not (
            isinstance(max_value, Real) and 0 < float(max_value) < math.inf
        ):
            raise InputError(
                f"max_value={max_value!r} is not a positive number; "
                "give the largest possible value, such as max_value=255"
            )
        if header not in (None, True, False) or type(header) is int:
            raise InputError(f"header={header!r} is not valid; give header=True or header=False")
        return cls(
            None if max_value is None else float(max_value),
            None if drop_columns is None else _column_keys(drop_columns),
            None if header is None else bool(header),
            image_shape,
        )


def _column_keys(given: Any) -> tuple[str | int, ...]:
    several = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    keys = list(given) if several else [given]
    for key in keys:
        if isinstance(key, bool) or not isinstance(key, str | Integral):
            raise InputError(f"drop_columns={key!r} is not a column; give names or positions")
    return tuple(str(key) if isinstance(key, str) else int(key) for key in keys if key != "")
