"""MATLAB's .mat before version 7.3, through SciPy. The matrix is loaded whole."""

from __future__ import annotations

import math
import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import scipy.io

from ...storage import require_memory
from ..isolating import isolated
from ..options import Options
from ..source import Source
from ..table import Table
from .sparse import from_stored
from .variables import Variable, choose_variable, unusable_matlab_class


def read(source: Source, options: Options) -> Table:
    path = str(source.file)
    chosen = choose_variable(isolated(source, lambda: _variables(path)), options, source.name)
    if chosen.place != "sparse":
        require_memory(math.prod(chosen.shape), source.name)
    return from_stored(isolated(source, lambda: _load(path, chosen.name)), source, options)


def _variables(path: str) -> list[Variable]:
    try:
        found = scipy.io.whosmat(path, appendmat=False)
    except TypeError:  # it fails on a string, a table or another object, so those are skipped
        found = []
        with open(path, "rb") as file:  # noqa: PTH123
            for _, part in scipy.io.matlab.varmats_from_mat(file):
                with suppress(TypeError):
                    found += scipy.io.whosmat(part)
    return [
        Variable(name, tuple(map(int, shape)), kind, unusable_matlab_class(kind))
        for name, shape, kind in found
        if not name.startswith("__")
    ]


def _load(path: str, name: str) -> Any:
    warnings.simplefilter("error", UserWarning)  # SciPy only warns of a byte order that it lacks
    matrix = scipy.io.loadmat(path, appendmat=False, variable_names=[name])[name]
    if isinstance(matrix, str):  # which is how SciPy reports a variable that it could not read
        raise ValueError(matrix)
    # Doubles often hold bits or grey levels, which leave the child process faster as bytes.
    is_real = isinstance(matrix, np.ndarray) and matrix.dtype == np.float64
    return small if is_real and np.array_equal(small := matrix.astype("u1"), matrix) else matrix
