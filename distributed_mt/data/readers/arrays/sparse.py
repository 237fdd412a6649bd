"""A SciPy sparse matrix, made dense a block of rows at a time.

The matrix is held whole, and copied once unless it is in CSR form. Its zeros take as much room in
`Data` as other values do, so a shape that could not fit in this machine's memory is refused. So is
a file that claims over a million rows or units and has fewer than one value for each thousand.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import psutil
import scipy.sparse
from numpy.typing import NDArray

from distributed_mt.data.readers.arrays.dense import Shape, from_runs, runs_of, table_shape
from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.source import Source
from distributed_mt.data.readers.table import Table
from distributed_mt.errors import InputError

# Bytes of working memory: an offset for each row, and the temporaries of one dense row.
_PER_ROW, _PER_UNIT = 16, 64
_ALWAYS_CREDIBLE, _MAX_PER_VALUE = 1 << 20, 1000


def from_sparse(matrix: Any, options: Options, name: str) -> Table:
    """Describe a matrix in any of SciPy's forms. Repeated entries add up, as they do there."""
    shape = _checked_shape(tuple(map(int, matrix.shape)), options, name)
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"{name} holds {matrix.dtype}; give booleans or real numbers")
    by_row = (matrix.T if options.transpose else matrix).tocsr()
    return from_runs(shape, (by_row[rows].toarray() for rows in runs_of(shape)), options, name)


def from_parts(
    form: str, shape: Shape, parts: Mapping[str, NDArray[Any]], source: Source, options: Options
) -> Table:
    """Describe a stored matrix, whose `parts` have the names of SciPy's attributes."""
    check_claim(shape, parts["data"].size, source)
    _checked_shape(shape, options, source.name)
    with source.explaining(ValueError, TypeError, KeyError, IndexError, OverflowError):
        values = parts["data"].astype(parts["data"].dtype.newbyteorder("="), copy=False)
        if form == "coo":
            places = parts["coords"] if "coords" in parts else (parts["row"], parts["col"])
            matrix = scipy.sparse.coo_array((values, tuple(places)), shape=shape)
        elif form == "dia":
            matrix = scipy.sparse.dia_array((values, parts["offsets"]), shape=shape)
        elif form in ("csr", "csc", "bsr"):
            offsets = parts["indptr"]
            build = getattr(scipy.sparse, f"{form}_array")
            matrix = build((values, parts["indices"], offsets), shape=shape)
            # SciPy's compiled code trusts the indices, and it checks no offsets if the last is 0.
            if (offsets[1:] < offsets[:-1]).any() or (matrix.indptr < 0).any():
                raise ValueError("its offsets decrease")
            matrix.check_format(full_check=True)
        else:
            raise ValueError(f"{form!r} is not a form of sparse matrix")
        return from_sparse(matrix, options, source.name)


def check_claim(shape: Shape, n_values: int, source: Source) -> None:
    """A stored shape costs no bytes, so only the number of values can show it to be false."""
    if max(shape, default=0) > max(_ALWAYS_CREDIBLE, _MAX_PER_VALUE * n_values):
        raise source.damaged(f"its header claims the shape {shape} for {n_values} values")


def _checked_shape(stored: Shape, options: Options, name: str) -> Shape:
    if len(stored) != 2:
        raise InputError(f"{name} is a sparse array of shape {stored}; give it as (rows, units)")
    n_rows, n_units = shape = table_shape(stored, options, name)
    needed = n_rows * (n_units // 8 + _PER_ROW) + n_units * _PER_UNIT
    if needed > psutil.virtual_memory().total:
        raise InputError(
            f"{name} claims {n_rows:,} rows of {n_units:,} units, which need {needed / 1e9:,.0f} "
            "GB with their zeros, more than this machine has; give fewer rows or units"
        )
    return shape
