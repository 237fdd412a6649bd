"""MATLAB's .mat in version 4, through SciPy. The matrix is loaded whole."""

from __future__ import annotations

import io
import struct
import warnings

import numpy as np
import scipy.io
import scipy.sparse

from distributed_mt.data.readers.arrays.loaded import from_array
from distributed_mt.data.readers.arrays.sparse import check_claim, from_sparse
from distributed_mt.data.readers.arrays.variables import Variable, choose_variable
from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.source import Source
from distributed_mt.data.readers.table import Table

_FAILURES = (scipy.io.matlab.MatReadError, ValueError, TypeError, LookupError, ArithmeticError)
_ITEM_BYTES = (8, 4, 4, 2, 2, 1)
_SPARSE = 2


def read(source: Source, options: Options) -> Table:
    stream = source.clamped()
    with source.explaining(*_FAILURES, struct.error, OSError, Warning), warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)  # SciPy only warns of a byte order it lacks
        warnings.simplefilter("error", RuntimeWarning)
        _check_sizes(source)
        variables = [
            Variable(name, tuple(map(int, shape)), None, "text" if kind == "char" else None)
            for name, shape, kind in scipy.io.whosmat(stream)
        ]
        chosen = choose_variable(variables, options, source.name)
        matrix = scipy.io.loadmat(stream, variable_names=[chosen.name])[chosen.name]
    if scipy.sparse.issparse(matrix):
        check_claim(matrix.shape, matrix.nnz, source)
        return from_sparse(matrix, options, source.name)
    return from_array(np.asarray(matrix), options, source.name)


def _check_sizes(source: Source) -> None:
    """SciPy skips each matrix by the size in its header, so a negative one would never end."""
    order = "<" if source.stream.read(4).endswith(bytes(2)) else ">"
    start, end = 0, source.stream.seek(0, io.SEEK_END)
    while start < end:
        source.stream.seek(start)
        code, n_rows, n_columns, imaginary, n_letters = struct.unpack(
            f"{order}5I", source.stream.read(20)
        )
        n_values = n_rows * n_columns * (2 if imaginary == 1 and code % 10 != _SPARSE else 1)
        start += 20 + n_letters + n_values * _ITEM_BYTES[code % 100 // 10]
        if start > end:
            raise ValueError(f"its header claims the shape {n_rows, n_columns}, more than it holds")
