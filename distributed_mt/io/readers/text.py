"""Delimited text: CSV, TSV, and values separated by semicolons, bars or spaces."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice

from distributed_mt.errors import InputError
from distributed_mt.io.readers.cells import is_number
from distributed_mt.io.readers.columns import choose_units
from distributed_mt.io.readers.layout import EMPTY, TEXT, Layout, find_layout
from distributed_mt.io.readers.lines import source_lines
from distributed_mt.io.readers.options import Options
from distributed_mt.io.readers.records import (
    SEPARATOR,
    SPACES,
    Record,
    count_numbers,
    find_delimiter,
    find_symbol_delimiter,
    split_records,
)
from distributed_mt.io.readers.source import Source
from distributed_mt.io.readers.symbol_layout import find_symbol_layout, may_hold_symbols
from distributed_mt.io.readers.table import Table
from distributed_mt.io.readers.text_values import Converter

_SAMPLE_ROWS = 100
_SUMMARY_WORDS = {"total", "totals", "grand total", "sum", "mean", "average"}


def read(source: Source, options: Options) -> Table:
    name = source.name
    first_lines = list(islice(source_lines(source), _SAMPLE_ROWS))

    def records(delimiter: str) -> Iterator[Record]:
        return split_records(source_lines(source), delimiter, name)

    def sample(delimiter: str) -> list[Record]:
        return list(islice(records(delimiter), _SAMPLE_ROWS))

    delimiter, layout = find_delimiter(first_lines), None
    head = sample(delimiter) if count_numbers(first_lines, delimiter) else []
    if not head or may_hold_symbols(head[-1], options):
        # Where numbers stand apart in the last row, the delimiter that frees them is the one.
        sure = head and any(map(is_number, head[-1].cells))
        between_symbols = delimiter if sure else find_symbol_delimiter(first_lines)
        if options.visible in (None, "categorical") and (rows := sample(between_symbols)):
            layout = find_symbol_layout(rows, options, name)
    symbolic = layout is not None
    if layout is None:
        head = head or sample(delimiter)
        layout = find_layout(head, delimiter == SPACES, options, name)
    else:
        delimiter, head = between_symbols, rows
    units = choose_units(layout.columns, layout.set_aside, options, name)
    undecided = options.header is None and layout.columns.names is None
    reader = Converter(units, options, name, head[layout.first_row].line if undecided else None)

    def body() -> Iterator[Record]:
        return _checked(islice(records(delimiter), layout.first_row, None), layout, name)

    alphabet = options.alphabet or reader.alphabet(body()) if symbolic else None
    return Table(
        units,
        reader.blocks(body(), alphabet),
        row_format="line {}",
        possible_header=reader.possible_header,
        alphabet=alphabet,
    )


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
