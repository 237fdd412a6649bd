"""Refusing a narrow table that holds each row's units in one string: a sequence, or bits."""

from __future__ import annotations

import re
from collections.abc import Sequence

from distributed_mt.data.readers.columns import Columns
from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.text.cells import is_identifier
from distributed_mt.errors import InputError
from distributed_mt.layers import takes_symbols

MAX_COLUMNS = 8
SEQUENCES_FIX = "convert it to FASTA, or in Python pass the column of sequences as a list"

_RESIDUES = re.compile(r"[A-Z.*?~-]+|[acgtun.-]+")
_SEQUENCE_NAME = re.compile(r"(?i)(.*[ _])?seq(uence)?s?")
_SHORTEST, _SHORTEST_BESIDE_UNITS, _SHORTEST_UNALIGNED = 4, 8, 20
_MAX_MEASUREMENTS = 3


def refuse_strings(
    columns: Columns, cells: Sequence[Sequence[str]], options: Options, name: str
) -> None:
    """`cells` are each column's first few. Barcodes beside real units are let through."""
    keys = [
        key for key in (*(options.drop_columns or ()), options.weight_column) if key is not None
    ]
    kept = set(range(columns.count)) - {at for key in keys for at in columns.matches(key)}
    possible_units = {at for at in kept if not _are_identifiers(cells[at])}
    for at in sorted(kept):
        n_others = len(possible_units - {at})
        if not n_others and _are_bits(cells[at], options):
            raise InputError(
                f"{name}: {columns.describe(at)} seems to hold a string of bits in each cell; "
                "give each bit a column, with commas or spaces between them"
            )
        is_named = bool(columns.names and _SEQUENCE_NAME.fullmatch(columns.names[at]))
        most = 0 if options.drop_columns is not None else _MAX_MEASUREMENTS if is_named else 1
        shortest = _SHORTEST if is_named or not n_others else _SHORTEST_BESIDE_UNITS
        if n_others <= most and _are_sequences(cells[at], shortest, is_named, options):
            rest = f", or read the rest with drop_columns={columns.key(at)}" if n_others else ""
            raise InputError(
                f"{name}: {columns.describe(at)} seems to hold a whole sequence in each cell; "
                f"{SEQUENCES_FIX}{rest}"
            )


def _are_identifiers(column: Sequence[str]) -> bool:
    return is_identifier(column) and len(set(column)) == len(column) and min(map(len, column)) > 1


def _are_bits(column: Sequence[str], options: Options) -> bool:
    if options.max_value is not None or takes_symbols(options.visible):
        return False
    alike = len(set(map(len, column))) == 1 and set("".join(column)) <= set("01")
    return alike and any("1" in cell[:-1] for cell in column)


def _are_sequences(column: Sequence[str], shortest: int, is_named: bool, options: Options) -> bool:
    lengths = set(map(len, column))
    if min(lengths) < shortest or set(column) & set(options.alphabet or ()):
        return False
    if is_named:
        return all(_RESIDUES.fullmatch(cell.upper()) for cell in column)
    aligned_or_long = len(lengths) == 1 or min(lengths) >= _SHORTEST_UNALIGNED
    varied = 2 * len(set(column)) > len(column)  # unlike the words of one categorical unit
    return aligned_or_long and varied and all(map(_RESIDUES.fullmatch, column))
