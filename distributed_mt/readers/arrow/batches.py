"""The one path from Arrow batches to a `Table`, for Parquet, Arrow files and tables in memory.

There is a column per unit, or one column of lists of equal length. Text identifiers, dates and a
saved pandas index are set aside, judged from the first batch (at most 1,024 rows). A null is a
missing value. In draws of our own, `draw`, `ladder`, `energy` and `temperature` are set aside, and
weighted draws need `weight_column`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from distributed_mt.data.symbols import spelled
from distributed_mt.errors import InputError
from distributed_mt.readers.arrow import arrow_symbols
from distributed_mt.readers.arrow.arrow_marks import marked_columns
from distributed_mt.readers.arrow.arrow_types import (
    cells_of,
    is_list,
    is_number,
    is_text,
    is_time,
    plain,
)
from distributed_mt.readers.columns import Columns, Units, choose_units
from distributed_mt.readers.options import Options
from distributed_mt.readers.source import damaged
from distributed_mt.readers.strings import MOST_COLUMNS, refuse_strings
from distributed_mt.readers.table import Block, Table
from distributed_mt.readers.text import cells

BATCH_ROWS = 1024
# What pyarrow raises on a damaged file, besides OSError. It reports a false length as no memory.
FAILURES = (pa.ArrowException, ValueError, OverflowError)

# Each call starts again from the first row.
Batches = Callable[[], Iterable[pa.RecordBatch]]


def read_batches(batches: Batches, options: Options, name: str, *, named: bool = True) -> Table:
    """Describe a table whose batches all have the same columns, though perhaps of other types."""
    rest = filter(len, batches())
    if (sample := next(rest, None)) is None or not sample.num_columns:
        raise InputError(f"{name} has no values; give at least one row and one column")
    try:
        columns = Columns(sample.num_columns, tuple(sample.schema.names) if named else None)
        key = options.weight_column
        weights = [] if key is None else columns.find(key, name, "of weights")
        set_aside, alphabet = _survey(sample, batches, columns, weights, options, name)
    except (pa.ArrowException, UnicodeError) as error:
        raise damaged(name, error) from error
    units = choose_units(columns, set_aside, options, name)
    reader = _Reader(units, weights, alphabet, options, name)
    numbered = _numbered(chain([sample], rest))
    if (unit := reader.list_unit(sample)) is None:
        return Table(units, reader.column_blocks(numbered), alphabet=alphabet)
    lengths = pc.list_value_length(plain(sample.column(units.positions[unit])))
    first = (lengths if options.missing is None else lengths.drop_null())[:1].to_pylist()
    if not (width := first[0] if first else 0):
        raise InputError(f"{name}, row 0: the list is empty; fill it in or remove the row")
    count = width + len(units.positions) - 1
    elements = Units(_Elements(count), range(count), droppable=False)
    return Table(elements, reader.list_blocks(numbered, unit, width), alphabet=alphabet)


def rebatched(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Batches of one schema, with large ones cut and small ones joined."""
    waiting: list[pa.RecordBatch] = []
    n_rows = 0
    for batch in batches:
        for start in range(0, len(batch), BATCH_ROWS):
            part = batch.slice(start, BATCH_ROWS)
            if n_rows + len(part) > BATCH_ROWS:
                yield from _joined(waiting)
                waiting, n_rows = [], 0
            waiting.append(part)
            n_rows += len(part)
    yield from _joined(waiting)


def _joined(batches: list[pa.RecordBatch]) -> list[pa.RecordBatch]:
    if len(batches) < 2:
        return batches
    try:
        return pa.Table.from_batches(batches).combine_chunks().to_batches()
    except pa.ArrowException:  # some dictionaries cannot be merged
        return batches


class _Elements(Columns):
    """The places in a list, and after them the weight column if there is one."""

    def find(self, key: str | int, file_name: str, use: str = "") -> list[int]:
        return [self.count - 1]


def _survey(
    sample: pa.RecordBatch,
    batches: Batches,
    columns: Columns,
    weights: Sequence[int],
    options: Options,
    name: str,
) -> tuple[dict[int, str], tuple[str, ...] | None]:
    """The columns to set aside, each with the reason, and the alphabet if there are symbols."""
    dropped = {at for key in options.drop_columns or () for at in columns.find(key, name)}
    reasons = marked_columns(sample.schema, dropped, weights, name)
    texts = {}
    for at in range(columns.count):
        if at not in dropped and at not in reasons:
            column = plain(sample.column(at))
            if is_time(sample.column(at).type) or is_time(column.type):
                reasons[at] = "dates or times"
            elif is_text(column.type):
                texts[at] = column
    if columns.count <= MOST_COLUMNS and not any(is_list(plain(c).type) for c in sample.columns):
        # Only text can be a sequence, so any number will stand for the other columns.
        found = {at: column.drop_null().to_pylist() for at, column in texts.items()}
        refuse_strings(
            columns, [found.get(at) or ["0"] for at in range(columns.count)], options, name
        )
    taken = {*dropped, *reasons, *weights}
    candidates = [at for at in range(columns.count) if at not in taken]
    symbols = arrow_symbols.find_symbols(sample, batches, candidates, columns, options, name)
    if symbols is not None:
        identifiers = symbols.identifiers
    else:
        identifiers = [at for at in texts if cells.is_identifier(texts[at].drop_null().to_pylist())]
    reasons |= dict.fromkeys(identifiers, "text")
    set_aside = {at: reasons[at] for at in sorted(reasons) if at not in weights}
    return set_aside, symbols.alphabet if symbols else None


