"""MATLAB's .mat in version 7.3, which is HDF5. It needs h5py, from the extra `matlab`.

A numeric or logical matrix is read a band of rows at a time, and a sparse one is loaded whole.
Cells, structs, objects, text, complex numbers and links to other files are refused.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from distributed_mt.data.readers.arrays.dense import (
    Shape,
    from_runs,
    rows_first,
    runs_of,
    table_shape,
)
from distributed_mt.data.readers.arrays.variables import Variable, choose_variable
from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.source import DEFLATE_MAX_RATIO, Source
from distributed_mt.data.readers.table import Table
from distributed_mt.errors import InputError

_NUMERIC = {"", "double", "single", "logical"}
_NUMERIC |= {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
_OTHER_CLASSES = {"cell": "a cell array", "struct": "a struct", "char": "text"}
_BAND_VALUES = 1 << 21


def read(source: Source, options: Options) -> Table:
    try:
        import h5py
    except ImportError as error:
        raise InputError(
            f"{source.name} is a MATLAB 7.3 file, which needs h5py; run "
            "pip install 'distributed-mt[matlab]', or save it in MATLAB with -v7"
        ) from error
    with _explaining(source):
        file = source.closing.enter_context(h5py.File(source.stream, "r"))
        variables = [
            _describe(name, file[name])
            for name in file
            if not name.startswith("#") and isinstance(file.get(name, getlink=True), h5py.HardLink)
        ]
        chosen = choose_variable(variables, options, source.name)
        if isinstance(chosen.place, h5py.Group):
            return _read_sparse(chosen, source, options)
        shape = table_shape(chosen.shape, options, source.name)
        _check_claim(chosen.place, source)
    return from_runs(shape, _runs(chosen.place, shape, source, options), options, source.name)


def _explaining(source: Source) -> AbstractContextManager[None]:
    kinds = (OSError, RuntimeError, ValueError, TypeError, LookupError, AttributeError)
    return source.explaining(*kinds, OverflowError, MemoryError)


def _describe(name: str, node: Any) -> Variable:
    kind = _attribute(node, "MATLAB_class", "")
    kind = kind.decode() if isinstance(kind, bytes) else str(kind)
    if kind not in _NUMERIC:
        return Variable(name, (), node, _OTHER_CLASSES.get(kind, "an object"))
    if "MATLAB_sparse" in node.attrs:
        n_rows = int(_attribute(node, "MATLAB_sparse", 0))
        return Variable(name, (n_rows, node["jc"].size - 1), node)
    if not hasattr(node, "shape"):
        return Variable(name, (), node, "a struct")
    if _attribute(node, "MATLAB_empty", 0):  # its values are then its sizes
        return Variable(name, (0, 0), node)
    unusable = "complex numbers" if node.dtype.names else str(node.dtype)
    # HDF5 lists the slowest axis first, and MATLAB lists it last.
    return Variable(name, node.shape[::-1], node, None if node.dtype.kind in "biuf" else unusable)


def _attribute(node: Any, name: str, default: Any) -> Any:
    return np.asarray(node.attrs.get(name, default)).item()


def _check_claim(dataset: Any, source: Source) -> None:
    if dataset.is_virtual or dataset.external:
        raise InputError(f"{source.name} keeps its values in other files; save them in this one")
    # Values that were never written would read as zeros, however many the header claims.
    stored = min(dataset.id.get_storage_size(), source.capacity)
    claimed = math.prod(dataset.shape) * dataset.dtype.itemsize
    if claimed > stored * (DEFLATE_MAX_RATIO if dataset.compression else 1):
        raise source.damaged(
            f"its header claims the shape {dataset.shape[::-1]}, more than it holds"
        )


def _runs(dataset: Any, shape: Shape, source: Source, options: Options) -> Iterator[NDArray[Any]]:
    with _explaining(source):
        # A band is made of whole chunks, so that none is inflated twice.
        depth = dataset.chunks[0 if options.transpose else -1] if dataset.chunks else 1
        step = depth * max(1, _BAND_VALUES // (depth * math.prod(shape[1:])))
        for start in range(0, shape[0], step):
            rows = slice(start, start + step)
            stored = dataset[rows] if options.transpose else dataset[..., rows]
            band = rows_first(stored.T, options)
            yield from (band[run] for run in runs_of(band.shape))


def _read_sparse(chosen: Variable, source: Source, options: Options) -> Table:
    from distributed_mt.data.readers.arrays.sparse import from_parts  # SciPy is slow to import

    parts = {}
    for part, key in {"data": "data", "indices": "ir", "indptr": "jc"}.items():
        parts[part] = np.zeros(0, np.int64)  # a matrix of zeros stores only its offsets
        if key in chosen.place:
            _check_claim(chosen.place[key], source)
            parts[part] = chosen.place[key][...].ravel()
    if parts["data"].dtype.names:
        raise InputError(f"{source.name} holds complex numbers; save booleans or real numbers")
    return from_parts("csc", chosen.shape, parts, source, options)
