"""The one path from Arrow batches to a `Table`, for Parquet, Arrow files and tables in memory.

There is a column per unit, or one column of lists of equal length. Text identifiers, dates and a
saved pandas index are set aside, judged from the first batch (at most 1,024 rows). A null is a
missing value. In draws of our own, `draw`, `ladder`, `energy` and `temperature` are set aside, and
weighted draws need `weight_column`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from distributed_mt.data.readers.arrow import arrow_symbols
from distributed_mt.data.readers.arrow.arrow_marks import marked_columns
from distributed_mt.data.readers.arrow.arrow_types import is_list, is_text, is_time, plain
from distributed_mt.data.readers.arrow.arrow_values import Converter
from distributed_mt.data.readers.columns import Columns, Units, choose_units, name_column
from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.source import damaged
from distributed_mt.data.readers.strings import MAX_COLUMNS, refuse_strings
from distributed_mt.data.readers.table import Table
from distributed_mt.data.readers.text import cells
from distributed_mt.errors import InputError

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
    reader = Converter(units, weights, alphabet, options, name)
    names: list[str] = []
    name_at = name_column(units, lambda at: _as_names(sample.column(at)))

    def numbered() -> Iterator[tuple[range, pa.RecordBatch]]:
        start = 0
        for batch in chain([sample], rest):
            names.extend(() if name_at is None else _as_names(batch.column(name_at)))
            yield range(start, start + len(batch)), batch
            start += len(batch)

    if (unit := reader.list_unit(sample)) is None:
        return Table(units, reader.column_blocks(numbered()), alphabet=alphabet, names=names)
    lengths = pc.list_value_length(plain(sample.column(units.positions[unit])))
    first = (lengths if options.missing is None else lengths.drop_null())[:1].to_pylist()
    if not (width := first[0] if first else 0):
        raise InputError(f"{name}, row 0: the list is empty; fill it in or remove the row")
    count = width + len(units.positions) - 1
    elements = Units(_Elements(count), range(count), droppable=False)
    blocks = reader.list_blocks(numbered(), unit, width)
    return Table(elements, blocks, alphabet=alphabet, names=names)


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
    reasons = marked_columns(sample.schema, dropped, weights, name) | columns.by_convention()
    texts = {}
    for at in range(columns.count):
        if at not in dropped and at not in reasons:
            column = plain(sample.column(at))
            if is_time(sample.column(at).type) or is_time(column.type):
                reasons[at] = "dates or times"
            elif is_text(column.type):
                texts[at] = column
    if columns.count <= MAX_COLUMNS and not any(is_list(plain(c).type) for c in sample.columns):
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


def _as_names(column: pa.Array) -> list[str]:
    column = plain(column)
    if not (is_text(column.type) or pa.types.is_integer(column.type)):
        return [""] * len(column)
    return column.cast(pa.large_string()).fill_null("").to_pylist()
