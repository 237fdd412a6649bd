"""Parquet, with a column per unit or one column of lists."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from distributed_mt.errors import InputError
from distributed_mt.io.readers.cells import complaint, is_identifier, numbers
from distributed_mt.io.readers.columns import Columns, Units, choose_units
from distributed_mt.io.readers.options import Options
from distributed_mt.io.readers.source import Source
from distributed_mt.io.readers.table import Block, Table

_BATCH_ROWS = 1024
_BUFFER_BYTES = 1 << 16

# A batch with the numbers of its rows.
_Batch = tuple[range, pa.RecordBatch]


def read(source: Source, options: Options) -> Table:
    batches = _batches(source)
    if (first := next(batches, None)) is None:
        raise InputError(f"{source.name} has no values; give at least one row and one column")
    sample = first[1]
    columns = Columns(sample.num_columns, tuple(sample.schema.names))
    units = choose_units(columns, _set_aside(sample, source), options, source.name)
    types = [_plain(sample.column(at)).type for at in units.positions]
    _check_types(types, units, source.name)
    batches = chain([first], batches)
    if not _is_list(types[0]):
        return Table(units, _column_blocks(batches, units, options, source.name))
    position = units.positions[0]
    width = len(_plain(sample.column(position))[0].as_py() or ())
    if not width:
        raise InputError(f"{source.name}, row 0: the list is empty; fill it in or remove the row")
    elements = Units(Columns(width), range(width), droppable=False)
    return Table(elements, _list_blocks(batches, position, width, source.name))


@contextmanager
def _explaining_damage(source: Source) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, ValueError) as error:
        if isinstance(error, MemoryError):
            raise
        raise source.damaged(error) from error


def _batches(source: Source) -> Iterator[_Batch]:
    with _explaining_damage(source):
        file = pq.ParquetFile(
            source.stream,
            buffer_size=_BUFFER_BYTES,
            pre_buffer=False,
            page_checksum_verification=True,
        )
        n_rows = 0
        for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
            batch.validate(full=True)
            if len(batch):
                yield range(n_rows, n_rows + len(batch)), batch
            n_rows += len(batch)
    if n_rows != file.metadata.num_rows:
        raise source.damaged(f"it claims {file.metadata.num_rows} rows but holds {n_rows}")


def _set_aside(sample: pa.RecordBatch, source: Source) -> dict[int, str]:
    with _explaining_damage(source):
        index = (sample.schema.pandas_metadata or {}).get("index_columns", ())
    reasons = {}
    for at, name in enumerate(sample.schema.names):
        column = _plain(sample.column(at))
        if name in index:
            reasons[at] = "a saved row index"
        elif pa.types.is_temporal(column.type):
            reasons[at] = "dates or times"
        elif _is_text(column.type) and is_identifier(column.drop_null().to_pylist()):
            reasons[at] = "text"
    return reasons


def _check_types(types: list[pa.DataType], units: Units, name: str) -> None:
    for unit, kind in enumerate(types):
        if not (_is_number(kind.value_type if _is_list(kind) else kind) or _is_text(kind)):
            raise InputError(
                f"{name}: {units.describe(unit)} holds {' '.join(str(kind).split())[:60]}; save it "
                f"as numbers or flat lists of them, or leave it out with {units.drop_option(unit)}"
            )
    lists = [unit for unit, kind in enumerate(types) if _is_list(kind)]
    if lists and len(types) > 1:
        other = 1 if lists[0] == 0 else 0
        raise InputError(
            f"{name}: {units.describe(lists[0])} holds lists, so it must be the only one read; "
            f"leave the others out, such as with {units.drop_option(other)}"
        )


def _column_blocks(
    batches: Iterator[_Batch], units: Units, options: Options, name: str
) -> Iterator[Block]:
    for rows, batch in batches:
        values = np.empty((len(units.positions), len(rows)))
        for unit, at in enumerate(units.positions):
            column = _plain(batch.column(at))
            if not _is_text(column.type):
                values[unit] = _floats(column)
                continue
            values[unit] = numbers(column.cast(pa.large_string()), options.max_value)
            if (unread := np.flatnonzero(np.isnan(values[unit]))).size:
                row = int(unread[0])
                raise InputError(
                    f"{name}, row {rows[row]} (counting from 0), {units.describe(unit)}: "
                    f"{complaint(column[row].as_py() or '')}, "
                    f"or leave the column out with {units.drop_option(unit)}"
                )
        yield Block(values.T, rows)


def _list_blocks(
    batches: Iterator[_Batch], position: int, width: int, name: str
) -> Iterator[Block]:
    for rows, batch in batches:
        lists = _plain(batch.column(position))
        lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
        if (ragged := np.flatnonzero(lengths != width)).size:
            raise InputError(
                f"{name}, row {rows[ragged[0]]} (counting from 0): expected {width} values but "
                f"found {lengths[ragged[0]]}; give every row one value per unit"
            )
        yield Block(_floats(lists.flatten()).reshape(len(rows), width), rows)


def _floats(column: pa.Array) -> NDArray[np.float64]:
    """The numbers, with NaN for nulls."""
    return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _plain(column: pa.Array) -> pa.Array:
    """The values behind a categorical or an extension column."""
    if pa.types.is_dictionary(column.type):
        return column.dictionary_decode()
    return column.storage if isinstance(column, pa.ExtensionArray) else column


def _is_number(kind: pa.DataType) -> bool:
    is_real = pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    return is_real or pa.types.is_integer(kind) or kind in (pa.bool_(), pa.null())


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
