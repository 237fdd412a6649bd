"""An array stored as raw bytes after a header, as in IDX and .npy files."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from distributed_mt.data import row_chunks
from distributed_mt.errors import InputError
from distributed_mt.io.readers.columns import Columns, Units, choose_units
from distributed_mt.io.readers.options import Options
from distributed_mt.io.readers.source import Source
from distributed_mt.io.readers.table import Block, Table


@dataclass(frozen=True)
class ArrayHeader:
    """What a header says of the bytes that follow it."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    column_major: bool = False


def read_array(source: Source, header: ArrayHeader, options: Options, max_value: int = 1) -> Table:
    """Describe the array that starts at the stream's position."""
    _check(source, header)
    columns = Columns(math.prod(header.shape[1:]))
    units = choose_units(columns, {}, options, source.name)
    whole_images = len(header.shape) == 3 and len(units.positions) == columns.count
    image_shape = header.shape[1:] if whole_images else None
    return Table(units, _blocks(source, header, units), image_shape, max_value)


def _check(source: Source, header: ArrayHeader) -> None:
    if len(header.shape) not in (2, 3):
        raise InputError(
            f"{source.name} holds an array of shape {header.shape}; "
            "save it as (rows, units) or (images, height, width)"
        )
    if min(header.shape) <= 0:
        raise InputError(f"{source.name} has no values; give at least one row and one column")
    claimed = math.prod(header.shape) * header.dtype.itemsize
    if claimed > source.capacity - source.stream.tell():
        raise _too_short(source, header)


def _blocks(source: Source, header: ArrayHeader, units: Units) -> Iterator[Block]:
    n_rows, n_columns = header.shape[0], units.columns.count
    # A column-major file scatters each row over its whole length, so it cannot be streamed.
    whole = None
    if header.column_major:
        whole = _take(source, header, n_rows * n_columns).reshape(header.shape, order="F")
    for chunk in row_chunks(n_rows, n_columns):
        rows = range(n_rows)[chunk]
        flat = _take(source, header, len(rows) * n_columns) if whole is None else whole[chunk]
        values = flat.reshape(len(rows), n_columns)
        yield Block(
            values[:, units.positions] if len(units.positions) < n_columns else values, rows
        )
    # Reaching the end also makes gzip verify its checksum.
    if source.stream.read(1):
        raise source.damaged(f"it holds more than the shape {header.shape} in its header")


def _take(source: Source, header: ArrayHeader, count: int) -> NDArray[Any]:
    content = source.stream.read(count * header.dtype.itemsize)
    if len(content) < count * header.dtype.itemsize:
        raise _too_short(source, header)
    return np.frombuffer(content, header.dtype)


def _too_short(source: Source, header: ArrayHeader) -> InputError:
    return source.damaged(f"its header claims the shape {header.shape}, more than it holds")
