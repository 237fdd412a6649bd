"""The options of `read_data` and `write_report`."""

# ruff: noqa: RUF009 (`option` and `same_as` return a dataclass field)

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ... import checks
from .common import ProgressOptions
from .declaring import Options, checked_when_read, option


@dataclass(frozen=True, kw_only=True)
class ReadingOptions(Options):
    """How to read a file. The reader checks these, since what is valid depends on the units."""

    max_value: float | None = option(
        None, checked_when_read, "Every value is divided by this",
        when_left_out="255 for IDX bytes, or else 1",
    )  # fmt: skip
    drop_columns: str | int | Sequence[str | int] | None = option(
        None, checked_when_read,
        "Names or positions (from 0; negative from the end) of columns to leave out. Giving it, "
        "even empty, also says that the remaining columns are not labels",
        flag_help="A column to leave out, by name or position. It may be repeated.",
    )  # fmt: skip
    header: bool | None = option(
        None, checked_when_read, "Whether a text file has a line of column names",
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
        None, checked_when_read, "The name or position of a column that holds each row's weight"
    )
    variable: str | None = option(
        None, checked_when_read, "The name of the array to read from an .npz or .mat file"
    )
    transpose: bool | None = option(
        None, checked_when_read, "Whether an array is stored as (units, rows)"
    )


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
