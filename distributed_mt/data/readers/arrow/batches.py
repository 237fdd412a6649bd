"""The one path from Arrow batches to a `Table`, for Parquet, Arrow files and tables in memory.

There is a column per unit, or one column of lists of equal length. What is not a unit is judged
from the first 1,024 rows. A null is a missing value.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ....errors import InputError
from ....layers import takes_numbers
from ...storage import require_memory
from ...symbols import is_blank
from ..cells import is_identifier, is_mixed_identifier, is_number, is_numeral
from ..columns import TEXT, Columns, Units, choose_units, name_column
from ..converting import TEXT_TYPE, Batch, Converter
from ..options import Options
from ..strings import identifiers_among_symbols, refuse_strings
from ..table import Table
from .marks import marked_columns

BATCH_ROWS = 1024

# Each call starts again from the first row.
Batches = Callable[[], Iterable[pa.RecordBatch]]


def read_batches(
    batches: Batches, options: Options, name: str, *, named: bool = True, n_rows: int = 0
) -> Table:
    """Describe a table whose batches all have the same columns, though perhaps of other types."""
    if (sample := next(_rebatched(batches()), None)) is None or not sample.num_columns:
        raise InputError(f"{name} has no values; give at least one row and one column")
    require_memory(n_rows * sample.num_columns // 8, name)
    columns = Columns(sample.num_columns, tuple(sample.schema.names) if named else None)
    set_aside, is_symbolic = _survey(sample, columns, options, name)
    units = choose_units(columns, set_aside, options, name)
    name_at = name_column(units, lambda at: _as_text(sample[at]))
    width = _list_width(sample, units, options, name)

    def cells(column: pa.Array, at: int, rows: range) -> pa.Array:
        column = _plain(column)
        if width and at != units.weight:
            column = _elements(column, width, rows, options, name)
        if column.type not in (TEXT_TYPE, pa.bool_(), pa.null()) and not _is_real(column.type):
            held = ascii(" ".join(str(column.type).split()))[1:-1]
            raise InputError(
                f"{name}: {columns.describe(at)} holds {held[:60]}; save it as numbers or flat "
                f"lists of them, or leave it out with drop_columns={columns.key(at)}"
            )
        return column

    def converted() -> Iterator[Batch]:
        rows = range(0)
        for batch in _rebatched(batches()):
            rows = range(rows.stop, rows.stop + len(batch))
            weights = None if (at := units.weight) is None else cells(batch[at], at, rows)
            try:  # plain numbers are gathered in one call
                tensor = batch.select(list(units.positions)).to_tensor(null_to_nan=True)
                parts = [pa.array(tensor.to_numpy().ravel())]
            except pa.ArrowException:
                parts = [cells(batch[at], at, rows) for at in units.positions]
            yield Batch(rows, parts, weights, () if name_at is None else _as_text(batch[name_at]))

    elements = replace(units, columns=Columns(width), positions=range(width), droppable=False)
    table = Table(elements if width else units, iter(()), n_rows=n_rows)
    converter = Converter(table, converted, options, name)
    return converter.symbols(with_numerals=True) if is_symbolic else converter.numbers()


def _rebatched(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The batches, with large ones cut, and small ones joined if their types agree."""
    waiting = None
    for batch in filter(len, batches):
        if waiting is not None:
            try:
                batch = pa.concat_batches([waiting, batch])
            except pa.ArrowException:
                yield waiting
        *whole, waiting = (batch.slice(at, BATCH_ROWS) for at in range(0, len(batch), BATCH_ROWS))
        if len(waiting) == BATCH_ROWS:
            whole, waiting = [*whole, waiting], None
        yield from whole
    yield from () if waiting is None else [waiting]


