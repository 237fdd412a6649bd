"""An array of any format, as (rows, units) or (images, height, width).

With `transpose=True` the rows are on the last axis: (units, rows) or (height, width, images).
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from distributed_mt.data import row_chunks
from distributed_mt.data.readers.columns import Columns, Units, choose_units
from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.table import Block, Table
from distributed_mt.errors import InputError

Shape = tuple[int, ...]


def table_shape(stored: Shape, options: Options, name: str) -> Shape:
    """The shape with the rows first. It must be that of a table or of a stack of images."""
    if len(stored) not in (2, 3):
        raise InputError(
            f"{name} holds an array of shape {stored}; "
            "save it as (rows, units) or (images, height, width)"
        )
    if min(stored) <= 0:
        raise InputError(f"{name} has no values; give at least one row and one column")
    return (stored[-1], *stored[:-1]) if options.transpose else stored


def rows_first(array: NDArray[Any], options: Options) -> NDArray[Any]:
    """A view of the array in its `table_shape`."""
    return np.moveaxis(array, -1, 0) if options.transpose else array


def runs_of(shape: Shape) -> Iterator[slice]:
    """The runs of rows that are read at a time."""
    return row_chunks(shape[0], math.prod(shape[1:]))


def from_runs(
    shape: Shape, runs: Iterable[NDArray[Any]], options: Options, name: str, max_value: int = 1
) -> Table:
    """Describe the array of this `table_shape` whose consecutive rows are in `runs`."""
    columns = Columns(math.prod(shape[1:]))
    units = choose_units(columns, {}, options, name)
    whole = len(units.positions) == columns.count and options.weight_column is None
    image_shape = shape[1:] if len(shape) == 3 and whole else None
    return Table(units, blocks_of(runs, units), image_shape, max_value)


def blocks_of(runs: Iterable[NDArray[Any]], units: Units) -> Iterator[Block]:
    """The units' columns of consecutive runs of rows."""
    start = 0
    for run in runs:
        values = run.reshape(len(run), units.columns.count)
        if len(units.positions) < units.columns.count:
            values = values[:, units.positions]
        yield Block(values, range(start, start + len(run)))
        start += len(run)
