"""Aligned sequences, wherever they come from, as a table of states.

They are gone through twice: to find their alphabet and any insertions, and then to convert them.
"""

from __future__ import annotations

import string
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....errors import InputError
from ... import CHUNK_VALUES
from ...focus import Focus
from ...symbols import DNA, PROTEIN, RNA, spelled
from ...values import KEEP_HINT, Block
from ..columns import Columns, choose_units, logger
from ..options import Options
from ..table import Table

_GAPS = "-.~"
_WILDCARDS = "XN?*"
_INSERTIONS = string.ascii_lowercase.encode() + b"."  # as A2M and A3M write them
_AS_ALIGNED = bytes.maketrans(_INSERTIONS, string.ascii_uppercase.encode() + b"-")
_NUCLEOTIDES = "ACGTUN"
_AMINO_ACIDS_ONLY = "EFILPQ"  # the others also stand for sets of nucleotides
_UNKNOWN, _INVALID = -1, -2


class Record(NamedTuple):
    """A sequence with its title, which may be empty, and its number in messages."""

    number: int
    title: str
    letters: bytes


@dataclass(frozen=True)
class Alignment:
    """Records that can be gone through more than once."""

    records: Callable[[], Iterator[Record]]
    name: str
    row_format: str = "sequence {} (counting from 0)"

    def place(self, record: Record) -> str:
        label = f" (record {record.title.split()[0][:40]!r})" if record.title.strip() else ""
        return f"{self.name}, {self.row_format.format(record.number)}{label}"

    def batches(self) -> Iterator[list[Record]]:
        for first in (records := self.records()):
            yield [first, *islice(records, CHUNK_VALUES // (len(first.letters) + 1))]


class _Survey(NamedTuple):
    """The characters to delete, the length and each character's count without them, and titles."""

    insertions: bytes
    length: int
    counts: NDArray[np.int64]
    titles: list[str]


def read_strings(strings: Any, options: Options, name: str) -> Table:
    """Describe sequences in memory. The text labels of a pandas Series are their titles."""
    labels = strings.index if hasattr(strings, "iloc") else [None] * len(strings)

    def records() -> Iterator[Record]:
        for at, (label, text) in enumerate(zip(labels, strings, strict=True)):
            yield Record(at, label if isinstance(label, str) else "", text.strip().encode())

    return read(Alignment(records, name), options)


def read(alignment: Alignment, options: Options) -> Table:
    name, given = alignment.name, options.alphabet or ()
    if not all(len(symbol) == 1 and symbol.isascii() for symbol in given):
        raise InputError(
            f"{name} has a letter per site, but the alphabet is {spelled(given)}; "
            "give an alphabet of single ASCII characters"
        )
    insertions = b"" if any(ord(symbol) in _INSERTIONS for symbol in given) else _INSERTIONS
    first = next(alignment.records(), Record(0, "", b""))
    if options.focus and options.drop_columns is None:
        followed = _following(alignment, options.focus, insertions)
        survey = _survey(followed, b"", has_stops=False)
        sites, alignment = _sites(alignment, first, options.focus, insertions), followed
    else:
        survey = _survey(alignment, insertions, has_stops="*" not in given)
        sites = np.flatnonzero([code not in survey.insertions for code in first.letters])
    alphabet = options.alphabet or _infer_alphabet(survey.counts)
    codes = _codes(alphabet, survey.counts, options, name)
    units = choose_units(Columns(survey.length), {}, options, name)
    positions = np.asarray(units.positions)

    def blocks() -> Iterator[Block]:
        for batch in alignment.batches():
            rows = [each.letters.translate(None, survey.insertions) for each in batch]
            # Strings of this fixed length lose any closing stop sign.
            letters = np.array(rows, f"S{survey.length}")[:, None].view(np.uint8)[:, positions]
            states = codes[letters]
            if (states < 0).any():
                row, unit = np.argwhere(states < 0)[0]
                fix = "correct it" + ("" if given else " or list the symbols with alphabet=...")
                if states[row, unit] == _UNKNOWN:
                    fix += f", or give missing='drop'{KEEP_HINT}"
                raise InputError(
                    f"{alignment.place(batch[row])}, {units.describe(unit)}: "
                    f"{chr(letters[row, unit])!a} is not in the alphabet {spelled(alphabet)}; "
                    f"{fix}"
                )
            yield Block(states, [record.number for record in batch])

    return Table(
        units, blocks(), describe_row=alignment.row_format.format, alphabet=alphabet,
        names=survey.titles if any(survey.titles) else [],
        focus=Focus(first.title, first.letters.decode("latin-1"), sites[positions].tolist()),
    )  # fmt: skip


def _following(alignment: Alignment, focus: Focus, insertions: bytes) -> Alignment:
    """The alignment with only the letters in the columns that `focus` counts as sites."""

    def follow(record: Record) -> Record:
        sites = _sites(alignment, record, focus, insertions)
        letters = np.frombuffer(record.letters, np.uint8)[sites].tobytes()
        return record._replace(letters=letters.translate(_AS_ALIGNED if insertions else None))

    return replace(alignment, records=lambda: map(follow, alignment.records()))


def _sites(alignment: Alignment, record: Record, focus: Focus, insertions: bytes) -> NDArray[Any]:
    """Where a record has the sites of `focus`, in the reading that keeps fewest insertions."""
    n_sites = len(focus.sites)
    for letters in (record.letters, record.letters.removesuffix(b"*")):
        marked = letters.translate(bytes.maketrans(insertions, bytes(len(insertions))))
        inserted = np.frombuffer(marked, np.uint8) == 0
        readings = [np.array(focus.sites)] if len(letters) == len(focus.record) else []
        readings += [np.flatnonzero(~inserted), np.arange(len(letters))]
        if fitting := [sites for sites in readings if len(sites) == n_sites]:
            return min(fitting, key=lambda sites: inserted[sites].sum())
    whole = f", or {len(focus.record)} with its focus's insertions" * (len(focus.record) > n_sites)
    raise InputError(
        f"{alignment.place(record)}: this has {len(record.letters)} columns, but the model has "
        f"{n_sites} sites{whole}; align it to the model's sequences, with insertions in lower case"
    )


def _survey(alignment: Alignment, insertions: bytes, *, has_stops: bool) -> _Survey:
    """Lower case marks insertions if the sequences align without it, and it comes with dots
    (A2M) or they do not align with it (A3M). A closing * is a site if they align only with it."""
    counts, measures, titles = np.zeros(256, np.int64), array("q"), []
    for batch in alignment.batches():
        joined = b"".join(record.letters for record in batch)
        counts += np.bincount(np.frombuffer(joined, np.uint8), minlength=256)
        for _, title, letters in batch:
            n_aligned = len(letters.translate(None, insertions))
            measures.extend((len(letters), n_aligned, has_stops and letters.endswith(b"*")))
            titles.append(title)
    whole, aligned, stops = np.array(measures).reshape(-1, 3).T
    if stops.all() or np.ptp(whole):
        whole, aligned = whole - stops, aligned - stops
        counts[ord("*")] -= stops.sum()
    if not counts.any():
        raise InputError(f"{alignment.name} has no sequences; give at least one")
    n_lower = _count(counts, string.ascii_lowercase) if insertions else 0
    mixed = n_lower and _count(counts, string.ascii_uppercase)
    if mixed and not np.ptp(aligned) and (np.ptp(whole) or _count(counts, ".")):
        notice = "%s: set aside as insertions, as in A2M and A3M: dots and %s lower-case letters"
        logger.warning(notice, alignment.name, f"{n_lower:,}")
        counts[list(insertions)] = 0
        return _Survey(insertions, int(aligned[0]), counts, titles)
    if np.ptp(whole):
        # In an A3M file, the record at fault is the one that still differs without insertions.
        lengths = max([whole, aligned] if mixed else [whole], key=lambda n: np.argmax(n != n[0]))
        at = int(np.argmax(lengths != lengths[0]))
        raise InputError(
            f"{alignment.place(next(islice(alignment.records(), at, None)))}: this has "
            f"{lengths[at]} sites but the first sequence has {lengths[0]}, so they are not "
            "aligned; align them first"
        )
    if mixed:
        notice = "%s: read as upper case, not as insertions: %s lower-case letters"
        logger.warning(notice, alignment.name, f"{n_lower:,}")
    return _Survey(b"", int(whole[0]), counts, titles)


def _count(counts: NDArray[np.int64], characters: str) -> int:
    return int(counts[list(set(characters.encode()))].sum())


def _infer_alphabet(counts: NDArray[np.int64]) -> tuple[str, ...]:
    def count(letters: str) -> int:
        return _count(counts, letters + letters.lower())

    n_letters = count(string.ascii_uppercase) - count("X")
    if 100 * count(_AMINO_ACIDS_ONLY) > n_letters or 4 * count(_NUCLEOTIDES) < 3 * n_letters:
        return PROTEIN
    return RNA if count("U") > count("T") else DNA


def _codes(alphabet: Sequence[str], counts: Any, options: Options, name: str) -> NDArray[Any]:
    """The state for each byte. Later lines take precedence."""
    codes = np.full(256, _INVALID, np.float32)
    codes[list((string.ascii_letters + _WILDCARDS + _GAPS).encode())] = _UNKNOWN
    if "-" in alphabet:
        codes[list(_GAPS.encode())] = alphabet.index("-")
    if set(alphabet) | {"-"} in (set(DNA), set(RNA)):
        codes[list(b"TtUu")] = alphabet.index("T" if "T" in alphabet else "U")
    for symbols in ("".join(alphabet).swapcase(), "".join(alphabet)):
        codes[list(symbols.encode())] = range(len(alphabet))
    codes[[ord(code) for code in options.missing_cells if len(code.encode()) == 1]] = np.nan
    # Unknown residues are missing or gaps, unless they are so many that the alphabet is wrong.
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
        notice = "%s: read as gaps: %s unknown residues (%s); missing='drop' leaves their rows out"
        logger.warning(notice, name, f"{_count(counts, found):,}", ", ".join(found))
    return codes