def _survey(
    sample: pa.RecordBatch, columns: Columns, options: Options, name: str
) -> tuple[dict[int, str], bool]:
    """The columns to set aside, each with the reason, and whether the rest hold symbols."""
    reasons = marked_columns(sample, columns, options, name) | columns.by_convention()
    taken = {*reasons, *columns.named_by(options)}
    kept = {at: _plain(sample[at]) for at in range(columns.count) if at not in taken}
    lists = [at for at in kept if _is_list(kept[at].type)]
    kept |= {at: _plain(kept[at].flatten()) for at in lists}
    texts = {
        at: [cell for cell in _as_text(column) if cell and cell not in options.missing_cells]
        for at, column in kept.items()
        if column.type == TEXT_TYPE
    }
    if not lists:  # only text can be a sequence, so any number will stand for the other columns
        refuse_strings(columns, {at: texts.get(at) or ["0"] for at in kept}, options, name)
    n_numeric = sum(at not in texts and kept[at].null_count < len(kept[at]) for at in kept)
    scalars = {at: cells for at, cells in texts.items() if at not in lists}
    if _are_symbols(texts, n_numeric, options):
        aside = scalars if lists else identifiers_among_symbols(texts, options, name, is_typed=True)
        if len(aside) < (len(kept) if options.alphabet else sum(map(bool, texts.values()))):
            return reasons | dict.fromkeys(aside, TEXT), True
    return reasons | {at: TEXT for at in scalars if is_identifier(scalars[at])}, False


def _are_symbols(texts: Mapping[int, Sequence[str]], n_numeric: int, options: Options) -> bool:
    if options.alphabet or takes_numbers(options.visible):
        return bool(options.alphabet)
    found = [{cell for cell in set(cells) if not is_blank(cell)} for cells in texts.values()]
    if options.visible is None:
        cells = set[str]().union(*(seen for seen in found if not is_mixed_identifier(seen)))
        return any(found) and not n_numeric and not any(map(is_number, cells))
    n_numerals = sum(bool(seen - {"-"}) and all(map(is_numeral, seen - {"-"})) for seen in found)
    return sum(map(bool, found)) - n_numerals > n_numeric + n_numerals


def _list_width(sample: pa.RecordBatch, units: Units, options: Options, name: str) -> int:
    """The length of the lists if one column holds whole rows, and otherwise 0."""
    lists = [unit for unit, at in enumerate(units.positions) if _is_list(_plain(sample[at]).type)]
    if lists and len(units.positions) > 1:
        raise InputError(
            f"{name}: {units.describe(lists[0])} holds lists, so it must be the only one read; "
            f"leave the others out, such as with {units.drop_option(int(lists[0] == 0))}"
        )
    if not lists:
        return 0
    first = pc.list_value_length(_plain(sample[units.positions[0]])).drop_null()[:1].to_pylist()
    if not any(first):
        raise InputError(f"{name}, row 0: the list is empty; fill it in or remove the row")
    return first[0]


def _elements(lists: pa.Array, width: int, rows: range, options: Options, name: str) -> pa.Array:
    """The lists' elements. With `missing`, a null list is a row of missing values."""
    is_list = _is_list(lists.type)
    lengths = (
        pc.list_value_length(lists).fill_null(0).to_numpy() if is_list else np.zeros(len(rows))
    )
    present = np.asarray(lists.is_valid()) | (options.missing is None) | (not is_list)
    if (ragged := np.flatnonzero(present & (lengths != width))).size:
        raise InputError(
            f"{name}, row {rows[ragged[0]]} (counting from 0): expected {width} values but found "
            f"{lengths[ragged[0]]:.0f}; give every row a list with one value per unit"
        )
    if present.all():
        return _plain(lists.flatten())
    kept = np.repeat(present, width)
    return _plain(lists.flatten()).take(pa.array(kept.cumsum() - 1, mask=~kept))


def _plain(column: pa.Array) -> pa.Array:
    """The values behind a categorical or an extension column, with text in one type."""
    if isinstance(column, pa.DictionaryArray):
        return _plain(column.dictionary).take(column.indices)
    if isinstance(column, pa.StringArray | pa.StringViewArray):
        return column.cast(TEXT_TYPE)
    return _plain(column.storage) if isinstance(column, pa.ExtensionArray) else column


def _as_text(column: pa.Array) -> list[str]:
    column = _plain(column)
    if column.type != TEXT_TYPE and not pa.types.is_integer(column.type):
        return [""] * len(column)
    return pc.utf8_trim_whitespace(column.cast(TEXT_TYPE)).fill_null("").to_pylist()


def _is_real(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def _is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
