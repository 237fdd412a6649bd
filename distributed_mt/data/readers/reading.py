"""The two ways in: with options for reading, and from whatever a user passed as data."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from distributed_mt.data import Data
from distributed_mt.data.converting import at_sites, converted
from distributed_mt.data.focus import Focus
from distributed_mt.data.readers import memory
from distributed_mt.data.readers.formats import (
    read_table,
    refuse_transpose,
    refuse_variable,
)
from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.source import open_source
from distributed_mt.data.readers.table import to_data
from distributed_mt.data.readers.text import sequences
from distributed_mt.data.values import KEEP_HINT
from distributed_mt.errors import InputError
from distributed_mt.settings.options.declaring import documented
from distributed_mt.settings.options.files import ReadingOptions

_READING_OPTION = re.compile(
    r"\b(max_value|drop_columns|weight_column)\b|\b(header|missing|variable|transpose)="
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
    focus: Focus | None = None,
) -> Data:
    """Read a table or an alignment as (rows, units).

    Args:
        path: A file of delimited text, FASTA, Parquet, Arrow, .npy, .npz, .mat or IDX, plain or
            gzip, whose content decides the format; a folder of Parquet files; or an array, a
            pandas, pyarrow or SciPy sparse table, or a list of aligned sequences.
        visible: "binary", "spin", "categorical" or "gaussian". By default, values that are all ±1
            are spins, symbols are categorical, and the rest are binary.
        alphabet: The symbols of categorical units, as a list or as one string such as "ACGT".
            Numbers are positions in it. By default it is inferred.
        focus: A model's `focus`. Sequences are then read in its aligned columns.
        {options}

    Raises:
        InputError: The data cannot be read, or can be read in more than one way.
    """
    options = Options.checked(
        max_value=max_value, drop_columns=drop_columns, header=header, image_shape=image_shape,
        visible=visible, alphabet=alphabet, missing=missing, weight_column=weight_column,
        variable=variable, transpose=transpose, focus=focus,
    )  # fmt: skip
    if not isinstance(path, str | os.PathLike):
        return _read_memory(path, options, "data")
    with open_source(path) as source:
        data = to_data(read_table(source, options), options, source.name)
    used = options if data.focus else replace(options, focus=None)
    data._origin = {"path": str(Path(path).expanduser().resolve()), **asdict(used)}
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
    options = Options.checked(visible=visible, alphabet=alphabet, missing=missing, focus=focus)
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
    visible, missing = options.visible, options.missing
    if isinstance(source, Data):
        return converted(at_sites(source, options.focus), name, visible, options.alphabet, missing)
    if isinstance(source, str | os.PathLike):
        return read_data(source, **vars(options))
    if memory.is_table(source) or sequences.are_sequences(source):
        return _read_memory(source, options, name)
    return Data.from_array(
        source, name=name, visible=visible, alphabet=options.alphabet, missing=missing
    )


def _read_memory(source: Any, options: Options, name: str) -> Data:
    if isinstance(source, Data):
        raise InputError(f"{name} has been read already; give its file, or np.asarray({name})")
    if sequences.are_sequences(source):
        refuse_variable(options, name)
        refuse_transpose(options, name)
        return to_data(sequences.read_strings(source, options, name), options, name)
    return to_data(memory.read(source, options, name), options, name, in_memory=True)
