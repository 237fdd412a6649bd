"""Aligned sequences, wherever they come from, as a table of states.

They are gone through twice: to find their alphabet and any insertions, and then to convert them.
"""

from __future__ import annotations

import string
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from distributed_mt.data import CHUNK_VALUES
from distributed_mt.data.readers.columns import Columns, choose_units, logger
from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.table import Block, Table
from distributed_mt.data.symbols import DNA, PROTEIN, RNA, spelled
from distributed_mt.data.values import KEEP_HINT
from distributed_mt.errors import InputError

_GAPS = "-.~"
_WILDCARDS = "XN?*"
_INSERTIONS = string.ascii_lowercase + "."  # as A2M and A3M write them
_NUCLEOTIDES = "ACGTUN"
_AMINO_ACIDS_ONLY = "EFILPQ"  # the others also stand for sets of nucleotides
_UNKNOWN, _INVALID = -1, -2


class Record(NamedTuple):
    """A sequence, with the number and the name by which messages point at it."""

    number: int
    label: str
    letters: bytes


@dataclass(frozen=True)
class Alignment:
    """Records that can be gone through more than once."""

    records: Callable[[], Iterator[Record]]
    name: str
    row_format: str

    def place(self, record: Record) -> str:
        label = f" (record {record.label[:40]!r})" if record.label else ""
        return f"{self.name}, {self.row_format.format(record.number)}{label}"


@dataclass(frozen=True)
class _Survey:
    """The characters to delete, and the length and each character's count once that is done."""

    insertions: bytes
    length: int
    counts: NDArray[np.int64]


def are_sequences(source: Any) -> bool:
    """Whether this is a list, or an array of one axis, of strings."""
    flat = isinstance(source, list | tuple) or getattr(source, "ndim", None) == 1
    return flat and len(source) > 0 and all(isinstance(item, str) for item in source)


def read_strings(strings: Iterable[str], options: Options, name: str) -> Table:
    def records() -> Iterator[Record]:
        return (Record(at, "", text.strip().encode()) for at, text in enumerate(strings))

    return read(Alignment(records, name, "sequence {} (counting from 0)"), options)


def read(alignment: Alignment, options: Options) -> Table:
    name = alignment.name
    if options.alphabet and not all(len(s) == 1 and s.isascii() for s in options.alphabet):
        raise InputError(
            f"{name} has a letter per site, but the alphabet is {spelled(options.alphabet)}; "
            "give an alphabet of single ASCII characters"
        )
    survey = _survey(alignment, options.alphabet or ())
    alphabet = options.alphabet or _infer_alphabet(survey.counts)
    codes = _codes(alphabet)
    _settle_unknown(codes, survey.counts, alphabet, options, name)
    units = choose_units(Columns(survey.length), {}, options, name)

    def blocks() -> Iterator[Block]:
        for batch in _batches(alignment, alphabet):
            joined = b"".join(record.letters for record in batch).translate(None, survey.insertions)
            letters = np.frombuffer(joined, np.uint8).reshape(len(batch), survey.length)
            letters = letters[:, np.asarray(units.positions)]
            states = codes[letters]
            if (states < 0).any():
                row, unit = np.argwhere(states < 0)[0]
                fix = "correct it" if options.alphabet else "correct it or give another alphabet"
                if states[row, unit] == _UNKNOWN:
                    fix += f", or give missing='drop'{KEEP_HINT}"
                raise InputError(
                    f"{alignment.place(batch[row])}, {units.describe(unit)}: "
                    f"{chr(letters[row, unit])!a} is not in the alphabet {spelled(alphabet)}; "
                    f"{fix}"
                )
            yield Block(states, [record.number for record in batch])

    return Table(units, blocks(), row_format=alignment.row_format, alphabet=alphabet)


