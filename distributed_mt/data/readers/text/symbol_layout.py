"""Recognising a text table of symbols, and finding its title, header and identifier columns."""

from __future__ import annotations

import string
from collections.abc import Sequence
from statistics import multimode

from ....layers import MAX_STATES, numbered, takes_symbols
from ...symbols import is_blank, position, standard_alphabet
from ..cells import is_mixed_identifier, is_number, is_numeral, is_words
from ..columns import EMPTY, ROW_INDEX, TEXT, Columns
from ..options import Options
from ..strings import identifiers_among_symbols
from ..suspects import is_label
from .layout import HEADER_FIX, Layout, is_row_index, named, note_title
from .records import Record

_ROWS_TO_JUDGE_LETTERS = 5


def find_symbol_layout(sample: Sequence[Record], options: Options, name: str) -> Layout | None:
    """The layout, or None if the units are not symbols."""
    rows = [record.cells for record in sample]
    width = max(multimode(map(len, rows[len(rows) // 2 :])))
    start = next(at for at, row in enumerate(rows) if _fills(row, width, sample[-1].width))
    if options.missing is not None:  # the last cells of most rows may be empty
        width = max(width, *(len(row) for row in rows[start:] if len(row) <= sample[-1].width), 0)
    # A title of as many words as there are columns has a header, with no symbols, below it.
    while start + 3 < len(rows) and _is_foreign(rows[start + 1], rows[start + 2 :], width):
        start += 1
    first = rows[start]
    width = max(width, len(first)) if len(first) <= sample[-1].width else width
    first, *body = [(row + [""] * width)[:width] for row in rows[start:]]
    names = named(rows[start], width)
    cells = list(zip(*(body or [first]), strict=True))
    others = _other_columns(names, cells, options)
    if not _are_symbols(cells, first, others, options):
        return None
    kept = {at: column for at, column in enumerate(cells) if at not in others}
    aside = dict.fromkeys(identifiers_among_symbols(kept, options, name), TEXT)
    aside |= {at: EMPTY for at in kept if not any(kept[at]) and options.missing != "keep"}
    units = [at for at in range(width) if at not in others and at not in aside]
    if not units:
        return None
    header = options.header
    if header is None:
        has_row_names = sample[start].width == width - 1 and 0 not in units  # as R writes them
        top, *below = ([row[at] for at in units] for row in (first, *body))
        header = has_row_names or _is_header(top, below, options, sample[start])
    if header and not body:
        return None
    columns = names if header else Columns(width)
    if header and is_row_index(columns, cells[0]):
        aside[0] = ROW_INDEX
    aside = {at: why for at, why in aside.items() if why != EMPTY or not first[at]}
    note_title(sample[:start])
    return Layout(start + header, columns, aside)


def _fills(cells: list[str], width: int, width_with_gaps: int) -> bool:
    """Whether a row could be the table's header or one of its rows, unlike a title."""
    if len(cells) > width:
        return len(cells) <= width_with_gaps or all(len(cell) <= 1 for cell in cells)
    return len(cells) >= max(min(2, width), width - 1) or all(len(cell) <= 1 for cell in cells)


def _is_foreign(row: list[str], below: list[list[str]], width: int) -> bool:
    """Whether a row of names sits above rows of single letters."""
    letters = [cell for other in below for cell in other if len(cell) == 1]
    return 2 * len(letters) > width * len(below) and all(len(cell) != 1 for cell in row)


def _other_columns(names: Columns, cells: Sequence[Sequence[str]], options: Options) -> set[int]:
    """The columns that are sure not to be read as units without a word from the user."""
    others = names.named_by(options)
    if options.drop_columns is None:
        labels = [at for at, title in enumerate(names.names or ()) if title and is_label(title)]
        others |= {at for at in labels if any(map(is_numeral, cells[at]))}
    return others | ({0} if is_row_index(names, cells[0]) else set())


def _are_symbols(
    cells: Sequence[Sequence[str]], first: list[str], others: set[int], options: Options
) -> bool:
    kept = [column for at, column in enumerate(cells) if at not in others]
    kept = [column for column in kept if not is_mixed_identifier(column)]
    if options.alphabet and options.alphabet != numbered(len(options.alphabet)):
        found = {cell for column in kept for cell in column if not is_numeral(cell)}
        if any(position(x, options.alphabet) is not None for x in found if not is_blank(x)):
            return True
    worded = [column for column in kept if any(map(is_words, column))]
    if takes_symbols(options.visible):
        n_numeric = sum(any(map(is_numeral, column)) for column in kept)
        repeating = [column for column in worded if not _all_differ(column)]
        return bool(worded) and (not n_numeric or len(repeating) > n_numeric)
    # Numbers, or truths, in any column make this a table of numbers with identifiers.
    if any(map(is_number, {cell for column in kept for cell in column})):
        return False
    if any(all(len(cell) <= 1 for cell in column) for column in worded):
        return len(cells[0]) > 1 or list(zip(first, strict=True)) != list(cells)
    repeating = [column for column in worded if not _all_differ(column)]
    symbols = {cell for column in repeating for cell in column}
    return 0 < 2 * len(symbols) <= min(sum(map(len, repeating)), 2 * MAX_STATES)


def _all_differ(column: Sequence[str]) -> bool:
    present = [cell for cell in column if not is_blank(cell)]
    return len(set(present)) == len(present) and any(len(cell) > 1 for cell in present)


def _is_header(first: list[str], body: list[list[str]], options: Options, line: Record) -> bool:
    """Whether the first row names the units: its cells all differ, and none is a symbol."""
    symbols = {cell for row in body for cell in row if not is_blank(cell)}
    alphabet = options.alphabet or standard_alphabet(symbols) or tuple(symbols)
    known = [position(cell, alphabet) is not None for cell in first]
    exact = [cell in symbols or cell in alphabet for cell in first]
    letters = all(len(cell) <= 1 for cell in first)
    spelling = "".join(first)
    in_order = len(first) >= 3 and letters and spelling.upper() in string.ascii_uppercase
    if in_order and not any(exact) and len(body) > 1:
        return True
    gaps = options.missing is not None and any(exact)
    are_values = all(position(cell, alphabet, gaps=gaps) is not None for cell in first)
    if not in_order and (are_values or not body):
        return False
    distinct = len(set(first)) == len(first)
    lengths = set(map(len, alphabet)) or {1}
    telling = len(body) >= _ROWS_TO_JUDGE_LETTERS or spelling.isdecimal() or 1 not in lengths
    if not any(known) and (not letters or (distinct and telling)):
        return True
    if not any(exact) and 2 * sum(len(cell) > max(lengths) for cell in first) > len(first):
        return True
    if letters and not distinct and not any(map(is_numeral, first)):
        return False
    raise line.refusal(f"this could hold names or symbols; {HEADER_FIX}")
