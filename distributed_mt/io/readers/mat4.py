"""MATLAB's .mat in version 4, through SciPy. The matrix is loaded whole."""

from __future__ import annotations

import io
import warnings
from typing import cast

import numpy as np
import scipy.io
import scipy.sparse

from distributed_mt.io.readers.arrays import from_array
from distributed_mt.io.readers.options import Options
from distributed_mt.io.readers.source import Source
from distributed_mt.io.readers.sparse import check_claim, from_sparse
from distributed_mt.io.readers.table import Table
from distributed_mt.io.readers.variables import Variable, choose_variable

_FAILURES = (scipy.io.matlab.MatReadError, ValueError, TypeError, LookupError, ArithmeticError)


def read(source: Source, options: Options) -> Table:
    stream = cast(io.BytesIO, source.clamped())
    with source.explaining(*_FAILURES, OSError, Warning), warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)  # SciPy only warns of a byte order it lacks
        warnings.simplefilter("error", RuntimeWarning)
        variables = []
        for name, shape, kind in scipy.io.whosmat(stream):
            if min(shape, default=0) < 0:
                raise ValueError(f"its header claims the shape {shape}")
            unusable = "text" if kind == "char" else None
            variables.append(Variable(name, tuple(map(int, shape)), None, unusable))
        chosen = choose_variable(variables, options, source.name)
        matrix = scipy.io.loadmat(stream, variable_names=[chosen.name])[chosen.name]
    if scipy.sparse.issparse(matrix):
        check_claim(matrix.shape, matrix.nnz, source)
        return from_sparse(matrix, options, source.name)
    return from_array(np.asarray(matrix), options, source.name)
