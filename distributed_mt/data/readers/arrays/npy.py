"""NumPy's .npy. Only the header is left to NumPy, so nothing is ever unpickled.

It holds booleans, real numbers, or strings that are each one symbol. Strings are loaded whole.
"""

from __future__ import annotations

import sys
from tokenize import TokenError

import numpy as np
from numpy.lib import format as npy_format

from distributed_mt.data.readers.arrays.loaded import from_array
from distributed_mt.data.readers.arrays.raw import ArrayHeader, load_array, read_array
from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.source import Source
from distributed_mt.data.readers.table import Table
from distributed_mt.errors import InputError

_LONGEST_HEADER = 1 << 16


def read(source: Source, options: Options) -> Table:
    header = read_header(source)
    dtype = header.dtype
    if dtype.kind in "biuf":
        return read_array(source, header, options)
    if dtype.kind in "SU" and dtype.itemsize:
        strings = load_array(source, header)
        if dtype.kind == "U":
            letters = strings.ravel("K").view(np.dtype("u4").newbyteorder(dtype.byteorder))
            if letters.max(initial=0) > sys.maxunicode:
                raise source.damaged("its strings are not Unicode")
        return from_array(strings, options, source.name)
    held = "pickled objects" if dtype.hasobject else "records" if dtype.names else dtype
    raise InputError(f"{source.name} holds {held}; save an array of booleans or real numbers")


def read_header(source: Source) -> ArrayHeader:
    """Read the header at the start of the stream."""
    try:
        if npy_format.read_magic(source.stream) == (1, 0):
            shape, column_major, dtype = npy_format.read_array_header_1_0(source.stream)
        else:
            if int.from_bytes(source.stream.read(4), "little") > _LONGEST_HEADER:
                raise ValueError("NumPy would allocate all that the header claims")
            source.stream.seek(npy_format.MAGIC_LEN)
            shape, column_major, dtype = npy_format.read_array_header_2_0(source.stream)
    except (ValueError, TypeError, SyntaxError, TokenError, IndexError) as error:
        raise source.damaged("its header cannot be read") from error
    return ArrayHeader(shape, dtype, column_major)
