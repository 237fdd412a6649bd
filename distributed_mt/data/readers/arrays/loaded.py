"""An array that is wholly in memory, whether it holds numbers or text."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from distributed_mt.data.readers.arrays.dense import from_runs, rows_first, runs_of, table_shape
from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.table import Table
from distributed_mt.errors import InputError


def from_array(array: NDArray[Any], options: Options, name: str) -> Table:
    """Describe an array in memory."""
    shape = table_shape(array.shape, options, name)
    array = rows_first(array, options)
    if array.dtype.kind in "OSUT":
        from distributed_mt.data.readers.arrow import frames  # pyarrow is slow to import

        return frames.read_cells(array, options, name)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} holds {array.dtype}; give booleans, real numbers or symbols")
    runs = (array[rows] for rows in runs_of(shape))
    if np.ma.is_masked(array):
        runs = (np.ma.filled(run.astype(np.float64), np.nan) for run in runs)
    return from_runs(shape, map(np.asarray, runs), options, name)
