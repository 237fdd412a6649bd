"""The options of `read_data` and `write_report`."""

# ruff: noqa: RUF009 (`option` and `same_as` return a dataclass field)

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, cast

from ... import checks
from ...errors import InputError
from .common import ProgressOptions
from .declaring import Options, checked_when_read, option


def _scale(name: str, value: Any) -> float:
    if not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise InputError(
            f"{name}={value!r} is not a positive number; "
            f"give the largest possible value, such as {name}=255"
        )
    return float(value)


def _column(name: str, value: Any) -> str | int:
    if isinstance(value, bool) or not isinstance(value, str | Integral):
        raise InputError(f"{name}={value!r} is not a column; give names or positions")
    return str(value) if isinstance(value, str) else int(value)


def _columns(name: str, given: Any) -> tuple[str | int, ...]:
    return tuple(key for value in _several(given) if (key := _column(name, value)) != "")


def _true_or_false(name: str, value: Any) -> bool:
    """Numbers are refused, since header=0 means to pandas that there is a header."""
    if type(value) is int:
        raise InputError(f"{name}={value} is not valid; give {name}=True or {name}=False")
    return checks.switch(name, value)


def _encoding(name: str, value: Any) -> str:
    try:
        name.encode(value)
    except (LookupError, TypeError, ValueError):
        raise InputError(f"{name}={value!r:.40} is not known; give one such as 'cp1252'") from None
    return value


def _codes(name: str, given: Any) -> tuple[float | str, ...]:
    def code(value: Any) -> float | str:
        if isinstance(value, bool) or not isinstance(value, Real | str):
            raise InputError(f"{name}={given!r:.40} is not valid; give numbers or words")
        try:
            return float(value) if math.isfinite(float(value)) else str(value)
        except ValueError:
            return str(value).strip()

    return tuple(map(code, _several(given)))


def _several(given: Any) -> Iterable[Any]:
    return given if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]


@dataclass(frozen=True, kw_only=True)
class ReadingOptions(Options):
    """How to read a file."""

    max_value: float | None = option(
        None, _scale, "Every value is divided by this",
        when_left_out="255 for IDX bytes, or else 1",
    )  # fmt: skip
    drop_columns: str | int | Sequence[str | int] | None = option(
        None, _columns,
        "Names or positions (from 0; negative from the end) of columns to leave out. Giving it, "
        "even empty, also says that the remaining columns are not labels",
        flag_help="A column to leave out, by name or position. It may be repeated.",
    )  # fmt: skip
    header: bool | None = option(
        None, _true_or_false, "Whether a text file has a line of column names",
        when_left_out="detected",
    )  # fmt: skip
    image_shape: Sequence[int] | None = option(
        None, checked_when_read,
        "The height and the width, if each row is an image and the file does not say so",
        metavar="H,W",
    )  # fmt: skip
    missing: str | float | None = option(
        None, checked_when_read,
        '"drop" leaves out the rows with a missing value, "keep" keeps the gaps, and a number '
        "fills them",
        when_left_out="they are refused", metavar="RULE",
        flag_help="drop, to leave out the rows with gaps, or a value to fill them with.",
    )  # fmt: skip
    weight_column: str | int | None = option(
        None, _column, "The name or position of a column that holds each row's weight"
    )
    variable: str | None = option(
        None, checks.text, "The array of an .npz, .mat or HDF5 file, or a workbook's sheet"
    )
    transpose: bool | None = option(
        None, _true_or_false, "Whether an array is stored as (units, rows)"
    )
    encoding: str | None = option(
        None, _encoding, "The encoding of a text file, such as cp1252 or utf-16",
        when_left_out="UTF-8",
    )  # fmt: skip
    missing_values: float | str | Sequence[float | str] | None = option(
        None, _codes, "Further numbers or words that stand for a missing value",
        metavar="CODES", flag_help="Numbers or words that stand for a missing value, such as 9,-1.",
    )  # fmt: skip

    @property
    def dropped(self) -> tuple[str | int, ...]:
        """The keys in `drop_columns`."""
        return cast(tuple[str | int, ...], self.drop_columns or ())

    @property
    def missing_numbers(self) -> list[float]:
        """Those of `missing_values` that are numbers."""
        return [code for code in _several(self.missing_values) if isinstance(code, float)]

    @property
    def missing_cells(self) -> list[str]:
        """All of `missing_values`, as text would spell them."""
        return [str(code).removesuffix(".0") for code in _several(self.missing_values or ())]


@dataclass(frozen=True, kw_only=True)
class ReportOptions(ProgressOptions):
    """The options of `write_report`."""

    out: str | os.PathLike[str] | None = option(
        None, checks.location, "A path or URI that ends in .html",
        when_left_out="report.html in the run's folder", metavar="FILE",
    )  # fmt: skip
    data: Any = option(
        None, checked_when_read,
        "For training, the run's data if it has moved or did not come from a file; a folder checks "
        "it by its fingerprint. For sampling, any rows to compare the draws with",
    )  # fmt: skip
    overwrite: bool = option(
        False, checks.switch, "Whether to replace a file that is not an earlier report on this run"
    )
