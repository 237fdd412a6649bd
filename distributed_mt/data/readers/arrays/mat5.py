"""MATLAB's .mat in versions 5, 6 and 7: a numeric, logical or sparse matrix.

MATLAB stores a matrix by columns, so it is loaded whole unless `transpose=True`. The other
variables' values are never read. Cells, structs, objects, text and complex numbers are refused.

The elements are parsed here because SciPy's compiled reader trusts their tags: one wrong byte can
crash the process or make it allocate gigabytes.
"""

from __future__ import annotations

import io
import math
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from distributed_mt.data.readers.arrays.raw import ArrayHeader, read_array
from distributed_mt.data.readers.arrays.variables import Variable, choose_variable
from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.source import DEFLATE_MAX_RATIO, Source
from distributed_mt.data.readers.table import Table

_HEADER_BYTES = 128
_PIECE_BYTES = 1 << 16
# The types of elements. Names are 1 or 16, and values often have a narrower type than their class.
_DTYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8"}
_DTYPES |= {12: "i8", 13: "u8", 16: "u1"}
_MATRIX, _COMPRESSED = 14, 15
# The classes of arrays, and their flags.
_SPARSE, _OPAQUE = 5, 17
_NUMERIC = range(5, 16)
_OTHER_CLASSES = {1: "a cell array", 2: "a struct", 4: "text", 16: "a function"}
_COMPLEX, _LOGICAL = 0x800, 0x200


def read(source: Source, options: Options) -> Table:
    order = "<" if source.stream.read(_HEADER_BYTES).endswith(b"IM") else ">"
    with source.explaining(struct.error, ValueError, IndexError):
        chosen = choose_variable(list(_variables(source, order)), options, source.name)
        matrix = _Matrix(source, order, chosen.place)
        if matrix.kind == _SPARSE:
            return _read_sparse(matrix, options)
        dtype, n_bytes, padding = matrix.tag()
    if n_bytes != math.prod(matrix.shape) * dtype.itemsize:
        raise source.damaged(f"its header claims the shape {matrix.shape}, but has {n_bytes} bytes")
    header = ArrayHeader(matrix.shape, dtype, column_major=True, padding=padding)
    return read_array(matrix.content, header, options)


def _variables(source: Source, order: str) -> Iterator[Variable]:
    start, end = _HEADER_BYTES, source.stream.seek(0, io.SEEK_END)
    while start < end:
        matrix = _Matrix(source, order, start)
        if matrix.end > end:
            raise ValueError(f"its header claims more for {matrix.name!r} than it holds")
        unusable = "complex numbers" if matrix.flags & _COMPLEX else None
        if matrix.kind not in _NUMERIC:
            unusable = _OTHER_CLASSES.get(matrix.kind, "an object")
        if matrix.name:  # objects keep their contents in a last, nameless variable
            yield Variable(matrix.name, matrix.shape, start, unusable)
        start = matrix.end


def _read_sparse(matrix: _Matrix, options: Options) -> Table:
    from distributed_mt.data.readers.arrays.sparse import from_parts  # SciPy is slow to import

    indices, offsets = matrix.integers(), matrix.integers()
    # MATLAB writes a byte for each logical value, whatever type the tag names.
    values = matrix.element()
    count = int(offsets[-1])
    if matrix.flags & _LOGICAL and len(values) < count:
        values = values.view(np.uint8)
    matrix.content.take(8)  # reaching the end verifies the checksum
    parts = {"data": values[:count], "indices": indices[:count], "indptr": offsets}
    return from_parts("csc", matrix.shape, parts, matrix.content, options)


class _Matrix:
    """The variable at `start`, whose `content` has been read as far as its values."""

    def __init__(self, source: Source, order: str, start: int) -> None:
        source.stream.seek(start)
        code, n_bytes = struct.unpack(f"{order}2I", source.stream.read(8))
        self._order, self.end = order, start + 8 + n_bytes
        stream = io.BufferedReader(_Content(source, n_bytes, compressed=code == _COMPRESSED))
        if code == _COMPRESSED:
            code, inflated = struct.unpack(f"{order}2I", stream.read(8))
            n_bytes = min(8 + inflated, n_bytes * DEFLATE_MAX_RATIO)
        if code != _MATRIX:
            raise ValueError(f"there is no variable at byte {start}")
        self.content = Source(source.name, stream, n_bytes)
        self.flags = int(self.integers()[0])
        self.kind = self.flags & 0xFF
        self.shape = () if self.kind == _OPAQUE else tuple(self.integers().tolist())
        self.name = self.element().tobytes().decode("latin-1")
        if min(self.shape, default=0) < 0:
            raise ValueError(f"its header claims the shape {self.shape}")

    def tag(self) -> tuple[np.dtype[Any], int, int]:
        """The next element's type, its length in bytes, and that of the padding after it."""
        (word,) = struct.unpack(f"{self._order}I", self.content.take(4))
        n_bytes, code = divmod(word, 1 << 16)
        padding = -n_bytes % 4  # up to four bytes share eight with their tag
        if not n_bytes:
            (n_bytes,) = struct.unpack(f"{self._order}I", self.content.take(4))
            padding = -n_bytes % 8
        if code not in _DTYPES:
            raise ValueError(f"it has values of the unknown type {code}")
        if n_bytes > self.content.capacity - self.content.stream.tell():
            raise ValueError("its header claims more than it holds")
        return np.dtype(self._order + _DTYPES[code]), n_bytes, padding

    def element(self) -> NDArray[Any]:
        dtype, n_bytes, padding = self.tag()
        content = self.content.take(n_bytes)
        if len(content) < n_bytes:
            raise ValueError("its header claims more than it holds")
        self.content.take(padding)
        return np.frombuffer(content, np.uint8 if n_bytes % dtype.itemsize else dtype)

    def integers(self) -> NDArray[np.int64]:
        values = self.element()
        if values.dtype.kind not in "iu" or values.itemsize < 4:
            raise ValueError("its sizes or indices are not integers")
        return values.astype(np.int64)


class _Content(io.RawIOBase):
    """The next `n_bytes` of a file, inflated if they are compressed."""

    def __init__(self, source: Source, n_bytes: int, *, compressed: bool) -> None:
        self._stream, self._left, self._position = source.stream, n_bytes, 0
        self._inflater = zlib.decompressobj() if compressed else None

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        piece = self._inflate(len(buffer)) if self._inflater else self._stored(len(buffer))
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)

    def _stored(self, most: int) -> bytes:
        piece = self._stream.read(min(most, self._left))
        self._left -= len(piece)
        return piece

    def _inflate(self, most: int) -> bytes:
        assert self._inflater is not None
        while not self._inflater.eof:
            packed = self._inflater.unconsumed_tail or self._stored(_PIECE_BYTES)
            if piece := self._inflater.decompress(packed, most):
                return piece
            if not packed:
                break  # some writers leave the stream unfinished
        return b""
