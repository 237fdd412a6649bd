"""Tables in memory: arrays, pandas DataFrames, pyarrow tables and SciPy sparse matrices."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from distributed_mt.data.arrays import as_array
from distributed_mt.data.readers.arrays.loaded import from_array
from distributed_mt.data.readers.formats import refuse_transpose, refuse_variable
from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.table import Table
from distributed_mt.errors import InputError


def is_table(obj: object) -> bool:
    """Whether this is a table of pandas, pyarrow or SciPy. None of them is imported to find out."""
    return _is_frame(obj) or _is_arrow(obj) or _is_sparse(obj)


def read(obj: Any, options: Options, name: str) -> Table:
    """Describe a table, or anything that NumPy can make an array of. Messages call it `name`."""
    refuse_variable(options, name)
    if _is_sparse(obj):
        from distributed_mt.data.readers.arrays.sparse import from_sparse

        return from_sparse(obj, options, name)
    if _is_frame(obj):
        from distributed_mt.data.readers.arrow.frames import read_frame

        refuse_transpose(options, name)
        return read_frame(obj, options, name)
    if _is_arrow(obj):
        from distributed_mt.data.readers.arrow.batches import read_batches
        from distributed_mt.data.readers.arrow.rebatching import rebatched

        refuse_transpose(options, name)
        batches = getattr(obj, "to_batches", lambda: [obj])
        return read_batches(lambda: rebatched(batches()), options, name)
    array = obj if isinstance(obj, np.ma.MaskedArray) else as_array(obj, name)
    if array.ndim == 0:
        raise InputError(
            f"{name} is a {type(obj).__name__}, not a path or a table; "
            "give the name of a file, or an array of (rows, units)"
        )
    return from_array(array, options, name)


def _is_frame(obj: object) -> bool:
    return _is_instance(obj, "pandas", "DataFrame")


def _is_arrow(obj: object) -> bool:
    is_dataset = _is_instance(obj, "pyarrow.dataset", "Dataset")
    return is_dataset or _is_instance(obj, "pyarrow", "Table", "RecordBatch")


def _is_sparse(obj: object) -> bool:
    return _is_instance(obj, "scipy.sparse", "sparray", "spmatrix")


def _is_instance(obj: object, module: str, *classes: str) -> bool:
    # An object of a library's class can exist only if the library has been imported.
    loaded = sys.modules.get(module)
    return isinstance(obj, tuple(getattr(loaded, each, ()) for each in classes))
