"""An array whose rows follow a header as raw bytes, read a block at a time: IDX, and most .npy."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....errors import InputError
from ...storage import require_memory
from ..options import Options
from ..runs import runs_of
from ..source import Source
from ..table import Table
from .dense import Shape, from_array, from_runs, table_shape

_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def read_idx(source: Source, options: Options) -> Table:
    """IDX, the format of MNIST."""
    try:
        type_code, n_axes = struct.unpack(">2xBB", source.take(4))
        shape = struct.unpack(f">{n_axes}I", source.take(4 * n_axes))
    except struct.error as error:
        raise source.damaged("it ends inside its header") from error
    if n_axes == 1:
        raise InputError(
            f"{source.name} holds one number per item, so it is a file of labels; "
            "give the file of images that goes with it"
        )
    dtype = np.dtype(_IDX_TYPES[type_code])
    table = read_rows(source, shape, dtype, options)
    return replace(table, max_value=255) if dtype == np.uint8 else table


def read_rows(source: Source, stored: Shape, dtype: np.dtype[Any], options: Options) -> Table:
    """Describe the row-major array that starts at the stream's position and runs to its end."""
    n_bytes = math.prod(stored) * dtype.itemsize
    too_short = source.damaged(f"its header claims the shape {stored}, more than it holds")
    if n_bytes > source.size and not source.is_packed:
        raise too_short
    shape = table_shape(stored, options, source.name)

    def runs(slices: Iterator[slice]) -> Iterator[NDArray[Any]]:
        for rows in slices:
            wanted = (rows.stop - rows.start) * n_bytes // stored[0]
            if len(content := source.take(wanted)) < wanted:
                raise too_short
            yield np.frombuffer(content, dtype).reshape(-1, *stored[1:])
        if source.take(1):  # reaching the end also makes a decompressor verify its checksum
            raise source.damaged(f"it holds more than the shape {stored} in its header")

    if not options.transpose:
        return from_runs(shape, runs(runs_of(shape)), options, source.name)
    require_memory(n_bytes, source.name)
    (whole,) = runs(iter([slice(0, stored[0])]))
    return from_array(whole, options, source.name)
