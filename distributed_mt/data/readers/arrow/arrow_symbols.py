"""Whether the text columns of an Arrow table are categorical units, and their alphabet.

Without `visible` or `alphabet` they are if no column holds numbers. The alphabet is then inferred
from every symbol in the whole table, which takes one more pass over it.

Among symbols, a column is taken for identifiers if it has words where most columns have single
letters, if it has more than 127 different values, or if it repeats no value and shares none with
another column.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa

from distributed_mt.data.readers.arrow.arrow_types import cells_of, is_list, is_text, plain
from distributed_mt.data.readers.columns import Columns
from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.strings import SEQUENCES_FIX
from distributed_mt.data.readers.text import cells
from distributed_mt.data.symbols import infer_alphabet, is_blank, position
from distributed_mt.errors import InputError
from distributed_mt.layers import MAX_STATES, takes_numbers

_SHORTEST_SEQUENCE = 8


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
    if takes_numbers(options.visible):
        return None
    values = {at: cells_of(sample.column(at)) for at in candidates}
    texts = {at: _distinct(column) for at, column in values.items() if is_text(column.type)}
    if options.alphabet is not None:
        others = [at for at, seen in texts.items() if _is_foreign(seen, options.alphabet)]
        return Symbols(options.alphabet, others if len(others) < len(candidates) else [])
    numeric = [at for at in candidates if at not in texts and len(values[at].drop_null())]
    if options.visible is None:
        plain_texts = [seen for seen in texts.values() if not cells.is_mixed_identifier(seen)]
        if numeric or any(cells.is_number(cell) for seen in plain_texts for cell in seen):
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
    kept = [at for at in candidates if at not in identifiers and seen[at]]
    if len(kept) < 2 and not lists and not any(len(w) == 1 for at in kept for w in seen[at]):
        _refuse_sequences(seen, columns, name)
    if not kept:
        return None
    return Symbols(infer_alphabet(set().union(*(seen[at] for at in kept)), name), identifiers)


def _is_numerals(seen: set[str]) -> bool:
    return bool(present := seen - {"-"}) and all(map(cells.is_numeral, present))


def _is_foreign(seen: set[str], alphabet: Sequence[str]) -> bool:
    """Whether a column holds words that cannot be meant as symbols. A stray letter could be."""
    unknown = all(len(cell) > 1 and position(cell, alphabet) is None for cell in seen)
    return unknown and cells.is_identifier(seen)


def _distinct(column: pa.Array) -> set[str]:
    found = column.cast(pa.large_string()).unique().drop_null().to_pylist()
    return {cell.strip() for cell in found if not is_blank(cell)}


def _scan(
    batches: Iterable[pa.RecordBatch], candidates: Sequence[int]
) -> tuple[dict[int, set[str]], Counter[int]]:
    """Each column's different strings, until there are too many, and its number of strings."""
    seen: dict[int, set[str]] = {at: set() for at in candidates}
    counts: Counter[int] = Counter()
    for batch in batches:
        for at in candidates:
            if len(seen[at]) <= MAX_STATES and is_text((column := cells_of(batch[at])).type):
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
        if len(seen[at]) > MAX_STATES
        or (len(seen[at]) == counts[at] and all(uses[cell] == 1 for cell in seen[at]))
    ]


def _refuse_sequences(seen: Mapping[int, set[str]], columns: Columns, name: str) -> None:
    for at, words in seen.items():
        lengths = set(map(len, words))
        alike = len(lengths) == 1 and min(lengths) >= _SHORTEST_SEQUENCE
        if alike and all(word.replace("-", "").replace(".", "").isalpha() for word in words):
            raise InputError(
                f"{name}: {columns.describe(at)} seems to hold a whole sequence in each cell; "
                f"{SEQUENCES_FIX}"
            )
