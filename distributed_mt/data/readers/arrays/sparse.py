"""A SciPy sparse matrix, which is held whole and made dense a block of rows at a time."""

from __future__ import annotations

from typing import Any

import scipy.io
import scipy.sparse

from ....errors import InputError
from ...storage import require_memory
from ..isolating import isolated
from ..options import Options
from ..runs import runs_of
from ..source import Source
from ..table import Table
from .dense import from_array, from_runs, table_shape

_BYTES_PER_ROW = 16  # of offsets
_ALWAYS_CREDIBLE, _MAX_LENGTH_PER_VALUE = 1 << 20, 1000


def read_npz(source: Source, options: Options) -> Table:
    with source.file.open("rb") as file, source.explaining():
        return from_stored(scipy.sparse.load_npz(file), source, options)


def read_matrix_market(source: Source, options: Options) -> Table:
    require_memory(source.size, source.name)
    with source.file.open("rb") as file:
        file.seek(file.read(4).index(b"%"))  # past any byte-order mark
        return from_stored(isolated(source, lambda: scipy.io.mmread(file)), source, options)


def from_stored(matrix: Any, source: Source, options: Options) -> Table:
    """Describe a matrix from a file, once it is safe to hand to SciPy's compiled code."""
    if not scipy.sparse.issparse(matrix):
        return from_array(matrix, options, source.name)
    # A stored shape costs no bytes, so only the number of values can show it to be false.
    if max(matrix.shape) > max(_ALWAYS_CREDIBLE, _MAX_LENGTH_PER_VALUE * matrix.data.size):
        raise source.damaged(f"its header claims the shape {matrix.shape} for few values")
    with source.explaining():
        if hasattr(matrix, "indptr"):
            if (matrix.indptr[1:] < matrix.indptr[:-1]).any():  # unchecked if the last is 0
                raise ValueError("its offsets decrease")
            matrix.check_format(full_check=True)
        return from_sparse(matrix, options, source.name)


def from_sparse(matrix: Any, options: Options, name: str) -> Table:
    """Describe a matrix in any of SciPy's forms. Repeated entries add up, as they do there."""
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"{name} is a sparse array of {matrix.dtype} with the shape {matrix.shape}; "
            "give booleans or real numbers, as (rows, units)"
        )
    shape = table_shape(tuple(map(int, matrix.shape)), options, name)
    require_memory(shape[0] * _BYTES_PER_ROW, name)
    by_row = (matrix.T if options.transpose else matrix).tocsr()
    return from_runs(shape, (by_row[rows].toarray() for rows in runs_of(shape)), options, name)
