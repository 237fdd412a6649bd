"""Checks of what comes with a table: names, an image shape, weights, and a rule for gaps."""

from __future__ import annotations

import contextlib
import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .focus import Focus


def checked_missing(missing: Any) -> str | float | None:
    """None, "drop", "keep" or a number to fill in."""
    if missing is None or (isinstance(missing, str) and missing in ("drop", "keep")):
        return missing
    with contextlib.suppress(ValueError):
        if isinstance(missing, numbers.Real | str) and math.isfinite(float(missing)):
            return float(missing)
    raise InputError(
        f"missing={missing!r:.40} is not valid; give missing='drop', missing='keep' "
        "or a number to fill in"
    )


def checked_columns(
    columns: Sequence[str] | None, n_units: int, name: str
) -> tuple[str, ...] | None:
    """One name per unit, or None."""
    if columns is None:
        return None
    names = (columns,) if isinstance(columns, str) else tuple(map(str, columns))
    if len(names) != n_units:
        raise InputError(
            f"{name} has {n_units} columns but {len(names)} column names; give one name per column"
        )
    return names


def checked_names(names: Sequence[str] | None, n_rows: int, name: str) -> tuple[str, ...] | None:
    """One name per row, or None."""
    checked = None if names is None else tuple(map(str, names))
    if checked is not None and len(checked) != n_rows:
        raise InputError(f"{name} has {n_rows} rows but {len(checked)} names; give one per row")
    return checked


def checked_image_shape(shape: Any) -> tuple[int, int] | None:
    """(height, width), or None."""
    if shape is None:
        return None
    if np.shape(shape) != (2,) or not all(
        isinstance(n, numbers.Integral) and int(n) > 0 for n in shape
    ):
        raise InputError(f"image_shape={shape!r} is not a height and a width; give two counts")
    return int(shape[0]), int(shape[1])


def fitting_image_shape(shape: Any, n_units: int, name: str) -> tuple[int, int] | None:
    """The shape of an image with a pixel per unit, or None."""
    checked = checked_image_shape(shape)
    if checked and math.prod(checked) != n_units:
        raise InputError(
            f"{name} has {n_units} units, but an image of {checked[0]} × {checked[1]} has "
            f"{math.prod(checked)}; give an image shape that matches"
        )
    return checked


def checked_weights(weights: Any, n_rows: int, name: str) -> NDArray[np.float64] | None:
    """A read-only copy of one weight per row, or None."""
    if weights is None:
        return None
    try:
        if np.iscomplexobj(weights):
            raise TypeError
        copy = np.array(weights, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"the weights of {name} are not numbers; give one per row") from None
    if copy.shape != (n_rows,):
        raise InputError(
            f"{name} has {n_rows} rows, but its weights have shape {copy.shape}; give one per row"
        )
    if (wrong := np.flatnonzero(~(np.isfinite(copy) & (copy >= 0)))).size:
        raise InputError(
            f"{name} has the weight {copy[wrong[0]]:g} at row {wrong[0]} (counting from 0); "
            "give finite weights of at least 0"
        )
    if not copy.any():
        raise InputError(f"every row of {name} has the weight 0; give at least one a positive one")
    copy.flags.writeable = False
    return copy


def checked_focus(focus: Any) -> Focus | None:
    """A focus, which may be given as a run records it, or None."""
    if isinstance(focus, dict):
        return Focus(**focus)
    if not isinstance(focus, Focus | None):
        raise InputError(f"focus={focus!r:.40} is not valid; give the focus of a model or of data")
    return focus
