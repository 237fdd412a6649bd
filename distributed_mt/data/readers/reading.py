"""The two ways in: with options for reading, and from whatever a user passed as data."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from ...errors import InputError
from ...settings.options.declaring import documented
from ...settings.options.files import ReadingOptions
from .. import Data
from ..arrays import as_numpy_if_foreign
from ..converting import at_sites, converted
from ..focus import Focus
from ..values import KEEP_HINT
from . import memory
from .formats import read_table
from .options import Options
from .source import open_source
from .table import to_data

_READING_OPTION = re.compile(
    r"\b(max_value|drop_columns|weight_column|missing_values)\b"
    r"|\b(header|missing|variable|transpose|encoding)="
)


@documented(ReadingOptions)
def read_data(
    path: Any,
    *,
    max_value: float | None = None,
    drop_columns: str | int | Sequence[str | int] | None = None,
    header: bool | None = None,
    image_shape: Sequence[int] | None = None,
    visible: str | None = None,
    alphabet: Sequence[str] | None = None,
    missing: str | float | None = None,
    weight_column: str | int | None = None,
    variable: str | None = None,
    transpose: bool | None = None,
    encoding: str | None = None,
    missing_values: float | str | Sequence[float | str] | None = None,
    focus: Focus | None = None,
) -> Data:
    """Read a table or an alignment as (rows, units).

    Args:
        path: The path or URI of a table, an array, an alignment or genotypes, perhaps compressed,
            whose content decides the format; a folder of Parquet files; or an array, a tensor, a
            frame, a sparse matrix or a list of aligned sequences.
        visible: "binary", "spin", "categorical" or "gaussian". By default, values that are all ±1
            are spins, symbols are categorical, and the rest are binary.
        alphabet: The symbols of categorical units, as a list or as one string such as "ACGT".
            Numbers are positions in it. By default it is inferred.
        focus: A model's `focus`. Sequences are then read in its aligned columns.
        {options}

    Raises:
        InputError: The data cannot be read, or can be read in more than one way.
    """
    options = Options(
        max_value=max_value, drop_columns=drop_columns, header=header, image_shape=image_shape,
        visible=visible, alphabet=alphabet, missing=missing, weight_column=weight_column,
        variable=variable, transpose=transpose, encoding=encoding, missing_values=missing_values,
        focus=focus,
    )  # fmt: skip
    if not isinstance(path, str | os.PathLike):
        return _read_memory(path, options, "data")
    with open_source(path, options.encoding) as source:
        data = to_data(read_table(source, options), options, source.name)
    used = options if data.focus else replace(options, focus=None)
    # A run records where its data is, but not a URI with more than a place: it may hold secrets.
    uri = source.name if source.name == source.location else None
    place = uri if "://" in source.location else str(source.stored.resolve())
    data._origin = {"path": place, **asdict(used)}
    return data


def as_data(
    source: Any,
    *,
    name: str = "data",
    visible: str | None = None,
    alphabet: Sequence[str] | None = None,
    missing: str | float | None = None,
    focus: Focus | None = None,
) -> Data:
    """Accept `Data`, or anything that `read_data` does. Messages call a table in memory `name`."""
    options = Options(visible=visible, alphabet=alphabet, missing=missing, focus=focus)
    try:
        return _as_data(source, options, name)
    except InputError as error:
        message = str(error).replace(KEEP_HINT, "")
        if _READING_OPTION.search(message) and "read_data" not in message:
            keep = ", with missing='keep'" if options.missing == "keep" else ""
            where = f"such options go to dmt.read_data{keep}, whose result can be passed here"
            error.args = (f"{message} ({where})",)
        raise


def _as_data(source: Any, options: Options, name: str) -> Data:
    if isinstance(source, str | os.PathLike):
        return read_data(source, **vars(options))
    units: Any = {key: vars(options)[key] for key in ("visible", "alphabet", "missing")}
    if isinstance(source := as_numpy_if_foreign(source), Data):
        return converted(at_sites(source, options.focus), name, **units)
    if memory.is_table(source) or memory.are_sequences(source):
        return _read_memory(source, options, name)
    return Data.from_array(source, name=name, **units)


def _read_memory(source: Any, options: Options, name: str) -> Data:
    if isinstance(source, Data):
        raise InputError(f"{name} has been read already; give its file, or np.asarray({name})")
    table = memory.read(as_numpy_if_foreign(source), options, name)
    return to_data(table, options, name, in_memory=True)
