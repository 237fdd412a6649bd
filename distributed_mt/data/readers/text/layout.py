"""Finding the title, the header and the identifier columns from a text file's first rows."""

from __future__ import annotations

import re
from collections.abc import Sequence
from statistics import mode, multimode
from typing import NamedTuple

from ....errors import InputError
from ..cells import is_identifier, is_missing, is_number, is_words
from ..columns import EMPTY, ROW_INDEX, TEXT, Columns, logger
from ..options import Options
from .records import Record

HEADER_FIX = "give header=True if it names the columns, or header=False if it holds values"
_ROWS_TO_JUDGE_NAMES = 8


class Layout(NamedTuple):
    """The values start at record `first_row`. `set_aside` says why some columns are not units."""

    first_row: int
    columns: Columns
    set_aside: dict[int, str]


def find_layout(sample: Sequence[Record], spaced: bool, options: Options, name: str) -> Layout:
    """Work out the layout. In a `spaced` file, the words of a title look like cells."""
    rows = [record.cells for record in sample]
    gaps = options.missing is not None
    if options.header is not False and _has_quoted_row_names(sample):
        columns = named(rows[0], sample[1].width)
        return Layout(1, columns, {0: ROW_INDEX} | _set_aside(sample[1:], columns, gaps))
    numeric = _numeric_columns(rows, gaps, name)
    prose = (_is_prose(row, numeric) and not (gaps and all(map(is_missing, row))) for row in rows)
    n_prose = next((at for at, is_prose in enumerate(prose) if not is_prose), 0)
    if n_prose and _are_row_names(rows[n_prose - 1], rows[n_prose:], len(numeric)):
        numeric[0] = False
    header = _find_header(sample, n_prose, numeric, spaced, options)
    note_title(sample[: n_prose if header is None else header])
    first_row = n_prose if header is None else header + 1
    width = len(numeric)
    if header is None and gaps:  # the last cells of most rows may be empty
        width = mode(record.width for record in sample[first_row:])
        if options.missing != "keep":
            width = max(len(record.cells) for record in sample[first_row:] if record.width == width)
    columns = Columns(width) if header is None else named(rows[header], width)
    set_aside = _set_aside(sample[first_row:], columns, gaps)
    if header is None and options.missing == "keep":
        set_aside = {at: reason for at, reason in set_aside.items() if reason != EMPTY}
    return Layout(first_row, columns, set_aside)


def note_title(title: Sequence[Record]) -> None:
    """Give notice that these records are left out."""
    if title:
        first, last = title[0].line, title[-1].line
        lines = f"line {first}" if first == last else f"lines {first} to {last}"
        logger.warning("%s: set aside as a title: %s", title[0].name, lines)


def _numeric_columns(rows: list[list[str]], gaps: bool, name: str) -> list[bool]:
    """For each column of the typical row, whether it mostly holds numbers, or allowed `gaps`."""
    with_numbers = [row for row in rows if any(map(is_number, row))]
    if not with_numbers:
        raise InputError(
            f"{name} has no rows of numbers at its start; give at least one, "
            "with commas, tabs, semicolons or spaces between the values, "
            "or give visible='categorical' for a table of words"
        )
    width = max(multimode(map(len, with_numbers)))
    typical = [row for row in with_numbers if len(row) == width]
    columns = zip(*typical, strict=True)
    if gaps:
        return [2 * sum(map(is_words, column)) <= sum(map(is_number, column)) for column in columns]
    return [2 * sum(map(is_number, column)) >= len(typical) for column in columns]


def _has_quoted_row_names(sample: Sequence[Record]) -> bool:
    """Whether this is R's `write.table`, which quotes all names and has none above the rows'."""
    body = [row for row in sample[1:] if row.is_labelled and row.width == sample[0].width + 1]
    names = {row.cell(0) for row in body if row.cell(row.width - 1)}
    return len(names) == len(sample) - 1 > 0 and (sample[0].width > 1 or body[0].cell(0) == "1")


def _are_row_names(header: list[str], body: list[list[str]], width: int) -> bool:
    """Whether the first column numbers the rows under a header that is one name short."""
    numbers = [int(row[0]) for row in body if row and re.fullmatch(r"\d{1,18}", row[0])]
    is_telling = numbers == sorted(numbers) or len(numbers) >= _ROWS_TO_JUDGE_NAMES
    are_many = len(body) > (3 if 0 in numbers else 1)  # since 0, 1, 2 may well be values
    return len(header) == width - 1 and is_telling and are_many and len(set(numbers)) == len(body)


