"""Frames, and NumPy arrays of strings or objects, as Arrow batches.

Column labels become strings, and the default labels 0, 1, 2, ... are no names. The index is never
a unit. Nullable, categorical and sparse columns are read by their values, a slab of rows at a time.
"""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ....errors import InputError
from ..columns import Columns, choose_units, logger
from ..options import Options
from ..runs import blocks_of, runs_of
from ..table import Table
from .batches import BATCH_ROWS, read_batches

_SLAB_VALUES = 1 << 22
_FAILURES = (pa.ArrowException, ValueError, OverflowError)


def read_arrow(frame: Any, options: Options, name: str) -> Table:
    """Describe a pyarrow dataset, or anything that exports a table to Arrow, as Polars does."""
    try:
        table = frame if hasattr(frame, "to_batches") else pa.table(frame)
    except _FAILURES as error:
        raise InputError(f"{name} is not a table ({error}); give one column per unit") from error
    return read_batches(table.to_batches, options, name)


def read_frame(frame: Any, options: Options, name: str) -> Table:
    """Describe a DataFrame. An index of text names the rows."""
    table = _read_columns(frame, options, name)
    if frame.index.inferred_type in ("string", "categorical"):
        return replace(table, names=list(map(str, frame.index)))
    if frame.index.names != [None] or not _is_counting(frame.index):
        logger.warning("%s: set aside as a row index: the DataFrame's index", name)
    return table


def _read_columns(frame: Any, options: Options, name: str) -> Table:
    names = tuple(map(str, frame.columns))
    named = not _is_counting(frame.columns)
    is_plain = frame.size and not Columns(len(names), names).by_convention()
    if is_plain and all(isinstance(t, np.dtype) and t.kind in "biuf" for t in set(frame.dtypes)):
        # Plain numbers skip Arrow, whose cost for each column would tell on a wide table.
        units = choose_units(Columns(len(names), names if named else None), {}, options, name)
        slabs = (frame.iloc[rows].to_numpy(np.float64) for rows in _slabs(*frame.shape))
        runs = (slab[rows] for slab in slabs for rows in runs_of(slab.shape))
        return Table(units, blocks_of(runs, units))

    def batches() -> Iterator[pa.RecordBatch]:
        for rows in _slabs(*frame.shape):
            columns = [_from_series(series) for _, series in frame.iloc[rows].items()]
            yield from pa.Table.from_arrays(columns, names=list(names)).to_batches()

    return read_batches(batches, options, name, named=named)


def read_cells(array: NDArray[Any], options: Options, name: str) -> Table:
    """Describe an array of strings or objects, (rows, units) or (images, height, width)."""
    n_columns = math.prod(array.shape[1:])

    def batches() -> Iterator[pa.RecordBatch]:
        for rows in _slabs(len(array), n_columns):
            slab = array[rows].reshape(-1, n_columns)
            columns = [_from_objects(column.tolist()) for column in slab.T]
            yield pa.record_batch(columns, names=[""] * n_columns)

    table = read_batches(batches, options, name, named=False)
    whole = len(table.units.positions) == n_columns
    return replace(table, image_shape=array.shape[1:]) if array.ndim == 3 and whole else table


def _is_counting(labels: Any) -> bool:
    return labels.dtype.kind in "iu" and np.array_equal(labels, np.arange(len(labels)))


def _slabs(n_rows: int, n_columns: int) -> Iterator[slice]:
    step = BATCH_ROWS * max(1, _SLAB_VALUES // (BATCH_ROWS * max(1, n_columns)))
    return (slice(start, start + step) for start in range(0, n_rows, step))


def _from_series(series: Any) -> pa.Array | pa.ChunkedArray:
    if hasattr(series.array, "to_dense"):
        series = series.sparse.to_dense()
    if series.dtype != object:
        with suppress(*_FAILURES):
            return pa.array(series)
    return _from_objects(series.astype(object).where(series.notna(), None).tolist())


def _from_objects(values: list[Any]) -> pa.Array:
    """A column of the objects' one type or, if they have several, of text."""
    if not any(isinstance(value, bytes | np.generic) for value in values):
        with suppress(*_FAILURES):
            return pa.array(values, from_pandas=True)
    if all(value is None or isinstance(value, numbers.Real | np.bool_) for value in values):
        with suppress(OverflowError):
            return pa.array([None if value is None else float(value) for value in values])
    return pa.array(list(map(_as_text, values)), pa.large_string())


def _as_text(value: Any) -> str | None:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return None if value is None else str(value).encode(errors="replace").decode()
