"""Alphabets: the standard ones, the one that some symbols call for, and positions in one."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Iterable, Sequence

from ..errors import InputError
from ..layers import MAX_STATES

DNA = tuple("ACGT-")
RNA = tuple("ACGU-")
PROTEIN = tuple("ACDEFGHIKLMNPQRSTVWY-")

# Unlike among numbers, "-" and "none" are values.
_BLANKS = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?", "."}
_WILDCARDS = "XN*"
_AMBIGUITY_CODES = {DNA: "RYSWKMBDHV", RNA: "RYSWKMBDHV", PROTEIN: "BZJUO"}


def is_blank(cell: str) -> bool:
    """Whether a cell among symbols stands for a missing value."""
    return cell.strip().lower() in _BLANKS


def is_lettered(alphabet: Sequence[str]) -> bool:
    """Whether a row in this alphabet can be written as a string."""
    return bool(alphabet) and all(len(symbol) == 1 for symbol in alphabet)


def is_unknown_residue(cell: str, alphabet: Sequence[str]) -> bool:
    """Whether a cell is a wildcard or an IUPAC ambiguity code that the alphabet lacks."""
    symbols = {symbol.upper() for symbol in alphabet} | {"-"}
    codes = "".join(more for known, more in _AMBIGUITY_CODES.items() if symbols == set(known))
    return is_lettered(alphabet) and cell.strip().upper() in set(_WILDCARDS + codes) - symbols


def standard_alphabet(symbols: Iterable[str]) -> tuple[str, ...] | None:
    """The alphabet of nucleotides or amino acids, if the symbols, in any case, show most of one."""
    found = {symbol.upper() for symbol in symbols}
    fitting = (known for known in (DNA, RNA, PROTEIN) if found <= set(known))
    return next((known for known in fitting if 2 * len(found - {"-"}) > len(known) - 1), None)


def infer_alphabet(cells: Iterable[str], name: str) -> tuple[str, ...]:
    """A standard alphabet if one fits, so that two splits agree, or else the sorted symbols."""
    symbols = sorted({_composed(cell) for cell in cells if not is_blank(cell)})
    if len(symbols) > MAX_STATES:
        raise InputError(
            f"{name} has more than {MAX_STATES} different symbols, which is the most that units "
            "can have; leave any identifiers out with drop_columns"
        )
    if len(symbols) < 2:
        raise InputError(f"{name} has fewer than two symbols; list them all with alphabet=...")
    refuse_look_alikes(symbols, name)
    return standard_alphabet(symbols) or tuple(symbols)


def refuse_look_alikes(symbols: Sequence[str], name: str) -> None:
    """Stop at words that may be one, typed in two ways. "A" and "a", or "Aa", can be alleles."""
    spellings: dict[str, str] = {}
    for symbol in symbols:
        key = unicodedata.normalize("NFKC", symbol)
        key = key.casefold().rstrip(".") if len(key) > 2 else key
        if (other := spellings.setdefault(key, symbol)) != symbol:
            raise InputError(
                f"{name} has both {other[:40]!a} and {symbol[:40]!a}; spell them alike, "
                "or list all the symbols with alphabet=... if they differ"
            )


def position(cell: str, alphabet: Sequence[str], *, gaps: bool = False) -> float | None:
    """The symbol's position, in any case if that is plain. NaN if blank, and None if unknown.

    Where `gaps` are expected, an unknown residue is NaN too.
    """
    symbol = cell.strip()
    if symbol in alphabet:
        return alphabet.index(symbol)
    if is_blank(symbol) or (gaps and is_unknown_residue(symbol, alphabet)):
        return math.nan
    key = _composed(symbol).lower()
    alike = [at for at, known in enumerate(alphabet) if _composed(known).lower() == key]
    return alike[0] if len(alike) == 1 else None


def _composed(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip())


def spelled(alphabet: Sequence[str]) -> str:
    """An alphabet, short enough for a message."""
    if all(len(symbol) == 1 for symbol in alphabet):
        return repr("".join(alphabet))
    return f"({', '.join(map(repr, alphabet[:6]))}{', ...' if len(alphabet) > 6 else ''})"
