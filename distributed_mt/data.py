"""An immutable table of values in [0, 1], held in its most compact exact form."""

from __future__ import annotations

import hashlib
import numbers
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from distributed_mt.errors import InputError

# Values handled at a time: few enough that the temporaries stay in the processor's cache.
CHUNK_VALUES = 1 << 17
_WHITE = np.float32(255)


class _Form(IntEnum):
    """How values are stored. Each form can hold whatever the ones before it can."""

    BITS = 0
    BYTES = 1
    FLOATS = 2

    @classmethod
    def narrowest(cls, values: NDArray[np.float32]) -> _Form:
        if ((values == 0) | (values == 1)).all():
            return cls.BITS
        if (np.rint(values * _WHITE) / _WHITE == values).all():
            return cls.BYTES
        return cls.FLOATS

    def encode(self, values: NDArray[np.float32]) -> NDArray[Any]:
        if self is _Form.BITS:
            return np.packbits(values != 0, axis=1)
        if self is _Form.BYTES:
            return np.rint(values * _WHITE).astype(np.uint8)
        # Adding zero copies the values and turns -0.0 into 0.0, so equal numbers have equal bytes.
        return values + np.float32(0)

    def view(self, content: bytearray, n_rows: int) -> NDArray[Any]:
        dtype = np.dtype(np.float32 if self is _Form.FLOATS else np.uint8)
        return np.frombuffer(content, dtype).reshape(n_rows, -1)

    def decode(self, stored: NDArray[Any], n_units: int) -> NDArray[np.float32]:
        if self is _Form.BITS:
            stored = np.unpackbits(stored, axis=1, count=n_units)
        values = stored.astype(np.float32, order="C")
        if self is _Form.BYTES:
            values /= _WHITE
        return values


