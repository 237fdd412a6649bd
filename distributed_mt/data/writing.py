"""Writing `Data` as a file that other programs, and `read_data`, can read."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from ..checks import switch
from ..errors import InputError
from ..layers import Layer, numbered
from ..storage.files import PathLike
from ..storage.store import Store
from . import Data, row_chunks
from .readers import as_data
from .readers.columns import ROW_NAME

_GROUP_VALUES = 1 << 24  # in a row group of Parquet


def write_data(data: Any, path: PathLike, *, overwrite: bool = False) -> None:
    """Write the values, with their symbols and the names of rows and columns, whole or not at all.

    Args:
        data: `Data`, or a table that `read_data` takes. Row weights are not written.
        path: A path or URI that ends in .csv, .tsv, .parquet, .npy, .fasta or .fa.
        overwrite: Whether to replace a file that is there.
    """
    overwrite = switch("overwrite", overwrite)
    data = as_data(data, missing="keep")
    require_writable(path, overwrite=overwrite, coding=data.coding)
    store = Store(path)
    with store.writing() as file:
        _WRITERS[_suffix(store)](file, data)


def require_writable(
    path: PathLike, *, overwrite: bool = False, coding: Layer | None = None
) -> None:
    """Raise now if `write_data` would refuse the path, or units of this coding in it."""
    store = Store(path)
    if _suffix(store) not in _WRITERS:
        raise InputError(f"{store.name} names no format; end it in one of {', '.join(_WRITERS)}")
    if coding is not None and _WRITERS[_suffix(store)] is write_fasta:
        _require_sequences(coding)
    require_place(store, overwrite=overwrite)


def require_place(store: Store, *, overwrite: bool) -> None:
    """Raise unless a file may be written at exactly this location."""
    if store.is_file() and not overwrite:
        raise InputError(f"{store.name} exists; choose another path, or give overwrite=True")
    if store.local is None:
        return
    if store.local.is_dir():
        raise InputError(f"{store.name} is a folder; give the path of a file")
    parent = next(folder for folder in store.local.parents if folder.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK | os.X_OK)):
        raise InputError(f"{parent} is not a folder that can be written in; choose another path")


def is_sequences(coding: Layer) -> bool:
    """Whether every symbol is one character, not a digit, that can stand in a FASTA sequence."""
    return coding.alphabet is not None and all(
        len(symbol) == 1 and "!" <= symbol <= "~" and symbol not in "0123456789>;#"
        for symbol in coding.alphabet
    )


def write_fasta(file: IO[bytes], data: Data) -> None:
    """A record per row, under its name or position, with "?" for a missing value."""
    _require_sequences(data.coding)
    letters = np.frombuffer("".join([*(data.alphabet or ()), "?"]).encode(), np.uint8)
    for rows in row_chunks(*data.shape):
        names = data.names[rows] if data.names else map(str, range(len(data))[rows])
        titles = (" ".join(name.splitlines()).encode() for name in names)
        records = zip(titles, letters[data._unit_values(rows)], strict=True)
        file.write(b"".join(b">%b\n%b\n" % (title, row.tobytes()) for title, row in records))


def _require_sequences(coding: Layer) -> None:
    if not is_sequences(coding):
        raise InputError(
            "FASTA holds only categorical units whose symbols are single letters; "
            "write these as .csv, .tsv, .parquet or .npy"
        )


def _suffix(store: Store) -> str:
    return PurePosixPath(store.name).suffix.lower()


def _has_symbols(data: Data) -> bool:
    return data.alphabet is not None and data.alphabet != numbered(len(data.alphabet))


def _is_whole(data: Data) -> bool:
    return data.is_certain and not data.coding.is_continuous


def _write_text(file: IO[bytes], data: Data, delimiter: str) -> None:
    def write(rows: Any, quote_all: bool = False) -> None:
        text = io.StringIO()
        quoting: Any = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
        # With this line ending, both of its characters get a cell quoted.
        csv.writer(text, delimiter=delimiter, lineterminator="\r\n", quoting=quoting).writerows(
            rows
        )
        file.write(text.getvalue().encode())

    header = data.columns
    if data.names:
        header = (ROW_NAME, *(header or map(str, range(data.n_units))))
    if header:
        write([map(inert, header)], not all(map(str.isidentifier, data.columns or ())))
    for rows in row_chunks(*data.shape):
        cells = _cells(data, rows)
        if data.names:
            cells = [[inert(name), *row] for name, row in zip(data.names[rows], cells, strict=True)]
        write(cells, _has_symbols(data) and not is_sequences(data.coding))


def _cells(data: Data, rows: slice) -> list[list[str]]:
    values = data._unit_values(rows)
    if data.alphabet is not None:
        return np.array([*map(inert, data.alphabet), "NA"], object)[values].tolist()
    distinct, inverse = np.unique(values, return_inverse=True)
    cells = ["NA" if np.isnan(value) else str(value).removesuffix(".0") for value in distinct]
    return np.array(cells, object)[inverse].reshape(values.shape).tolist()


def inert(text: str) -> str:
    """A tab, which reading strips, keeps a spreadsheet from taking the text for a formula."""
    return f"\t{text}" if len(text) > 1 and text.lstrip().startswith(tuple("=+-@")) else text


def _write_parquet(file: IO[bytes], data: Data) -> None:
    tables = _tables(data)
    first = next(tables)
    with pq.ParquetWriter(file, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def _tables(data: Data) -> Iterator[pa.Table]:
    """A column per unit if they have names, and otherwise one column of lists."""

    def column(values: NDArray[Any]) -> pa.Array:
        gaps = values < 0 if data.coding.has_alphabet else np.isnan(values)
        array = pa.array(values, mask=gaps)
        if _has_symbols(data):
            return pa.array(data.alphabet).take(array)
        return array.cast(pa.int8()) if _is_whole(data) else array

    step = max(1, _GROUP_VALUES // data.n_units)
    for start in range(0, len(data), step):
        values = data._unit_values(slice(start, start + step))
        if data.columns is None:
            lists = pa.FixedSizeListArray.from_arrays(column(values.ravel()), data.n_units)
            table = pa.table({"state": lists})
        else:
            table = pa.table([column(unit) for unit in values.T], names=list(data.columns))
        if data.names:
            table = table.add_column(0, ROW_NAME, pa.array(data.names[start : start + step]))
        yield table


def _write_npy(file: IO[bytes], data: Data) -> None:
    dtype = np.dtype(np.int8 if _is_whole(data) and not data.has_missing else np.float32)
    shape = (len(data), *(data.image_shape or (data.n_units,)))
    np.lib.format.write_array_header_1_0(
        file, {"descr": dtype.str, "fortran_order": False, "shape": shape}
    )
    for rows in row_chunks(*data.shape):
        values = data._packed.values(rows) if data.coding.has_alphabet else data._unit_values(rows)
        file.write(values.astype(dtype).tobytes())


_WRITERS: dict[str, Callable[[IO[bytes], Data], None]] = {
    ".csv": partial(_write_text, delimiter=","),
    ".tsv": partial(_write_text, delimiter="\t"),
    ".parquet": _write_parquet,
    ".npy": _write_npy,
    ".fasta": write_fasta,
    ".fa": write_fasta,
}
