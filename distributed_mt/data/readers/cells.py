"""What a cell of text means: a number, a missing value, or words."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

_TRUTHS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-", "--", "."}
_NUMBER = re.compile(r"[+-]?((\d+(\.\d*|,\d+)?|[.,]\d+)(e[+-]?\d+)?|inf|infinity)", re.ASCII)
_SERIAL_NUMBER = re.compile(r"\d{2,}")
_DATE_OR_TIME = re.compile(r"\d+([-/.])\d+\1\d+|\d\d?[ -][A-Z][a-z]{2,8}[ -]\d\d|\d+:\d\d")


def number(cell: str) -> float | None:
    """The cell's value, with a decimal point or comma, or None if it is not a number."""
    cell = cell.strip().lower().replace("\N{MINUS SIGN}", "-")
    if _NUMBER.fullmatch(cell):
        return float(cell.replace(",", "."))
    return _TRUTHS.get(cell)


def is_number(cell: str) -> bool:
    return number(cell) is not None


def is_numeral(cell: str) -> bool:
    """Whether the cell is a number written with digits, unlike "yes" or "inf"."""
    return is_number(cell) and not cell.strip()[-1].isalpha()


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in _MISSING


def is_words(cell: str) -> bool:
    """Whether the cell is a name or a date. A malformed number, such as "50%", is neither."""
    if is_number(cell) or is_missing(cell):
        return False
    has_letters = any(map(str.isalpha, cell)) and not any(map(is_number, cell.split()[:1]))
    return has_letters or bool(_DATE_OR_TIME.match(cell.strip()))


def is_identifier(column: Iterable[str]) -> bool:
    """Whether a column holds text, and besides it only gaps or a few serial numbers."""
    present = [cell for cell in column if not is_missing(cell)]
    return is_text(present) or is_mixed_identifier(present)


def is_text(cells: Collection[str]) -> bool:
    """Whether most cells are words, and any others are phrases that start with a number.

    One plain number rules that out, and so does a majority of quantities such as "20 kg".
    """
    others = [cell for cell in cells if not is_words(cell)]
    return 2 * len(others) < len(cells) and all(map(_is_phrase, others))


def is_mixed_identifier(column: Iterable[str]) -> bool:
    """Whether the cells all differ, and are mostly words but also numbers such as 1001."""
    present = [cell.strip() for cell in column if not is_missing(cell)]
    if len(set(present)) < len(present):
        return False
    others = [cell for cell in present if not is_words(cell)]
    serials = [cell for cell in others if not _is_phrase(cell)]
    is_mixed = bool(serials) and 2 * len(others) < len(present)
    return is_mixed and all(map(_SERIAL_NUMBER.fullmatch, serials))


def _is_phrase(cell: str) -> bool:
    """Whether the cell has several parts that are not all numbers, as "20 ℃" has and "0 1" not."""
    parts = cell.split()
    return len(parts) > 1 and not all(map(is_number, parts))
