"""An array of any format, as (rows, units) or (images, height, width).

With `transpose=True` the rows are on the last axis: (units, rows) or (height, width, images).
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....errors import InputError
from ....layers import takes_symbols
from ...arrays import refuse_one_hot
from ...storage import require_memory
from ..columns import Columns, choose_units
from ..options import Options
from ..runs import blocks_of, runs_of
from ..table import Table

Shape = tuple[int, ...]

_WORKING_BYTES = 64  # for each value of the row that is being converted


def table_shape(stored: Shape, options: Options, name: str) -> Shape:
    """The shape with the rows first. It must be that of a table or of a stack of images."""
    if len(stored) not in (2, 3):
        raise InputError(
            f"{name} holds an array of shape {stored}; "
            "save it as (rows, units) or (images, height, width)"
        )
    if min(stored) <= 0:
        raise InputError(f"{name} has no values; give at least one row and one column")
    shape = (stored[-1], *stored[:-1]) if options.transpose else stored
    require_memory(math.prod(shape[1:]) * (shape[0] // 8 + _WORKING_BYTES), name)
    return shape


def rows_first(array: NDArray[Any], options: Options) -> NDArray[Any]:
    """A view of the array in its `table_shape`."""
    return np.moveaxis(array, -1, 0) if options.transpose else array


def from_array(array: NDArray[Any], options: Options, name: str) -> Table:
    """Describe an array in memory, whether it holds numbers or text."""
    shape = table_shape(array.shape, options, name)
    array = rows_first(array, options)
    if array.dtype.kind in "OSUT":
        from ..arrow import frames  # pyarrow is slow to import

        return frames.read_cells(array, options, name)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} holds {array.dtype}; give booleans, real numbers or symbols")
    runs = (array[rows] for rows in runs_of(shape))
    if np.ma.is_masked(array):
        runs = (np.ma.filled(run.astype(np.float64), np.nan) for run in runs)
    return from_runs(shape, map(np.asarray, runs), options, name)


def from_runs(
    shape: Shape,
    runs: Iterator[NDArray[Any]],
    options: Options,
    name: str,
    names: tuple[str, ...] | None = None,
) -> Table:
    """Describe the array of this `table_shape` whose consecutive rows are in `runs`."""
    columns = Columns(math.prod(shape[1:]), names)
    units = choose_units(columns, {}, options, name)
    if takes_symbols(options.visible):
        refuse_one_hot(first := next(runs), name)
        runs = chain([first], runs)
    whole = len(units.positions) == columns.count
    image_shape = shape[1:] if len(shape) == 3 and whole else None
    return Table(units, blocks_of(runs, units), image_shape, n_rows=shape[0])
