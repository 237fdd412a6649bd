"""Reads the files that a command names, by its reading flags."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..data import Data
from ..data.readers import read_data
from ..data.values import KEEP_HINT
from ..errors import InputError
from ..models.model import Model
from ..models.rows import units_of
from .flags import READING
from .parser import Options


def reader(options: Options) -> Callable[..., Data]:
    """Take the reading flags out of `options`, and return a function that reads by them."""
    chosen = {flag.keyword: options.pop(flag.keyword, None) for flag in READING}

    def read(path: str, **more: Any) -> Data:
        try:
            data = read_data(path, **chosen | more)
        except InputError as error:  # the commands that can use gaps keep them unasked
            raise InputError(str(error).replace(KEEP_HINT, "")) from error
        if data.has_missing and "missing" not in more:
            raise InputError(
                f"{path} has missing values, which only impute and --clamp take; give "
                "missing='drop' to leave such rows out or missing=0 to fill them"
            )
        return data

    return read


def read_clamp(options: Options, read: Callable[..., Data], model: Model) -> None:
    """Replace the name of a file of clamps with its rows."""
    if is_file(options.get("clamp")):
        options["clamp"] = read(options["clamp"], missing="keep", **units_of(model))


def is_file(given: Any) -> bool:
    """Whether `given` names a file. It may instead be a sequence, too long for a path."""
    return isinstance(given, str) and os.path.exists(os.path.expanduser(given))  # noqa: PTH110, PTH111


def read_validation(read: Callable[..., Data], path: str, data: Data, is_weighted: bool) -> Data:
    """Rows like those of `data`, though they need not have its column of weights."""
    units, refusal = units_of(data), None
    try:
        rows = read(path, **units)
        if not is_weighted or rows.n_units == data.n_units:
            return rows
    except InputError as error:
        refusal = error
    if is_weighted:
        with suppress(InputError):
            unweighted = read(path, weight_column=None, **units)
            if unweighted.n_units == data.n_units:
                notice = "%s: read with equal weights, since it has no column for them"
                logging.getLogger("distributed_mt").warning(notice, path)
                return unweighted
    if refusal:
        raise refusal
    return rows
