"""IDX, the format of MNIST."""

from __future__ import annotations

import struct

import numpy as np

from distributed_mt.data.readers.arrays.raw import ArrayHeader, read_array
from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.source import Source
from distributed_mt.data.readers.table import Table
from distributed_mt.errors import InputError

_DTYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def read(source: Source, options: Options) -> Table:
    try:
        type_code, n_axes = struct.unpack(">2xBB", source.stream.read(4))
        shape = struct.unpack(f">{n_axes}I", source.stream.read(4 * n_axes))
    except struct.error as error:
        raise source.damaged("it ends inside its header") from error
    if n_axes == 1:
        raise InputError(
            f"{source.name} holds one number per item, so it is a file of labels; "
            "give the file of images that goes with it"
        )
    header = ArrayHeader(shape, np.dtype(_DTYPES[type_code]))
    return read_array(source, header, options, max_value=255 if header.dtype == np.uint8 else 1)
