"""An array stored as raw bytes after a header, as in IDX, .npy and .mat files.

It is read a block at a time if each row's values lie together. Otherwise (a column-major array,
or a row-major one with `transpose=True`) it is loaded whole, in the type in which it is stored.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from distributed_mt.data.readers.arrays.dense import (
    Shape,
    from_runs,
    rows_first,
    runs_of,
    table_shape,
)
from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.source import Source
from distributed_mt.data.readers.table import Table
from distributed_mt.errors import InputError


@dataclass(frozen=True)
class ArrayHeader:
    """What a header says of the bytes that follow it."""

    shape: Shape
    dtype: np.dtype[Any]
    column_major: bool = False
    padding: int = 0
    """The bytes that may follow the values."""


def read_array(source: Source, header: ArrayHeader, options: Options, max_value: int = 1) -> Table:
    """Describe the array that starts at the stream's position and runs to its end."""
    shape = table_shape(header.shape, options, source.name)
    _check_claim(source, header)
    return from_runs(shape, _runs(source, header, shape, options), options, source.name, max_value)


def load_array(source: Source, header: ArrayHeader) -> NDArray[Any]:
    """The whole of the array that starts at the stream's position and runs to its end."""
    _check_claim(source, header)
    flat = _take(source, header, math.prod(header.shape))
    _check_end(source, header)
    return flat.reshape(header.shape, order="F" if header.column_major else "C")


def _runs(
    source: Source, header: ArrayHeader, shape: Shape, options: Options
) -> Iterator[NDArray[Any]]:
    if header.column_major != bool(options.transpose):
        whole = rows_first(load_array(source, header), options)
        yield from (whole[rows] for rows in runs_of(shape))
        return
    for rows in runs_of(shape):
        flat = _take(source, header, (rows.stop - rows.start) * math.prod(shape[1:]))
        if header.column_major:
            yield rows_first(flat.reshape((*shape[1:], -1), order="F"), options)
        else:
            yield flat.reshape(-1, *shape[1:])
    _check_end(source, header)


def _check_claim(source: Source, header: ArrayHeader) -> None:
    claimed = math.prod(header.shape) * header.dtype.itemsize
    if min(header.shape, default=0) < 0 or claimed > source.capacity - source.stream.tell():
        raise _too_short(source, header)


def _check_end(source: Source, header: ArrayHeader) -> None:
    # Reaching the end also makes a decompressor verify its checksum.
    if len(source.take(header.padding + 1)) > header.padding:
        raise source.damaged(f"it holds more than the shape {header.shape} in its header")


def _take(source: Source, header: ArrayHeader, count: int) -> NDArray[Any]:
    content = source.take(count * header.dtype.itemsize)
    if len(content) < count * header.dtype.itemsize:
        raise _too_short(source, header)
    return np.frombuffer(content, header.dtype)


def _too_short(source: Source, header: ArrayHeader) -> InputError:
    return source.damaged(f"its header claims the shape {header.shape}, more than it holds")
