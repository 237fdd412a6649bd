"""Rows of units' values, with their names, their kind and their weights."""

from __future__ import annotations

import copy
import hashlib
import json
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ..errors import InputError
from ..layers import Layer, checked_kind, takes_numbers, takes_symbols
from .arrays import as_table, from_symbols, refuse_one_hot
from .checks import (
    checked_columns,
    checked_missing,
    checked_names,
    checked_weights,
    fitting_image_shape,
)
from .focus import Focus
from .storage import Form, Packed, Rows, pack, row_chunks
from .symbols import spelled
from .values import Block, Content, Interpreter, Wording


class Data:
    """Rows of values, one column per visible unit.

    Get one from `read_data` or `Data.from_array`. `np.asarray(data)` gives the values as
    (rows, units): float32 in [0, 1] for binary units and ±1 for spins, with NaN where one is
    missing, and int8 positions in `alphabet` for categorical units, with -1 where one is missing.
    Those of Gaussian units are float32 too.

    A value takes one bit if all are 0 or 1 or spins, one byte if all are states or multiples of
    1/255, and four bytes otherwise. If any is missing, each takes one bit more.
    """

    __slots__ = (
        "_coding", "_columns", "_focus", "_image_shape", "_names", "_origin", "_packed", "_weights",
    )  # fmt: skip

    def __init__(
        self,
        packed: Packed,
        coding: Layer,
        columns: tuple[str, ...] | None,
        image_shape: tuple[int, int] | None,
        weights: ArrayLike | None = None,
        name: str = "data",
        names: Sequence[str] | None = None,
        focus: Focus | None = None,
    ) -> None:
        self._packed = packed
        self._names, self._focus = checked_names(names, len(packed), name), focus
        self._coding = coding
        self._columns = columns
        self._image_shape = image_shape
        self._weights = checked_weights(weights, len(packed), name)
        self._origin: dict[str, Any] | None = None  # the arguments by which `read_data` gave this

    @classmethod
    def from_array(
        cls,
        values: ArrayLike,
        *,
        columns: Sequence[str] | None = None,
        image_shape: Sequence[int] | None = None,
        name: str = "data",
        visible: str | None = None,
        alphabet: Sequence[str] | None = None,
        missing: str | float | None = None,
        weights: ArrayLike | None = None,
        names: Sequence[str] | None = None,
    ) -> Data:
        """Copy `values`, (rows, units) or (images, height, width). Messages call them `name`.

        `visible`, `alphabet` and `missing` are as in `read_data`, and `weights` and `names` have
        one entry a row. NaN, None and masked values are missing, as is -1 among states if
        `missing` is "keep".
        """
        visible, symbols = checked_kind(visible, alphabet)
        missing = checked_missing(missing)
        array = as_table(values, name, allow_missing=missing is not None)
        if array.dtype.kind == "U":
            if takes_numbers(visible):
                raise InputError(f"{name} holds text; give numbers for visible={visible!r}")
            visible = "categorical"
            array, symbols = from_symbols(array, symbols, name, gaps=missing is not None)
        elif takes_symbols(visible):
            refuse_one_hot(array, name)
        if array.ndim == 3 and image_shape is None:
            image_shape = array.shape[1:]
        row_weights = checked_weights(weights, len(array), name)

        def block(rows: slice) -> Block:
            part = array[rows].reshape(-1, array[0].size)
            if takes_symbols(visible) and missing == "keep":
                part = np.where(part == -1, np.nan, part)
            numbers = range(len(array))[rows]
            return Block(part, numbers, None if row_weights is None else row_weights[rows])

        blocks = map(block, row_chunks(len(array), array[0].size))
        content = Interpreter(Wording(name), visible, symbols, missing).read(blocks)
        names = checked_names(names, len(array), name)
        return cls._from_content(content, columns, image_shape, name, names)

    @classmethod
    def _from_content(
        cls,
        content: Content,
        columns: Sequence[str] | None,
        image_shape: Sequence[int] | None,
        name: str,
        names: Sequence[str] | None = None,
        focus: Focus | None = None,
    ) -> Data:
        """`names` are those of all the rows that were given, those that were left out included."""
        if names is not None and content.kept is not None:
            names = list(compress(names, content.kept))
        units = checked_columns(columns, content.coding.n_units, name)
        shape = fitting_image_shape(image_shape, content.coding.n_units, name)
        return cls(
            content.packed, content.coding, units, shape, content.weights, name, names, focus
        )

    @property
    def shape(self) -> tuple[int, int]:
        """(rows, units)."""
        return len(self), self.n_units

    @property
    def n_units(self) -> int:
        """The number of columns."""
        return self._coding.n_units

    @property
    def columns(self) -> tuple[str, ...] | None:
        """The names of the units, if they have any."""
        return self._columns

    @property
    def names(self) -> tuple[str, ...] | None:
        """The names of the rows, if they have any."""
        return self._names

    @property
    def focus(self) -> Focus | None:
        """The first record of the alignment that this came from, which numbers the residues."""
        return self._focus

    @property
    def image_shape(self) -> tuple[int, int] | None:
        """(height, width), if each row is an image."""
        return self._image_shape

    @property
    def coding(self) -> Layer:
        """The kind and number of the units, and how they are written as bits."""
        return self._coding

    @property
    def visible(self) -> str:
        """The kind of unit: "binary", "spin", "categorical" or "gaussian"."""
        return self._coding.visible

    @property
    def alphabet(self) -> tuple[str, ...] | None:
        """The symbols of categorical units' states."""
        return self._coding.alphabet

    @property
    def weights(self) -> NDArray[np.float64] | None:
        """How much each row counts, (rows,), or None if all count alike."""
        return self._weights

    @property
    def is_binary(self) -> bool:
        """Whether the units are binary, and every value is 0 or 1."""
        return self.visible == "binary" and self.is_certain

    @property
    def is_certain(self) -> bool:
        """Whether no value is a probability strictly between 0 and 1."""
        return self._packed.form in (Form.BITS, Form.STATES, Form.REALS)

    @property
    def has_missing(self) -> bool:
        """Whether any value is missing."""
        return self._packed.gaps is not None

    def with_weights(self, weights: ArrayLike | None) -> Data:
        """The same rows with these weights, (rows,): finite, at least 0, and not all 0."""
        weighted = copy.copy(self)
        weighted._weights = checked_weights(weights, len(self), "data")
        weighted._origin = self._origin
        return weighted

    def probabilities(self, rows: Rows) -> NDArray[np.float32]:
        """The chance that each bit is on, as a new C-contiguous array, (rows, coding.n_bits).

        All the bits of a missing value are NaN.
        """
        return self._coding.stored_as_probabilities(self._packed.values(rows))

    def _compact_probabilities(self, rows: Rows) -> NDArray[Any]:
        """`probabilities`, but as bool or as uint8 in 255ths if that is how they are stored."""
        packed = self._packed
        if self.has_missing or packed.form in (Form.FLOATS, Form.REALS):
            return self.probabilities(rows)
        stored = packed.stored[rows]
        if packed.form is Form.BYTES:
            return np.ascontiguousarray(stored)
        if packed.form is Form.BITS:
            return np.unpackbits(stored, axis=1, count=self.n_units).view(np.bool_)
        return self._coding.to_bits(stored)

    def unit_means(self) -> NDArray[np.float64]:
        """The weighted mean of `probabilities` over the rows that have a value, (n_bits,)."""
        totals, counts = np.zeros((2, self._coding.n_bits))
        largest = 1 if self._weights is None else self._weights.max()
        for rows in row_chunks(len(self), self._coding.n_bits):
            chances = self.probabilities(rows)
            if self._weights is None and not self.has_missing:
                totals += chances.sum(axis=0, dtype=np.float64)
                counts += len(chances)
                continue
            # Sums, unlike matrix products, round alike on every machine.
            shares = 1 if self._weights is None else self._weights[rows, None] / largest
            totals += np.nansum(shares * chances, axis=0, dtype=np.float64)
            counts += (shares * ~np.isnan(chances)).sum(axis=0)
        even = np.full_like(totals, 1 / max(1, len(self._coding.values)))
        return np.divide(totals, counts, out=even, where=counts > 0)

    def fingerprint(self) -> str:
        """A SHA-256 of the values and their coding. Names, image shape and weights do not count."""
        stored, gaps = self._packed.stored, self._packed.gaps
        digest = hashlib.sha256(f"{self._packed.form.name} {len(self)} {self.n_units}\n".encode())
        digest.update(stored.astype(stored.dtype.newbyteorder("<"), copy=False).data)
        if gaps is not None:
            digest.update(gaps.data)
        if self.visible != "binary":
            digest.update(json.dumps([self.visible, self.alphabet]).encode())
        return digest.hexdigest()

    def __len__(self) -> int:
        return len(self._packed)

    def __getitem__(self, rows: slice | ArrayLike) -> Data:
        """The rows chosen by a slice, an index array or a mask."""
        if isinstance(rows, tuple) or not (isinstance(rows, slice) or np.ndim(rows) == 1):
            raise TypeError(
                "Data takes a slice, an index array or a mask of rows; "
                "for single rows or columns, index np.asarray(data)"
            )
        index: Any = rows
        chosen, name = np.arange(len(self))[index], "the selection"
        blocks = (self._packed.values(chosen[at]) for at in row_chunks(len(chosen), self.n_units))
        packed = pack(blocks, name, type(self._coding))
        weights = None if self._weights is None else self._weights[chosen]
        names = self._names and [self._names[at] for at in chosen]
        labels = self._columns, self._image_shape
        return Data(packed, self._coding, *labels, weights, name, names, self._focus)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("Data is stored compactly, so an array of it is always a copy")
        values = self._unit_values(slice(None))
        return values if dtype is None else values.astype(dtype, copy=False)

    def _unit_values(self, rows: Rows) -> NDArray[Any]:
        """The chosen rows of `np.asarray(self)`."""
        if self._coding.has_alphabet and not self.has_missing:
            return self._packed.stored[rows].astype(np.int8)
        return self._coding.stored_as_values(self._packed.values(rows))

    def __reduce__(self) -> tuple[Any, ...]:
        rest = self._weights, "data", self._names, self._focus
        return Data, (self._packed, self._coding, self._columns, self._image_shape, *rest)

    def __repr__(self) -> str:
        facts = [f"{len(self):,} rows × {self.n_units:,} units"]
        if self.alphabet is not None:
            facts.append(f"categorical over {spelled(self.alphabet)}")
        else:
            facts.append(self.visible if self.is_certain else "values in [0, 1]")
        if self.has_missing:
            facts.append("some missing")
        if self._weights is not None:
            facts.append("weighted")
        if self._image_shape:
            facts.append("{} × {} images".format(*self._image_shape))
        if self._columns:
            more = ", ..." if self.n_units > 3 else ""
            facts.append(f"columns {', '.join(map(repr, self._columns[:3]))}{more}")
        return f"<Data: {', '.join(facts)}>"
