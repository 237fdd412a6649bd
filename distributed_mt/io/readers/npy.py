"""NumPy's .npy. Only the header is left to NumPy, so nothing is ever unpickled."""

from __future__ import annotations

from tokenize import TokenError

from numpy.lib import format as npy_format

from distributed_mt.errors import InputError
from distributed_mt.io.readers.options import Options
from distributed_mt.io.readers.raw import ArrayHeader, read_array
from distributed_mt.io.readers.source import Source
from distributed_mt.io.readers.table import Table


def read(source: Source, options: Options) -> Table:
    try:
        if npy_format.read_magic(source.stream) == (1, 0):
            shape, column_major, dtype = npy_format.read_array_header_1_0(source.stream)
        else:
            shape, column_major, dtype = npy_format.read_array_header_2_0(source.stream)
    except (ValueError, TypeError, SyntaxError, TokenError) as error:
        raise source.damaged("its header cannot be read") from error
    if dtype.kind not in "biuf":
        held = "pickled objects" if dtype.hasobject else "records" if dtype.names else dtype
        raise InputError(f"{source.name} holds {held}; save an array of booleans or real numbers")
    return read_array(source, ArrayHeader(shape, dtype, column_major), options)