def _batches(alignment: Alignment, alphabet: tuple[str, ...]) -> Iterator[list[Record]]:
    """The records, without any closing stop sign."""
    batch, size = [], 0
    for record in alignment.records():
        if record.letters.endswith(b"*") and "*" not in alphabet:
            record = record._replace(letters=record.letters[:-1])
        batch.append(record)
        size += len(record.letters) + 1
        if size >= CHUNK_VALUES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _survey(alignment: Alignment, alphabet: tuple[str, ...]) -> _Survey:
    """Lower case marks insertions if the sequences align without it, and it comes with dots
    (A2M) or they do not align with it (A3M)."""
    case_matters = any(symbol in _INSERTIONS for symbol in alphabet)
    insertions = b"" if case_matters else _INSERTIONS.encode()
    counts = np.zeros(256, np.int64)
    lengths: list[int] = []  # the first record's, with and without insertions
    odd: list[Record | None] = [None, None]  # the first record that differs in each
    for batch in _batches(alignment, alphabet):
        letters = b"".join(record.letters for record in batch)
        counts += np.bincount(np.frombuffer(letters, np.uint8), minlength=256)
        for record in batch:
            own = [len(record.letters), len(record.letters.translate(None, insertions))]
            lengths = lengths or own
            if own != lengths:
                odd = [odd[at] or (record if own[at] != lengths[at] else None) for at in (0, 1)]
    if not counts.any():
        raise InputError(f"{alignment.name} has no sequences; give at least one")
    n_lower = 0 if case_matters else _count(counts, string.ascii_lowercase)
    mixed = n_lower and _count(counts, string.ascii_uppercase)
    if mixed and not odd[1] and (odd[0] or _count(counts, ".")):
        notice = "%s: set aside as insertions, as in A2M and A3M: dots and %s lower-case letters"
        logger.warning(notice, alignment.name, f"{n_lower:,}")
        counts[list(insertions)] = 0
        return _Survey(insertions, lengths[1], counts)
    if odd[0]:
        # In an A3M file, the record at fault is the one that still differs without insertions.
        at = 1 if mixed and odd[1] and odd[1].number > odd[0].number else 0
        record = odd[at] or odd[0]
        raise InputError(
            f"{alignment.place(record)}: this has "
            f"{len(record.letters.translate(None, insertions if at else b''))} sites but the first "
            f"sequence has {lengths[at]}, so they are not aligned; align them first"
        )
    if mixed:
        notice = "%s: read as upper case, not as insertions: %s lower-case letters"
        logger.warning(notice, alignment.name, f"{n_lower:,}")
    return _Survey(b"", lengths[0], counts)


def _count(counts: NDArray[np.int64], characters: str) -> int:
    return int(counts[list(set(characters.encode()))].sum())


def _infer_alphabet(counts: NDArray[np.int64]) -> tuple[str, ...]:
    def count(letters: str) -> int:
        return _count(counts, letters + letters.lower())

    n_letters = count(string.ascii_uppercase) - count("X")
    if 100 * count(_AMINO_ACIDS_ONLY) > n_letters or 4 * count(_NUCLEOTIDES) < 3 * n_letters:
        return PROTEIN
    return RNA if count("U") > count("T") else DNA


def _codes(alphabet: tuple[str, ...]) -> NDArray[np.float32]:
    """The state for each byte. Later lines take precedence."""
    codes = np.full(256, _INVALID, np.float32)
    codes[list((string.ascii_letters + _WILDCARDS + _GAPS).encode())] = _UNKNOWN
    if "-" in alphabet:
        codes[list(_GAPS.encode())] = alphabet.index("-")
    if set(alphabet) | {"-"} in (set(DNA), set(RNA)):
        codes[list(b"TtUu")] = alphabet.index("T" if "T" in alphabet else "U")
    for symbols in ("".join(alphabet).swapcase(), "".join(alphabet)):
        codes[list(symbols.encode())] = range(len(alphabet))
    return codes


def _settle_unknown(
    codes: NDArray[np.float32],
    counts: NDArray[np.int64],
    alphabet: tuple[str, ...],
    options: Options,
    name: str,
) -> None:
    """Make unknown residues missing or gaps, unless they are so many that the alphabet is wrong."""
    unknown = codes == _UNKNOWN
    found = "".join(map(chr, np.flatnonzero(unknown & (counts > 0))))
    foreign = "".join(letter for letter in found if letter.upper() not in _WILDCARDS + _GAPS)
    if 4 * _count(counts, foreign) > counts.sum():
        fix = "correct them" if options.alphabet else "list the symbols with alphabet=..."
        raise InputError(
            f"{name}: over a quarter of the letters ({foreign}) are not in the alphabet "
            f"{spelled(alphabet)}; {fix}"
        )
    if options.missing is not None:
        codes[unknown] = np.nan
    elif found and "-" in alphabet:
        codes[unknown] = alphabet.index("-")
        logger.warning(
            "%s: read as gaps: %s unknown residues (%s); missing='drop' leaves their rows out",
            name,
            f"{_count(counts, found):,}",
            ", ".join(found),
        )