class Data:
    """Rows of values in [0, 1], one column per visible unit.

    Get one from `read_data` or `Data.from_array`. `np.asarray(data)` gives the values as float32,
    (rows, units). A value takes one bit if all are 0 or 1, one byte if all are multiples of
    1/255, and four bytes otherwise.
    """

    __slots__ = ("_columns", "_form", "_image_shape", "_n_units", "_origin", "_stored")

    def __init__(
        self,
        stored: NDArray[Any],
        form: _Form,
        n_units: int,
        columns: tuple[str, ...] | None,
        image_shape: tuple[int, int] | None,
    ) -> None:
        stored.flags.writeable = False
        self._stored = stored
        self._form = form
        self._n_units = n_units
        self._columns = columns
        self._image_shape = image_shape
        self._origin: dict[str, Any] | None = None  # the arguments by which `read_data` gave this

    @classmethod
    def from_array(
        cls,
        values: ArrayLike,
        *,
        columns: Sequence[str] | None = None,
        image_shape: Sequence[int] | None = None,
        name: str = "data",
    ) -> Data:
        """Copy `values`, (rows, units) or (images, height, width). Messages call them `name`."""
        array = _as_table(values, name)
        if array.ndim == 3 and image_shape is None:
            image_shape = array.shape[1:]
        n_units = array[0].size
        blocks = (array[rows].reshape(-1, n_units) for rows in row_chunks(len(array), n_units))
        return cls._from_blocks(blocks, columns=columns, image_shape=image_shape, name=name)

    @classmethod
    def _from_blocks(
        cls,
        blocks: Iterable[NDArray[Any]],
        *,
        columns: Sequence[str] | None,
        image_shape: Sequence[int] | None,
        name: str,
    ) -> Data:
        """Join blocks of equal width, (rows, units), compacting each before taking the next."""
        # A bytearray grows in place, where joining a list of parts would hold the data twice.
        content = bytearray()
        form, n_rows, n_units = _Form.BITS, 0, 0
        for block in blocks:
            if not block.size:
                continue
            values = _as_probabilities(block, n_rows, name)
            if form is not _Form.FLOATS and (needed := _Form.narrowest(values)) > form:
                content, form = _widened(content, form, needed, n_rows, n_units), needed
            content += form.encode(values).tobytes()
            n_rows, n_units = n_rows + len(values), values.shape[1]
        if not n_rows:
            raise InputError(f"{name} has no values; give at least one row and one column")
        return cls(
            form.view(content, n_rows),
            form,
            n_units,
            _checked_columns(columns, n_units, name),
            _checked_image_shape(image_shape, n_units, name),
        )

    @property
    def shape(self) -> tuple[int, int]:
        """(rows, units)."""
        return len(self), self._n_units

    @property
    def n_units(self) -> int:
        """The number of columns."""
        return self._n_units

    @property
    def columns(self) -> tuple[str, ...] | None:
        """The names of the units, if they have any."""
        return self._columns

    @property
    def image_shape(self) -> tuple[int, int] | None:
        """(height, width), if each row is an image."""
        return self._image_shape

    @property
    def is_binary(self) -> bool:
        """Whether every value is 0 or 1."""
        return self._form is _Form.BITS

    def probabilities(self, rows: slice | NDArray[np.integer]) -> NDArray[np.float32]:
        """The chosen rows as a new C-contiguous float32 array, (rows, units)."""
        return self._form.decode(self._stored[rows], self._n_units)

    def unit_means(self) -> NDArray[np.float64]:
        """The mean of each column, (units,)."""
        totals = np.zeros(self._n_units)
        for rows in row_chunks(*self.shape):
            totals += self.probabilities(rows).sum(axis=0, dtype=np.float64)
        return totals / len(self)

    def fingerprint(self) -> str:
        """A SHA-256 of the shape and the values. Column names and the image shape do not count."""
        digest = hashlib.sha256(f"{self._form.name} {len(self)} {self._n_units}\n".encode())
        digest.update(self._stored.astype(self._stored.dtype.newbyteorder("<"), copy=False).data)
        return digest.hexdigest()

    def __len__(self) -> int:
        return len(self._stored)

    def __getitem__(self, rows: slice | ArrayLike) -> Data:
        """The rows chosen by a slice, an index array or a mask."""
        if isinstance(rows, tuple) or not (isinstance(rows, slice) or np.ndim(rows) == 1):
            raise TypeError(
                "Data takes a slice, an index array or a mask of rows; "
                "for single rows or columns, index np.asarray(data)"
            )
        index: Any = rows
        chosen = np.arange(len(self))[index]
        blocks = (self.probabilities(chosen[at]) for at in row_chunks(len(chosen), self._n_units))
        return self._from_blocks(
            blocks, columns=self._columns, image_shape=self._image_shape, name="the selection"
        )

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("Data is stored compactly, so an array of it is always a copy")
        values = self.probabilities(slice(None))
        return values if dtype is None else values.astype(dtype, copy=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Data, (self._stored, self._form, self._n_units, self._columns, self._image_shape)

    def __repr__(self) -> str:
        facts = [f"{len(self):,} rows × {self._n_units:,} units"]
        facts.append("binary" if self.is_binary else "values in [0, 1]")
        if self._image_shape:
            facts.append("{} × {} images".format(*self._image_shape))
        if self._columns:
            more = ", ..." if self._n_units > 3 else ""
            facts.append(f"columns {', '.join(map(repr, self._columns[:3]))}{more}")
        return f"<Data: {', '.join(facts)}>"


def row_chunks(n_rows: int, n_units: int) -> Iterator[slice]:
    """Runs of rows that each hold about `CHUNK_VALUES` values."""
    step = max(1, CHUNK_VALUES // max(1, n_units))
    for start in range(0, n_rows, step):
        yield slice(start, min(start + step, n_rows))


def _widened(content: bytearray, old: _Form, new: _Form, n_rows: int, n_units: int) -> bytearray:
    wider = bytearray()
    for rows in row_chunks(n_rows, n_units):
        wider += new.encode(old.decode(old.view(content, n_rows)[rows], n_units)).tobytes()
    return wider


def _as_table(values: ArrayLike, name: str) -> NDArray[Any]:
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked values; fill them in or remove their rows")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(
            f"{name} has rows of different lengths; give every row one value per unit"
        ) from error
    if array.ndim == 0:
        raise InputError(
            f"{name} is a {type(values).__name__}, not a table; give an array, (rows, units)"
        )
    if array.size == 0:
        raise InputError(f"{name} has no values; give at least one row and one column")
    if array.ndim not in (2, 3):
        raise InputError(
            f"{name} has shape {array.shape}; reshape it to (rows, units) "
            "or (images, height, width)"
        )
    if array.dtype.kind not in "biuf":
        for place, value in np.ndenumerate(array):
            if array.dtype.kind != "O" or not isinstance(value, numbers.Real | np.bool_):
                raise InputError(
                    f"{name} has {str(value)[:40]!r} at index {place}, which is not a real number; "
                    "give booleans or numbers in [0, 1]"
                )
    return array


def _as_probabilities(block: NDArray[Any], first_row: int, name: str) -> NDArray[np.float32]:
    with np.errstate(over="ignore", under="ignore"):
        values = np.ascontiguousarray(block, dtype=np.float32)
    if values.min() >= 0 and values.max() <= 1:
        return values
    row, column = np.argwhere(~((values >= 0) & (values <= 1)))[0]
    value = block[row, column]
    if not np.isfinite(float(value)):
        fix = "fill it in or remove the row"
    elif value < 0:
        fix = "rescale the values to [0, 1], for example (spins + 1) / 2"
    else:
        fix = "divide by the largest possible value (255 for 8-bit images), and drop any labels"
    raise InputError(
        f"{name} has {value!s} at row {first_row + row}, column {column} (counting from 0), "
        f"but values must lie in [0, 1]; {fix}"
    )


def _checked_columns(
    columns: Sequence[str] | None, n_units: int, name: str
) -> tuple[str, ...] | None:
    if columns is None:
        return None
    names = (columns,) if isinstance(columns, str) else tuple(map(str, columns))
    if len(names) != n_units:
        raise InputError(
            f"{name} has {n_units} columns but {len(names)} column names; give one name per column"
        )
    return names


def _checked_image_shape(
    shape: Sequence[int] | None, n_units: int, name: str
) -> tuple[int, int] | None:
    if shape is None:
        return None
    if np.shape(shape) != (2,) or not all(isinstance(n, numbers.Integral) and n > 0 for n in shape):
        raise InputError(f"image_shape={shape!r} is not a height and a width; give two counts")
    height, width = map(int, shape)
    if height * width != n_units:
        raise InputError(
            f"{name} has {n_units} units, but an image of {height} × {width} has {height * width}; "
            "give an image shape that matches"
        )
    return height, width
