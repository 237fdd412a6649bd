"""Whether the text columns of an Arrow table are categorical units, and their alphabet.

Without `visible` or `alphabet` they are if no column holds numbers. The alphabet is then every
symbol in the whole table, sorted, which takes one more pass over it. `-` and `.` are symbols, and
an empty cell, `?` or `NA` is missing, unless the given alphabet has it.

Among symbols, a column is taken for identifiers if it has words where most columns have single
letters, if it has more than 127 different values, or if it repeats no value and shares none with
another column.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from distributed_mt.coding import MOST_STATES
from distributed_mt.errors import InputError
from distributed_mt.io.readers import cells
from distributed_mt.io.readers.arrow_types import cells_of, is_list, is_text, plain
from distributed_mt.io.readers.columns import Columns
from distributed_mt.io.readers.options import Options

_GAPS = {"-", "."}
UNKNOWN = -math.inf


@dataclass(frozen=True)
class Symbols:
    """An alphabet, and the positions of the text columns that are not written in it."""

    alphabet: tuple[str, ...]
    identifiers: Sequence[int]


def find_symbols(
    sample: pa.RecordBatch,
    batches: Callable[[], Iterable[pa.RecordBatch]],
    candidates: Sequence[int],
    columns: Columns,
    options: Options,
    name: str,
) -> Symbols | None:
    """The symbols in the `candidates` columns, or None if the units are numbers."""
    if options.visible not in (None, "categorical"):
        return None
    values = {at: cells_of(sample.column(at)) for at in candidates}
    texts = {at: _distinct(column) for at, column in values.items() if is_text(column.type)}
    if options.alphabet is not None:
        known = set(options.alphabet)
        others = [at for at, seen in texts.items() if _is_foreign(seen, known)]
        return Symbols(options.alphabet, others if len(others) < len(candidates) else [])
    numeric = [at for at in candidates if at not in texts and values[at].type != pa.null()]
    if options.visible is None:
        if numeric or any(cells.is_number(cell) for seen in texts.values() for cell in seen):
            return None
    else:
        numeric += [at for at, seen in texts.items() if _is_numerals(seen)]
    worded = [at for at, seen in texts.items() if seen and at not in numeric]
    if len(worded) <= len(numeric):
        return None
    if any(at not in texts for at in numeric):
        raise InputError(
            f"{name}: {columns.describe(numeric[0])} holds numbers but most columns hold symbols; "
            f"leave it out with drop_columns={columns.key(numeric[0])}"
        )
    seen, counts = _scan(batches(), candidates)
    lists = [at for at in candidates if is_list(plain(sample.column(at)).type)]
    identifiers = [at for at in _identifiers(seen, counts) if at not in lists]
    if lists:
        identifiers = [at for at in worded if at not in lists]
    if not (kept := [seen[at] for at in candidates if at not in identifiers and seen[at]]):
        return None
    return Symbols(_alphabet(set().union(*kept), name), identifiers)


def positions(column: pa.Array, alphabet: Mapping[str, int], numbers: bool) -> NDArray[np.float64]:
    """Each string's place in the alphabet, NaN if it is missing, or else `UNKNOWN`.

    With `numbers`, a numeral that is not a symbol is taken for a position.
    """

    def position(cell: str) -> float:
        if (at := alphabet.get(cell, alphabet.get(cell.strip()))) is not None:
            return at
        if numbers and cell.strip().isdecimal():
            return float(cell)
        return math.nan if _is_missing(cell) else UNKNOWN

    encoded = column.cast(pa.large_string()).fill_null("").dictionary_encode()
    distinct = np.array(list(map(position, encoded.dictionary.to_pylist())), np.float64)
    return distinct[encoded.indices.to_numpy()]


def _is_missing(cell: str) -> bool:
    return cells.is_missing(cell) and cell.strip() not in _GAPS


def _is_numerals(seen: set[str]) -> bool:
    present = [cell for cell in seen if cell not in _GAPS]
    return bool(present) and all(cells.is_number(cell) and not cell.isalpha() for cell in present)


def _is_foreign(seen: set[str], alphabet: set[str]) -> bool:
    """Whether a column holds words that cannot be meant as symbols. A stray letter could be."""
    longest = max(map(len, alphabet))
    strays = all(len(cell) == 1 for cell in seen) and longest == 1
    return not strays and not seen & alphabet and cells.is_identifier(seen)


def _distinct(column: pa.Array) -> set[str]:
    found = column.cast(pa.large_string()).unique().drop_null().to_pylist()
    return {cell.strip() for cell in found if not _is_missing(cell)}


def _scan(
    batches: Iterable[pa.RecordBatch], candidates: Sequence[int]
) -> tuple[dict[int, set[str]], Counter[int]]:
    """Each column's different strings, until there are too many, and its number of strings."""
    seen: dict[int, set[str]] = {at: set() for at in candidates}
    counts: Counter[int] = Counter()
    for batch in batches:
        for at in candidates:
            if len(seen[at]) <= MOST_STATES and is_text((column := cells_of(batch[at])).type):
                seen[at] |= _distinct(column)
                counts[at] += len(column) - column.null_count
    return seen, counts


def _identifiers(seen: Mapping[int, set[str]], counts: Mapping[int, int]) -> list[int]:
    worded = [at for at in seen if any(len(cell) > 1 for cell in seen[at])]
    if 2 * len(worded) < sum(map(bool, seen.values())):
        # A stray word in a column of letters is not a reason to lose the column.
        return [at for at in worded if 2 * sum(len(cell) == 1 for cell in seen[at]) < len(seen[at])]
    uses = Counter(cell for found in seen.values() for cell in found)
    return [
        at
        for at in worded
        if len(seen[at]) > MOST_STATES
        or (len(seen[at]) == counts[at] and all(uses[cell] == 1 for cell in seen[at]))
    ]


def _alphabet(symbols: set[str], name: str) -> tuple[str, ...]:
    alphabet = tuple(sorted(symbols))
    if len(alphabet) > MOST_STATES:
        raise InputError(
            f"{name} has more than {MOST_STATES} different symbols; "
            "leave out any columns of free text with drop_columns, or merge rare symbols"
        )
    if len(alphabet) < 2:
        raise InputError(
            f"{name} has only the symbol {alphabet[0]!r:.40}; "
            "give all the symbols that a unit could take, such as alphabet='ACGT'"
        )
    return alphabet
