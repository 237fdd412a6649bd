"""Tables in memory: arrays, frames, Arrow tables and SciPy sparse matrices."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from ...errors import InputError
from ..arrays import as_array
from .arrays.dense import from_array
from .options import Options
from .table import Table
from .text.sequences import read_strings


def is_table(obj: object) -> bool:
    """Whether this is a frame or a sparse matrix. No library is imported to find out."""
    return is_frame(obj) or _is_instance(obj, "scipy.sparse", "sparray", "spmatrix")


def is_frame(obj: object) -> bool:
    """Whether this has columns with names: as pandas has them, or whatever exports to Arrow."""
    # A pandas Series and xarray's DataArray export too, but as one long column.
    is_array = hasattr(type(obj), "ndim") and not hasattr(type(obj), "columns")
    kinds = {"pandas": "DataFrame", "pyarrow.dataset": "Dataset", "polars": "LazyFrame"}
    is_known = any(_is_instance(obj, *kind) for kind in kinds.items())
    return is_known or (hasattr(obj, "__arrow_c_stream__") and not is_array)


def are_sequences(obj: Any) -> bool:
    """Whether this is a list, or an array of one axis, of strings."""
    flat = isinstance(obj, list | tuple) or getattr(obj, "ndim", None) == 1
    return flat and len(obj) > 0 and all(isinstance(item, str) for item in obj)


def read(obj: Any, options: Options, name: str) -> Table:
    """Describe a table, or anything that NumPy can make an array of. Messages call it `name`."""
    options.require_only(name, axes=not (is_frame(obj) or are_sequences(obj)))
    if are_sequences(obj):
        return read_strings(obj, options, name)
    if is_frame(obj):
        from .arrow import frames  # pyarrow is slow to import

        if _is_instance(obj, "pandas", "DataFrame"):
            return frames.read_frame(obj, options, name)
        is_lazy = _is_instance(obj, "polars", "LazyFrame")
        return frames.read_arrow(obj.collect() if is_lazy else obj, options, name)
    if is_table(obj):
        from .arrays.sparse import from_sparse

        return from_sparse(obj, options, name)
    array = obj if isinstance(obj, np.ma.MaskedArray) else as_array(obj, name)
    if array.ndim == 0:
        raise InputError(
            f"{name} is a {type(obj).__name__}, not a path or a table; "
            "give the name of a file, or an array of (rows, units)"
        )
    return from_array(array, options, name)


def _is_instance(obj: object, module: str, *classes: str) -> bool:
    # An object of a library's class can exist only if the library has been imported.
    loaded = sys.modules.get(module)
    return isinstance(obj, tuple(getattr(loaded, each, ()) for each in classes))
