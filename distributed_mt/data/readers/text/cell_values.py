"""The values of many cells of text at once, whether they come from lines or from Arrow columns."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.text.cells import (
    is_missing,
    is_number,
    is_numeral,
    is_words,
    number,
)
from distributed_mt.data.symbols import position, spelled

_THOUSANDS = re.compile(r"\s*[+\-−]?[1-9]\d{0,2}[,.]\d{3}\s*")

# Makes the error for the cell at a position, given the cause and the fix.
Refusal = Callable[[int, str], Exception]


def numbers(cells: pa.Array, largest: float, refusal: Refusal) -> NDArray[np.float64]:
    """The cells' numbers, with NaN for each that is missing.

    "1,234" is refused if 1234 is at most `largest`, unless other cells show that commas mark
    decimals. If they do, the same goes for "1.234".
    """
    try:
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        distinct = cells.unique().drop_null().to_pylist()
    commas = any("," in c and is_number(c) and not _THOUSANDS.fullmatch(c) for c in distinct)

    def meaning(cell: str) -> float | str:
        if (value := number(cell)) is None:
            if is_missing(cell):
                return math.nan
            fix = "correct it or remove the row"
            if is_words(cell) and not any(map(is_numeral, distinct)):
                fix += ", or give visible='categorical' if the words are states"
            return f"{cell[:40]!r} is not a number; {fix}"
        is_grouped = ("." if commas else ",") in cell and _THOUSANDS.fullmatch(cell)
        if is_grouped and abs(value) * 1000 <= largest:
            return f"{cell!r} may mark decimals or thousands; write decimals alone, with a point"
        return value

    return _mapped(cells, meaning, refusal)


def positions(
    cells: pa.Array, alphabet: tuple[str, ...], options: Options, refusal: Refusal
) -> NDArray[np.float64]:
    """Each cell's place in the alphabet, with NaN for each that is missing."""

    def meaning(cell: str) -> float | str:
        found = position(cell, alphabet, gaps=options.missing is not None)
        if found is None and options.alphabet and cell.strip().isdecimal():
            return float(cell)
        unknown = f"{cell[:40]!r} is not in the alphabet {spelled(alphabet)}; correct it"
        return unknown if found is None else found

    return _mapped(cells, meaning, refusal)


def _mapped(
    cells: pa.Array, meaning: Callable[[str], float | str], refusal: Refusal
) -> NDArray[Any]:
    """What each cell means, asking once about each distinct one. Text is a complaint."""
    encoded = cells.fill_null("").dictionary_encode()
    meanings = list(map(meaning, encoded.dictionary.to_pylist()))
    for code, complaint in enumerate(meanings):
        if isinstance(complaint, str):
            raise refusal(pc.index(encoded.indices, code).as_py(), complaint)
    return np.array(meanings, np.float64)[encoded.indices.to_numpy()]
