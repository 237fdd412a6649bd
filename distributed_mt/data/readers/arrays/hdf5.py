"""HDF5, and MATLAB's .mat in version 7.3, which is HDF5 with the axes in reverse.

A data set is read in bands of rows. A sparse matrix, MATLAB's or AnnData's, is loaded whole.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....errors import InputError
from ...storage import require_memory
from ..options import Options
from ..runs import runs_of
from ..source import Source
from ..table import Table
from .dense import from_runs, rows_first, table_shape
from .variables import Variable, choose_variable, unusable_matlab_class

_BAND_VALUES = 1 << 21


def read(source: Source, options: Options) -> Table:
    is_matlab = source.take(6) == b"MATLAB"
    h5py, path = source.library("h5py", "matlab" if is_matlab else "hdf5"), source.file
    variables: list[Variable] = []

    def visit(name: str, node: Any) -> None:
        is_part = any(name.startswith(f"{each.name}/") for each in variables[-1:])
        if not (is_part or name.startswith("#")) and (found := _describe(name, node, is_matlab)):
            variables.append(found)

    with source.explaining():
        # A file object needs no lock, which some clusters' file systems would refuse.
        stream = source.closing.enter_context(path.open("rb"))
        source.closing.enter_context(h5py.File(stream)).visititems(visit)
        chosen = choose_variable(variables, options, source.name)
        if isinstance(node := chosen.place, h5py.Group):
            return _read_sparse(chosen, source, options)
        _require_values(node, source)
    shape = table_shape(chosen.shape, options, source.name)

    def runs() -> Iterator[NDArray[Any]]:
        axis = -1 if is_matlab != bool(options.transpose) else 0
        depth = node.chunks[axis] if node.chunks else 1  # so that no chunk is inflated twice
        step = depth * max(1, _BAND_VALUES // (depth * math.prod(shape[1:])))
        require_memory(step * math.prod(shape[1:]) * node.dtype.itemsize, source.name)
        for rows in (slice(start, start + step) for start in range(0, shape[0], step)):
            with source.explaining():
                stored = node[..., rows] if axis else node[rows]
            band = rows_first(stored.T if is_matlab else stored, options)
            yield from (band[run] for run in runs_of(band.shape))

    return from_runs(shape, runs(), options, source.name)


def _describe(name: str, node: Any, is_matlab: bool) -> Variable | None:
    """None for a group that only holds other things."""
    if unusable := unusable_matlab_class(_attribute(node, "MATLAB_class")):
        return Variable(name, (), node, unusable)
    if "pandas_type" in node.attrs:
        return Variable(name, (), node, "a DataFrame, for pandas.read_hdf")
    if "MATLAB_sparse" in node.attrs:
        return Variable(name, (int(_attribute(node, "MATLAB_sparse")), node["jc"].size - 1), node)
    if _attribute(node, "encoding-type") in ("csr_matrix", "csc_matrix"):
        return Variable(name, tuple(map(int, node.attrs["shape"])), node)
    if not hasattr(node, "shape"):
        return Variable(name, (), node, "a struct") if is_matlab else None
    if _attribute(node, "MATLAB_empty") == "1":  # its values are then its sizes
        return Variable(name, (0, 0), node)
    held = "records or complex numbers" if node.dtype.names else str(node.dtype)
    shape = (node.shape or ())[:: -1 if is_matlab else 1]
    return Variable(name, shape, node, None if node.dtype.kind in "biuf" else held)


def _attribute(node: Any, name: str) -> str:
    return str(np.asarray(node.attrs.get(name, "")).astype(str).squeeze())


def _require_values(dataset: Any, source: Source) -> None:
    filters = dataset.id.get_create_plist()
    codes = [filters.get_filter(at)[0] for at in range(filters.get_nfilters())]
    if not all(map(source.library("h5py.h5z", "hdf5").filter_avail, codes)):
        raise InputError(f"{source.name} is compressed by a plugin; first import hdf5plugin")
    if dataset.is_virtual or dataset.external:
        raise InputError(f"{source.name} keeps its values in other files; save them in this one")
    # Values that were never written would read as zeros, however many the header claims.
    least = min(1, dataset.size) if codes else dataset.nbytes
    if dataset.id.get_storage_size() < least:
        raise source.damaged(f"its header claims {dataset.size:,} values, more than it holds")


def _read_sparse(chosen: Variable, source: Source, options: Options) -> Table:
    import scipy.sparse  # it is slow to import

    from .sparse import from_stored

    def part(key: str) -> NDArray[Any]:
        if key not in group:  # MATLAB stores only the offsets of a matrix of zeros
            return np.zeros(0, np.int64)
        _require_values(group[key], source)
        require_memory(group[key].nbytes, source.name)
        return group[key][...].ravel()

    group = chosen.place
    keys = ("data", "ir", "jc") if "jc" in group else ("data", "indices", "indptr")
    by_row = _attribute(group, "encoding-type") == "csr_matrix"
    build = scipy.sparse.csr_array if by_row else scipy.sparse.csc_array
    return from_stored(build(tuple(map(part, keys)), shape=chosen.shape), source, options)