def _numbered(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[range, pa.RecordBatch]]:
    start = 0
    for batch in batches:
        yield range(start, start + len(batch)), batch
        start += len(batch)


@dataclass(frozen=True)
class _Reader:
    """Turns the chosen columns of each batch into numbers."""

    units: Units
    weights: Sequence[int]
    alphabet: tuple[str, ...] | None
    options: Options
    name: str

    def list_unit(self, sample: pa.RecordBatch) -> int | None:
        """The unit whose column holds whole rows, if one does."""
        lists: list[int] = []
        others: list[int] = []
        for unit, at in enumerate(self.units.positions):
            column = plain(sample.column(at))
            self._check_type(cells_of(column).type, column.type, unit)
            if at not in self.weights:
                (lists if is_list(column.type) else others).append(unit)
        if lists and (others := sorted(others + lists[1:])):
            raise InputError(
                f"{self.name}: {self.units.describe(lists[0])} holds lists, so it must be the only "
                f"one read; leave the others out, such as with {self.units.drop_option(others[0])}"
            )
        return lists[0] if lists else None

    def column_blocks(self, batches: Iterable[tuple[range, pa.RecordBatch]]) -> Iterator[Block]:
        for rows, batch in batches:
            values = np.empty((len(self.units.positions), len(rows)))
            for unit, at in enumerate(self.units.positions):
                values[unit] = self._numbers(plain(batch.column(at)), unit, rows)
            yield Block(values.T, rows)

    def list_blocks(
        self, batches: Iterable[tuple[range, pa.RecordBatch]], unit: int, width: int
    ) -> Iterator[Block]:
        for rows, batch in batches:
            lists = plain(batch.column(self.units.positions[unit]))
            if not is_list(lists.type):
                raise InputError(
                    f"{self.name}, row {rows[0]} (counting from 0), {self.units.describe(unit)}: "
                    "the rows above hold lists but this does not; give every row a list"
                )
            lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
            # With `missing`, a null list is a row of missing values.
            present = np.asarray(lists.is_valid()) | (self.options.missing is None)
            if (ragged := np.flatnonzero(present & (lengths != width))).size:
                raise InputError(
                    f"{self.name}, row {rows[ragged[0]]} (counting from 0): expected {width} "
                    f"values but found {lengths[ragged[0]]}; give every row one value per unit"
                )
            owners = np.broadcast_to(np.asarray(rows)[present, None], (present.sum(), width)).flat
            values = np.full((len(rows), width + len(self.units.positions) - 1), np.nan)
            flat = self._numbers(cells_of(lists), unit, owners)
            values[present, :width] = flat.reshape(-1, width)
            for other, at in enumerate(self.units.positions):
                if other != unit:
                    values[:, -1] = self._numbers(plain(batch.column(at)), other, rows)
            yield Block(values, rows)

    def _check_type(self, kind: pa.DataType, shown: pa.DataType, unit: int) -> None:
        if not (is_number(kind) or is_text(kind)):
            held = ascii(" ".join(str(shown).split()))[1:-1]
            raise InputError(
                f"{self.name}: {self.units.describe(unit)} holds {held[:60]}; save it as numbers "
                f"or flat lists of them, or leave it out with {self.units.drop_option(unit)}"
            )

    def _numbers(self, column: pa.Array, unit: int, rows: Any) -> NDArray[np.float64]:
        """The values, with NaN where one is missing. `rows` gives each one's row."""
        self._check_type(column.type, column.type, unit)
        symbolic = self.alphabet is not None and self.units.positions[unit] not in self.weights
        if not is_text(column.type):
            if symbolic and self.options.alphabet is None and column.null_count < len(column):
                problem = "the rows above hold symbols but this is a number; correct it"
                raise self._refusal(unit, rows[column.is_valid().index(True).as_py()], problem)
            return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        if symbolic:
            return self._positions(column, unit, rows)
        column = column.cast(pa.large_string())
        values = cells.numbers(column, self.options.max_value)
        unread = np.flatnonzero(np.isnan(values))
        for at, cell in zip(unread, column.take(unread).to_pylist(), strict=True):
            if not cells.is_missing(cell or ""):
                raise self._refusal(unit, rows[at], cells.complaint(cell))
        return values

    def _positions(self, column: pa.Array, unit: int, rows: Any) -> NDArray[np.float64]:
        alphabet = self.alphabet or ()
        values = arrow_symbols.positions(column, alphabet, self.options)
        if (unknown := np.flatnonzero(values == arrow_symbols.UNKNOWN)).size:
            cell = column[int(unknown[0])].as_py()
            problem = f"{cell[:40]!r} is not in the alphabet {spelled(alphabet)}; correct it"
            raise self._refusal(unit, rows[unknown[0]], problem)
        return values

    def _refusal(self, unit: int, row: int, problem: str) -> InputError:
        return InputError(
            f"{self.name}, row {row} (counting from 0), {self.units.describe(unit)}: {problem}, "
            f"or leave the column out with {self.units.drop_option(unit)}"
        )
