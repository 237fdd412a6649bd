"""Delimited text: CSV, TSV, and values separated by semicolons, bars or spaces."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from distributed_mt.data.readers.columns import IDENTIFIER_NAMES, Columns, choose_units, name_column
from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.source import Source
from distributed_mt.data.readers.strings import MAX_COLUMNS, refuse_strings
from distributed_mt.data.readers.table import Table
from distributed_mt.data.readers.text.cells import is_number
from distributed_mt.data.readers.text.layout import EMPTY, TEXT, Layout, find_layout
from distributed_mt.data.readers.text.lines import source_lines
from distributed_mt.data.readers.text.records import (
    SEPARATOR,
    SPACES,
    Record,
    find_delimiter,
    find_symbol_delimiter,
    split_records,
)
from distributed_mt.data.readers.text.symbol_layout import find_symbol_layout
from distributed_mt.data.readers.text.text_values import Converter
from distributed_mt.errors import InputError
from distributed_mt.layers import takes_numbers

_SAMPLE_ROWS = 100
_SUMMARY_WORDS = {"total", "totals", "grand total", "sum", "mean", "average"}
_KNOWN_HEADER_LENGTH = 100
_OTHER_COLUMNS = 3  # of numbers, beside symbols: an index, a label and a weight

# A delimiter, the first records that it gives, and their layout.
_Reading = tuple[str, list[Record], Layout]


def read(source: Source, options: Options) -> Table:
    name = source.name
    first_lines = list(islice(source_lines(source), _SAMPLE_ROWS))
    judged = _with_known_header(first_lines, options)
    _refuse_strings(source, first_lines, judged)
    symbolic = _as_symbols(source, first_lines, judged)
    delimiter, sample, layout = symbolic or _as_numbers(source, first_lines, judged)
    if options.drop_columns is None:
        layout = _without_empty_identifiers(sample, layout)
    units = choose_units(layout.columns, layout.set_aside, options, name)
    undecided = options.header is None and layout.columns.names is None
    possible_header = sample[layout.first_row].line if undecided else None
    converter = Converter(units, options, name, possible_header)

    def body() -> Iterator[Record]:
        if options.missing == "keep":
            return _checked(_with_empty_rows(source, delimiter, sample, layout), layout, name)
        return _checked(islice(_records(source, delimiter), layout.first_row, None), layout, name)

    alphabet = (options.alphabet or converter.alphabet(body())) if symbolic else None
    names: list[str] = []
    at = name_column(units, lambda at: [row.cell(at) for row in sample[layout.first_row :]])
    blocks = converter.blocks(body() if at is None else _noting(body(), at, names), alphabet)
    return Table(
        units, blocks, row_format="line {}", possible_header=possible_header, alphabet=alphabet,
        names=names,
    )  # fmt: skip


def _with_known_header(first_lines: list[str], options: Options) -> Options:
    """The options by which to judge the layout, if the first line is a header that we know."""
    start = "".join(first_lines[:1])[:_KNOWN_HEADER_LENGTH]
    names = tuple(re.findall(r'[^\s,;"]+', start))
    if not (known := Columns(len(names), names).by_convention()):
        return options
    return replace(options, header=True, drop_columns=(*(options.drop_columns or ()), *known))


def _noting(records: Iterable[Record], at: int, cells: list[str]) -> Iterator[Record]:
    """The records, whose cells in one column are added to `cells` as they pass."""
    for record in records:
        cells.append(record.cell(at))
        yield record


def _refuse_strings(source: Source, first_lines: list[str], options: Options) -> None:
    try:
        rows = [record.cells for record in _sample(source, find_symbol_delimiter(first_lines))]
    except InputError:  # the quotes may make sense with another delimiter
        return
    width = max(map(len, rows[len(rows) // 2 :]), default=0)
    rows = [row for row in rows if len(row) == width]
    if len(rows) > 1 and width <= MAX_COLUMNS:
        # The first row may be a header, so it is not judged. Its cells serve as names if they
        # are not shaped like those below.
        first, *rest = rows
        is_header = not any(map(is_number, first)) and len(first[-1]) != len(rest[0][-1])
        is_header = is_header or any(cell.lower() == "sequence" for cell in first)
        columns = Columns(width, tuple(first) if is_header else None)
        refuse_strings(columns, list(zip(*rest, strict=True)), options, source.name)


def _without_empty_identifiers(sample: list[Record], layout: Layout) -> Layout:
    """Set aside the columns that are named like identifiers but hold nothing."""
    body = sample[layout.first_row :]
    empty = {
        at: EMPTY
        for at, title in enumerate(layout.columns.names or ())
        if title.lower() in IDENTIFIER_NAMES and not any(record.cell(at) for record in body)
    }
    return replace(layout, set_aside=layout.set_aside | empty)


def _with_empty_rows(
    source: Source, delimiter: str, sample: list[Record], layout: Layout
) -> Iterator[Record]:
    """The rows of values, with those whose every value is missing, so that none is shifted."""
    start = sample[layout.first_row].line if layout.first_row else 0
    if layout.columns.names is not None:
        start = sample[layout.first_row - 1].line + 1
    for record in split_records(source_lines(source), delimiter, source.name, empty=True):
        if record.line >= start and (record.width >= layout.columns.count or not record.is_empty):
            yield record


def _as_numbers(source: Source, first_lines: list[str], options: Options) -> _Reading:
    delimiter = find_delimiter(first_lines)
    sample = _sample(source, delimiter)
    return delimiter, sample, find_layout(sample, delimiter == SPACES, options, source.name)


def _as_symbols(source: Source, first_lines: list[str], options: Options) -> _Reading | None:
    if takes_numbers(options.visible) or options.max_value is not None:
        return None
    # Where numbers stand apart in the last row, the delimiter that frees them is the one.
    delimiter, n_numbers = find_delimiter(first_lines), 0
    with suppress(InputError):  # the quotes may make sense with another delimiter
        last = _sample(source, delimiter)[-1:]
        n_numbers = sum(is_number(cell) for record in last for cell in record.cells)
    if options.visible is None and n_numbers > len(options.drop_columns or ()) + _OTHER_COLUMNS:
        return None
    if not n_numbers:
        delimiter = find_symbol_delimiter(first_lines)
    sample = _sample(source, delimiter)
    layout = find_symbol_layout(sample, options, source.name) if sample else None
    return None if layout is None else (delimiter, sample, layout)


def _records(source: Source, delimiter: str) -> Iterator[Record]:
    return split_records(source_lines(source), delimiter, source.name)


def _sample(source: Source, delimiter: str) -> list[Record]:
    return list(islice(_records(source, delimiter), _SAMPLE_ROWS))


def _checked(records: Iterable[Record], layout: Layout, name: str) -> Iterator[Record]:
    """The records, each with exactly one cell per column."""
    width = layout.columns.count
    empty = [at for at, reason in layout.set_aside.items() if reason == EMPTY]
    record = None
    for record in records:
        if record.width != width:
            record = _trimmed(record, width, name)
        for at in empty:
            if record.cell(at):
                raise InputError(
                    f"{name}, line {record.line}, {layout.columns.describe(at)}: this has a "
                    "value, but the rows above have none; fill the column in or empty it"
                )
        yield record
    if record is not None and not layout.columns.by_convention():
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
