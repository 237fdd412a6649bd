"""Delimited text: CSV, TSV, and values separated by semicolons, bars or spaces."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ....errors import InputError
from ....layers import takes_numbers
from ...storage import CHUNK_VALUES
from ..cells import is_number
from ..columns import EMPTY, IDENTIFIER_NAMES, TEXT, Columns, choose_units, name_column
from ..converting import TEXT_TYPE, Batch, Converter
from ..options import Options
from ..source import Source
from ..strings import refuse_strings
from ..table import Table
from .layout import Layout, find_layout
from .records import SEPARATOR, SPACES, Record, Text
from .symbol_layout import find_symbol_layout

_SUMMARY_WORDS = {"total", "totals", "grand total", "sum", "mean", "average"}
_KNOWN_HEADER_LENGTH = 100
_OTHER_COLUMNS = 3  # of numbers, beside symbols: an index, a label and a weight

# A delimiter, the first records that it gives, and their layout.
_Reading = tuple[str, list[Record], Layout]


def read(source: Source, options: Options, delimiter: str | None = None) -> Table:
    name, text = source.name, Text(source, delimiter)
    judged = _with_known_header(text.first_lines, options)
    _refuse_strings(text, judged)
    symbolic = _as_symbols(text, judged)
    delimiter, sample, layout = symbolic or _as_numbers(text, judged)
    body, width = sample[layout.first_row :], layout.columns.count
    for at, title in enumerate(layout.columns.names or () if options.drop_columns is None else ()):
        if title.lower() in IDENTIFIER_NAMES and not any(record.cell(at) for record in body):
            layout.set_aside[at] = EMPTY
    units = choose_units(layout.columns, layout.set_aside, options, name)
    name_at = name_column(units, lambda at: [record.cell(at) for record in body])

    def batches() -> Iterator[Batch]:
        records: Iterator[Record] = islice(text.records(delimiter), layout.first_row, None)
        if options.missing == "keep":
            records = _with_empty_rows(text.records(delimiter, empty=True), sample, layout)
        records = _checked(records, layout)
        while rows := list(islice(records, max(1, CHUNK_VALUES // width))):
            joined = pa.array([row.text for row in rows], TEXT_TYPE)
            cells = pc.split_pattern(joined, SEPARATOR).flatten()
            starts = np.arange(len(rows)) * width
            weights = None if units.weight is None else cells.take(starts + units.weight)
            if len(units.positions) < width:
                cells = cells.take((starts[:, None] + units.positions).ravel())
            names = [] if name_at is None else [row.cell(name_at) for row in rows]
            yield Batch([row.line for row in rows], [cells], weights, names)

    table = Table(
        units, iter(()), describe_row="line {}".format, first_rows=[row.cells for row in body],
        possible_header=None if options.header is False or layout.columns.names else body[0].line,
        n_rows=source.size * len(sample) // sum(len(record.text) + 1 for record in sample),
    )  # fmt: skip
    converter = Converter(table, batches, options, name)
    return converter.symbols(with_numerals=False) if symbolic else converter.numbers()


def _with_known_header(first_lines: list[str], options: Options) -> Options:
    """The options by which to judge the layout, if the first line is a header that we know."""
    start = "".join(first_lines[:1])[:_KNOWN_HEADER_LENGTH]
    names = tuple(re.findall(r'[^\s,;"]+', start))
    if not (known := Columns(len(names), names).by_convention()):
        return options
    return replace(options, header=True, drop_columns=(*options.dropped, *known))


def _refuse_strings(text: Text, options: Options) -> None:
    try:
        rows = [record.cells for record in text.sample(text.symbol_delimiter)]
    except InputError:  # the quotes may make sense with another delimiter
        return
    width = max(map(len, rows[len(rows) // 2 :]), default=0)
    rows = [row for row in rows if len(row) == width]
    if len(rows) > 1:
        # The first row may be a header, so it is not judged. Its cells serve as names if they
        # are not shaped like those below.
        first, *rest = rows
        is_header = not any(map(is_number, first)) and len(first[-1]) != len(rest[0][-1])
        is_header = is_header or any(cell.lower() == "sequence" for cell in first)
        columns = Columns(width, tuple(first) if is_header else None)
        cells = dict(enumerate(zip(*rest, strict=True)))
        refuse_strings(columns, cells, options, text.source.name)


def _with_empty_rows(
    records: Iterator[Record], sample: list[Record], layout: Layout
) -> Iterator[Record]:
    """The rows of values, with those whose every value is missing, so that none is shifted."""
    start = sample[layout.first_row].line if layout.first_row else 0
    if layout.columns.names is not None:
        start = sample[layout.first_row - 1].line + 1
    for record in records:
        if record.line >= start and (record.width >= layout.columns.count or not record.is_empty):
            yield record


def _as_numbers(text: Text, options: Options) -> _Reading:
    delimiter = text.delimiter
    sample = text.sample(delimiter, [c for c in options.missing_cells if not is_number(c)])
    return delimiter, sample, find_layout(sample, delimiter == SPACES, options, text.source.name)


def _as_symbols(text: Text, options: Options) -> _Reading | None:
    if takes_numbers(options.visible) or options.max_value is not None:
        return None
    # Where numbers stand apart in the last row, the delimiter that frees them is the one.
    delimiter, n_numbers = text.delimiter, 0
    with suppress(InputError):  # the quotes may make sense with another delimiter
        last = text.sample(delimiter, options.missing_cells)[-1:]
        n_numbers = sum(is_number(cell) for record in last for cell in record.cells)
    if options.visible is None and n_numbers > len(options.dropped) + _OTHER_COLUMNS:
        return None
    if not n_numbers:
        delimiter = text.symbol_delimiter
    sample = text.sample(delimiter, options.missing_cells)
    layout = find_symbol_layout(sample, options, text.source.name) if sample else None
    return None if layout is None else (delimiter, sample, layout)


def _checked(records: Iterable[Record], layout: Layout) -> Iterator[Record]:
    """The records, each with exactly one cell per column, less any trailing delimiters."""
    width, record = layout.columns.count, None
    empty = [at for at, reason in layout.set_aside.items() if reason == EMPTY]
    for record in records:
        if record.width != width:
            if record.width < width or len(record.cells) > width:
                fix = "give every row one value per column, or remove the line"
                raise record.refusal(f"expected {width} cells but found {len(record.cells)}; {fix}")
            record = replace(record, text=SEPARATOR.join(record.text.split(SEPARATOR)[:width]))
        for at in filter(record.cell, empty):
            cause = f"{layout.columns.describe(at)} has a value, but in the rows above it has none"
            raise record.refusal(f"{cause}; fill the column in or empty it")
        yield record
    if record and not layout.columns.by_convention():
        for at, cell in enumerate(record.cells):
            if layout.set_aside.get(at) == TEXT and cell.lower().rstrip(":") in _SUMMARY_WORDS:
                fix = "remove the line, or rename it if it is a row like the others"
                raise record.refusal(f"{cell!r} looks like a summary of the rows above; {fix}")
