"""The compact forms of a table: a bit, a byte or four bytes per value."""

from __future__ import annotations

import resource
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..layers import Layer
from ..machine import usable_memory

# Values handled at a time: few enough that the temporaries stay in the processor's cache.
CHUNK_VALUES = 1 << 17
_ALWAYS_FITS = 1 << 26
_WHITE = np.float32(255)

Rows = slice | NDArray[np.integer]


class Form(IntEnum):
    """How values are stored. Each form of probabilities can hold whatever those before it can."""

    BITS = 0
    BYTES = 1
    FLOATS = 2
    STATES = 3
    REALS = 4

    @classmethod
    def narrowest(cls, values: NDArray[Any]) -> Form:
        if values.dtype == np.uint8:
            return cls.BITS if ((values == 0) | (values == 255)).all() else cls.BYTES
        if ((values == 0) | (values == 1)).all():
            return cls.BITS
        if (np.rint(values * _WHITE) / _WHITE == values).all():
            return cls.BYTES
        return cls.FLOATS

    def encode(self, values: NDArray[Any]) -> NDArray[Any]:
        if self is Form.BITS:
            return np.packbits(values != 0, axis=1)
        if values.dtype == np.uint8:
            return values if self is Form.BYTES else values / _WHITE
        if self is Form.BYTES:
            return np.rint(values * _WHITE).astype(np.uint8)
        if self is Form.STATES:
            return values.astype(np.uint8)
        # Adding zero copies the values and turns -0.0 into 0.0, so equal numbers have equal bytes.
        return values + np.float32(0)

    def view(self, content: bytearray, n_rows: int) -> NDArray[Any]:
        dtype = np.dtype(np.float32 if self in (Form.FLOATS, Form.REALS) else np.uint8)
        return np.frombuffer(content, dtype).reshape(n_rows, -1)

    def decode(self, stored: NDArray[Any], n_units: int) -> NDArray[np.float32]:
        if self is Form.BITS:
            stored = np.unpackbits(stored, axis=1, count=n_units)
        values = stored.astype(np.float32, order="C")
        if self is Form.BYTES:
            values /= _WHITE
        return values


@dataclass(frozen=True)
class Packed:
    """A table of values. A missing one is stored as 0, with its bit in `gaps` set."""

    stored: NDArray[Any]
    form: Form
    n_units: int
    gaps: NDArray[np.uint8] | None

    def __post_init__(self) -> None:
        self.stored.flags.writeable = False

    def __len__(self) -> int:
        return len(self.stored)

    def values(self, rows: Rows) -> NDArray[np.float32]:
        """The chosen rows as a new array, (rows, units), with NaN where a value is missing."""
        values = self.form.decode(self.stored[rows], self.n_units)
        if self.gaps is not None:
            values[np.unpackbits(self.gaps[rows], axis=1, count=self.n_units).view(bool)] = np.nan
        return values


def pack(
    blocks: Iterable[NDArray[Any]], name: str, coding: type[Layer], expected_rows: int = 0
) -> Packed:
    """Join blocks of equal width, (rows, units), compacting each before taking the next.

    A block is float32, or uint8 for probabilities in 255ths. The first shows what a row takes, so
    `expected_rows` that cannot fit are refused at once.
    """
    # A bytearray grows in place, where joining a list of parts would hold the data twice.
    content, gaps = bytearray(), bytearray()
    form = Form.STATES if coding.has_alphabet else Form.REALS if coding.is_continuous else Form.BITS
    n_rows = n_units = n_checked = 0
    for values in blocks:
        if not values.size:
            continue
        n_units = values.shape[1]
        missing = np.isnan(values)
        if gaps or missing.any():
            gaps += bytes(n_rows * -(-n_units // 8) - len(gaps))
            gaps += np.packbits(missing, axis=1).tobytes()
            values = np.where(missing, np.float32(0), values)
        if form < Form.FLOATS and (needed := Form.narrowest(values)) > form:
            content, form = _widened(content, form, needed, n_rows, n_units), needed
        content += form.encode(values).tobytes()
        n_rows += len(values)
        if (n_bytes := len(content) + len(gaps)) > 1.1 * n_checked:
            require_memory(n_bytes * max(n_rows, expected_rows) // n_rows, name)
            n_checked = n_bytes
    if not n_rows:
        raise InputError(f"{name} has no values; give at least one row and one column")
    return Packed(
        form.view(content, n_rows), form, n_units, Form.BITS.view(gaps, n_rows) if gaps else None
    )


def require_memory(n_bytes: int, name: str) -> None:
    """Raise if data of this size could not be held."""
    if n_bytes < _ALWAYS_FITS:
        return
    memory, (limit, _) = usable_memory(), resource.getrlimit(resource.RLIMIT_AS)
    memory = memory if limit == resource.RLIM_INFINITY else min(memory, limit)
    if n_bytes > memory:
        raise InputError(
            f"{name} would take about {n_bytes / 1e9:,.1f} GB of memory, more than this machine "
            f"has ({memory / 1e9:,.1f} GB); give fewer rows or columns, unless it is damaged"
        )


def row_chunks(n_rows: int, n_units: int) -> Iterator[slice]:
    """Runs of rows that each hold about `CHUNK_VALUES` values."""
    step = max(1, CHUNK_VALUES // max(1, n_units))
    for start in range(0, n_rows, step):
        yield slice(start, min(start + step, n_rows))


def _widened(content: bytearray, old: Form, new: Form, n_rows: int, n_units: int) -> bytearray:
    wider = bytearray()
    for rows in row_chunks(n_rows, n_units):
        wider += new.encode(old.decode(old.view(content, n_rows)[rows], n_units)).tobytes()
    return wider
