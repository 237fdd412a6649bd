"""NumPy's .npy and .npz, and SciPy's sparse .npz. Nothing is ever unpickled."""

from __future__ import annotations

import math
import sys
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, cast

import numpy as np
from numpy.lib import format as npy_format

from ....errors import InputError
from ...storage import require_memory
from ..options import Options
from ..source import Source
from ..table import Table
from .dense import Shape, from_array
from .streams import read_rows
from .variables import Variable, choose_variable

_SPARSE_MARKS = {"format", "shape", "data"}
_SPARSE_PARTS = {"indices", "indptr", "offsets", "row", "col", "coords"}


def read(source: Source, options: Options) -> Table:
    """Numbers in row-major order are streamed, and any other array is loaded whole."""
    shape, is_column_major, dtype = _header(source)
    if held := _unusable(dtype):
        raise InputError(f"{source.name} holds {held}; save an array of booleans or real numbers")
    if dtype.kind in "biuf" and not is_column_major:
        return read_rows(source, shape, dtype, options)
    require_memory(math.prod(shape) * dtype.itemsize, source.name)
    source.stream.seek(0)
    with source.explaining():
        # Given the stream itself, NumPy might read the compressed file beneath it.
        array = npy_format.read_array(cast(Any, SimpleNamespace(read=source.take)))
        if source.take(1):
            raise ValueError(f"it holds more than the shape {shape} in its header")
    if dtype.kind == "U":
        letters = array.ravel("K").view(np.dtype("u4").newbyteorder(dtype.byteorder))
        if letters.max(initial=0) > sys.maxunicode:
            raise source.damaged("its strings are not Unicode")
    return from_array(array, options, source.name)


def read_npz(source: Source, members: Mapping[str, Source], options: Options) -> Table:
    """One of the archive's arrays, or the sparse matrix that they make up."""
    if members.keys() >= _SPARSE_MARKS and members.keys() & _SPARSE_PARTS:
        from . import sparse  # SciPy is slow to import

        options.require_only(source.name, axes=True)
        require_memory(sum(member.size for member in members.values()), source.name)
        return sparse.read_npz(source, options)
    variables = [
        Variable(name, shape, members[name], _unusable(dtype))
        for name, (shape, _, dtype) in zip(members, map(_header, members.values()), strict=True)
    ]
    return read(choose_variable(variables, options, source.name).place, options)


def _header(source: Source) -> tuple[Shape, bool, np.dtype[Any]]:
    with source.explaining():
        source.stream.seek(0)
        if npy_format.read_magic(source.stream) == (1, 0):
            return npy_format.read_array_header_1_0(source.stream)
        return npy_format.read_array_header_2_0(source.stream)


def _unusable(dtype: np.dtype[Any]) -> str | None:
    if dtype.kind in "biufSU" and dtype.itemsize:
        return None
    return "pickled objects" if dtype.hasobject else "records" if dtype.names else str(dtype)
