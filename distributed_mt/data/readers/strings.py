"""Columns whose text is no symbol: identifiers, and whole rows as strings of letters or digits."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from ...errors import InputError
from ...layers import MAX_STATES
from ..symbols import is_blank, position
from .cells import is_identifier, is_mixed_identifier, is_text
from .columns import Columns
from .options import Options

_MAX_COLUMNS = 8
_SEQUENCES_FIX = "convert it to FASTA, or in Python pass the column of sequences as a list"

_RESIDUES = re.compile(r"[A-Z.*?~-]+|[acgtun.-]+")
SEQUENCE_NAME = re.compile(r"(?i)(.*[ _])?seq(uence)?s?")
_SHORTEST, _SHORTEST_BESIDE_UNITS, _SHORTEST_UNALIGNED = 4, 8, 20
_MAX_MEASUREMENTS = 3


def lines_are_sequences(lines: Sequence[str], options: Options) -> bool:
    """Whether each line is a whole sequence, unlike the words of one categorical unit."""
    lines = [line.strip('"') for line in lines if not line.startswith("#")]
    is_named = bool(lines and SEQUENCE_NAME.fullmatch(lines[0]))
    rows, symbols = lines[is_named:], {*options.alphabet, "?"} if options.alphabet else set()
    if rows and all(len(row) >= _SHORTEST and symbols.issuperset(row) for row in rows):
        return not options.header
    if not rows or not all(_RESIDUES.fullmatch(row.upper()) for row in rows):
        return False
    lengths = set(map(len, rows))
    if len(rows) == 1 and not options.focus:  # unlike a stray word
        return min(lengths) >= _SHORTEST_UNALIGNED
    is_long = min(lengths) >= (_SHORTEST_UNALIGNED if len(lengths) > 1 else _SHORTEST_BESIDE_UNITS)
    return _are_sequences(rows, _SHORTEST, is_named or is_long, options) and not options.header


def refuse_strings(
    columns: Columns, cells: Mapping[int, Sequence[str]], options: Options, name: str
) -> None:
    """`cells` are each column's first few. Barcodes beside real units are let through."""
    kept = cells.keys() - columns.named_by(options) if columns.count <= _MAX_COLUMNS else set()
    possible_units = {at for at in kept if not _are_identifiers(cells[at])}
    for at in sorted(kept):
        n_others = len(possible_units - {at})
        if not n_others and _are_digits(cells[at], options):
            raise InputError(
                f"{name}: {columns.describe(at)} seems to hold a string of digits in each cell; "
                "give each a column, with commas or spaces between them (EIGENSTRAT's .geno also "
                "has a line per site, so convert that to PLINK's .bed, as convertf does)"
            )
        is_named = bool(columns.names and SEQUENCE_NAME.fullmatch(columns.names[at]))
        most = 0 if options.drop_columns is not None else _MAX_MEASUREMENTS if is_named else 1
        shortest = _SHORTEST if is_named or not n_others else _SHORTEST_BESIDE_UNITS
        if n_others <= most and _are_sequences(cells[at], shortest, is_named, options):
            rest = f", or read the rest with drop_columns={columns.key(at)}" if n_others else ""
            raise InputError(
                f"{name}: {columns.describe(at)} seems to hold a whole sequence in each cell; "
                f"{_SEQUENCES_FIX}{rest}"
            )


def identifiers_among_symbols(
    cells: Mapping[int, Sequence[str]], options: Options, name: str, *, is_typed: bool = False
) -> list[int]:
    """The columns whose words are unlike the symbols of the rest: they hardly repeat, or they stand
    among single letters. Where columns have types, every cell of such a column must differ."""
    words = {at: {cell for cell in set(cells[at]) if not is_blank(cell)} for at in cells}
    n_columns_with = Counter(word for column in words.values() for word in column)
    n_lettered = sum(max(map(len, column), default=0) == 1 for column in words.values())

    def is_unlike(at: int) -> bool:
        column = words[at]
        if options.alphabet:
            return all(len(w) > 1 and position(w, options.alphabet) is None for w in column)
        is_long = min(map(len, column)) > 1
        is_own = is_long and all(n_columns_with[word] == 1 for word in column)
        n_cells = len(cells[at])
        differ = len(column) == n_cells if is_typed else len(column) > max(1, 0.8 * n_cells)
        if is_long and 2 * n_lettered > len(words) and (differ or is_typed):
            return True
        return len(column) > MAX_STATES or (is_own and (differ or 2 * n_lettered >= len(words)))

    worded = [at for at in cells if is_text(words[at]) or is_mixed_identifier(cells[at])]
    found = list(filter(is_unlike, worded))
    rest = [words[at] for at in words if at not in found]
    lengths = set(map(len, rest[0])) if len(rest) == 1 and not options.alphabet else set()
    if len(lengths) == 1 and min(lengths) >= _SHORTEST_BESIDE_UNITS:
        raise InputError(f"{name} seems to hold a whole sequence in each cell; {_SEQUENCES_FIX}")
    return found


def _are_identifiers(column: Sequence[str]) -> bool:
    return is_identifier(column) and len(set(column)) == len(column) and min(map(len, column)) > 1


def _are_digits(column: Sequence[str], options: Options) -> bool:
    digits, length = set("".join(column)), len(column[0])
    if any(len(cell) != length for cell in column) or not digits <= set("0123456789"):
        return False
    if length >= _SHORTEST_BESIDE_UNITS and digits <= set("012349"):
        return True
    return options.largest == 1 and digits <= set("01") and any("1" in c[:-1] for c in column)


def _are_sequences(column: Sequence[str], shortest: int, is_named: bool, options: Options) -> bool:
    lengths = set(map(len, column))
    if min(lengths) < shortest or set(column) & set(options.alphabet or ()):
        return False
    if is_named:
        return all(_RESIDUES.fullmatch(cell.upper()) for cell in column)
    aligned_or_long = len(lengths) == 1 or min(lengths) >= _SHORTEST_UNALIGNED
    varied = 2 * len(set(column)) > len(column)  # unlike the words of one categorical unit
    return aligned_or_long and varied and all(map(_RESIDUES.fullmatch, column))