def _is_prose(row: list[str], numeric: list[bool]) -> bool:
    """Whether a row is a title or a header, as opposed to values, even damaged ones."""
    cells = [cell for at, cell in enumerate(row) if at >= len(numeric) or numeric[at]]
    n_words, n_numbers = sum(map(is_words, cells)), sum(map(is_number, cells))
    if len(row) == len(numeric):
        return n_words > n_numbers
    return n_words >= n_numbers and (any(map(is_words, row)) or len(row) == 1)


def _find_header(
    sample: Sequence[Record], n_prose: int, numeric: list[bool], spaced: bool, options: Options
) -> int | None:
    """The index of the record that names the columns."""
    body = sample[n_prose]
    for at in reversed(range(n_prose)):
        names = _without_comment_mark(sample[at].cells)
        if not _fits(names, numeric, body.width):
            continue
        if options.header is False:
            raise sample[at].refusal("this has names, not values; give header=True or remove it")
        if options.header is None and any(map(is_number, names)) and _numbering(names) is None:
            fix = "give header=True if it names the columns, or else correct it"
            raise sample[at].refusal(f"this mixes words and numbers; {fix}")
        return at
    if options.header is False:
        return None
    misfit = f"there are {{}} names for {len(numeric)} columns; give one name per column".format
    if n_prose and not spaced and (n_names := len(sample[n_prose - 1].cells)) > 1:
        raise sample[n_prose - 1].refusal(f"{misfit(n_names)}, or header=False to skip the line")
    # By default, pandas names the columns 0, 1, 2, ...
    if not options.header and (last := _numbering(body.cells)) is None:
        return None
    if not options.header and (last or 0) <= options.largest:
        raise body.refusal(f"this counts up to {last}, so it may number the columns; {HEADER_FIX}")
    if not _fits(body.cells, numeric, sample[-1].width):
        raise body.refusal(misfit(len(body.cells)))
    return n_prose


def _numbering(row: list[str]) -> int | None:
    """The last number in the row, if there are several and they count up from 0 or 1."""
    found = [cell for cell in row if is_number(cell)]
    for start in (0, 1):
        if len(found) >= 3 and found == [str(start + at) for at in range(len(found))]:
            return start + len(found) - 1
    return None


def _without_comment_mark(names: list[str]) -> list[str]:
    """Undo the "# " that `numpy.savetxt` puts before a header."""
    if names[0] == "#" and len(names) > 1:
        return names[1:]
    return [names[0].removeprefix("# "), *names[1:]]


def _fits(names: list[str], numeric: list[bool], width_with_gaps: int) -> bool:
    # R writes no name above its column of row names.
    lacks_row_names = len(names) == len(numeric) - 1 and len(names) > 1 and not numeric[0]
    return lacks_row_names or len(numeric) <= len(names) <= max(len(numeric), width_with_gaps)


def named(header: list[str], width: int) -> Columns:
    """The columns under a header, which may lack the first names."""
    names = _without_comment_mark(header)
    names = [""] * (width - len(names)) + names
    return Columns(len(names), tuple(names))


def _set_aside(body: Sequence[Record], columns: Columns, gaps: bool) -> dict[int, str]:
    reasons = {}
    rows = [(row.cells, row.width if gaps else len(row.cells)) for row in body]
    whole = [row for row, width in rows if len(row) <= columns.count < 2 * width]
    for at in range(columns.count):
        cells = [row[at] if at < len(row) else "" for row in whole]
        column_name = columns.names[at] if columns.names else None
        if is_identifier(cells):
            reasons[at] = TEXT
        elif cells and not column_name and not any(cells):
            reasons[at] = EMPTY
        elif at == 0 and is_row_index(columns, cells):
            reasons[at] = ROW_INDEX
    return reasons


def is_row_index(columns: Columns, cells: Sequence[str]) -> bool:
    """Whether the first column, with these cells, is an index that pandas saved."""
    unnamed = columns.names is not None and columns.names[0] in ("", "Unnamed: 0")
    return unnamed and all(map(str.isdigit, cells)) and len(set(cells)) == len(cells)
