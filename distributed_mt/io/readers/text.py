"""Delimited text: CSV, TSV, and values separated by semicolons, bars or spaces."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distributed_mt.data import CHUNK_VALUES
from distributed_mt.errors import InputError
from distributed_mt.io.readers.cells import complaint, numbers
from distributed_mt.io.readers.columns import Units, choose_units
from distributed_mt.io.readers.layout import EMPTY, TEXT, Layout, find_layout
from distributed_mt.io.readers.options import Options
from distributed_mt.io.readers.records import (
    SEPARATOR,
    SPACES,
    Record,
    find_delimiter,
    split_records,
)
from distributed_mt.io.readers.source import Source
from distributed_mt.io.readers.table import NAMES_HINT, Block, Table

_SAMPLE_ROWS = 100
_SUMMARY_WORDS = {"total", "totals", "grand total", "sum", "mean", "average"}


def read(source: Source, options: Options) -> Table:
    lines = _lines(source)
    first_lines = list(islice(lines, _SAMPLE_ROWS))
    delimiter = find_delimiter(first_lines)
    records = split_records(chain(first_lines, lines), delimiter, source.name)
    sample = list(islice(records, _SAMPLE_ROWS))
    layout = find_layout(sample, delimiter == SPACES, options, source.name)
    units = choose_units(layout.columns, layout.set_aside, options, source.name)
    undecided = options.header is None and layout.columns.names is None
    possible_header = sample[layout.first_row].line if undecided else None
    body = _checked(chain(sample[layout.first_row :], records), layout, source.name)
    blocks = _blocks(body, units, options, possible_header, source.name)
    return Table(units, blocks, row_format="line {}", possible_header=possible_header)


def _lines(source: Source) -> Iterator[str]:
    try:
        with io.TextIOWrapper(source.stream, encoding="utf-8-sig") as text:
            yield from text
    except UnicodeDecodeError as error:
        raise InputError(f"{source.name} is not UTF-8 text; save it as UTF-8") from error


def _checked(records: Iterable[Record], layout: Layout, name: str) -> Iterator[Record]:
    """The records, each with exactly one cell per column."""
    width = layout.columns.count
    empty = [at for at, reason in layout.set_aside.items() if reason == EMPTY]
    record = None
    for record in records:
        if record.width != width:
            record = _trimmed(record, width, name)
        for at in empty:
            if record.text.split(SEPARATOR, at + 1)[at].strip():
                raise InputError(
                    f"{name}, line {record.line}, {layout.columns.describe(at)}: this has a "
                    "value, but the rows above have none; fill the column in or empty it"
                )
        yield record
    if record is not None:
        _refuse_summary(record, layout, name)


def _trimmed(record: Record, width: int, name: str) -> Record:
    """The record without the delimiters that trail its last column."""
    if record.width < width or len(record.cells) > width:
        raise InputError(
            f"{name}, line {record.line}: expected {width} cells but found {len(record.cells)}; "
            "give every row one value per column, or remove the line"
        )
    return Record(record.line, SEPARATOR.join(record.text.split(SEPARATOR)[:width]))


def _refuse_summary(last: Record, layout: Layout, name: str) -> None:
    for at, cell in enumerate(last.cells):
        if layout.set_aside.get(at) == TEXT and cell.lower().rstrip(":") in _SUMMARY_WORDS:
            raise InputError(
                f"{name}, line {last.line}: {cell!r} looks like a summary of the rows above; "
                "remove the line, or rename it if it is a row like the others"
            )


def _blocks(
    records: Iterator[Record],
    units: Units,
    options: Options,
    possible_header: int | None,
    name: str,
) -> Iterator[Block]:
    width = units.columns.count
    positions = np.asarray(units.positions)
    while batch := list(islice(records, max(1, CHUNK_VALUES // width))):
        texts = pa.array([record.text for record in batch], pa.large_string())
        cells = pc.split_pattern(texts, SEPARATOR).flatten()
        if len(positions) < width:
            cells = cells.take((np.arange(len(batch))[:, None] * width + positions).ravel())
        values = numbers(cells, options.max_value)
        if (unread := np.flatnonzero(np.isnan(values))).size:
            row, unit = divmod(int(unread[0]), len(positions))
            line = batch[row].line
            raise InputError(
                f"{name}, line {line}, {units.describe(unit)}: "
                f"{complaint(cells[int(unread[0])].as_py())}, or leave the column out with "
                f"{units.drop_option(unit)}{NAMES_HINT if line == possible_header else ''}"
            )
        yield Block(values.reshape(len(batch), -1), [record.line for record in batch])
