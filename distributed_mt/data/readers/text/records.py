"""Splitting lines of text into cells, and finding the delimiter that does so."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice

from ....errors import InputError
from ..cells import is_number
from ..source import Source

# Cells stay joined by ASCII's unit separator, so that Arrow can split many lines in one call.
SEPARATOR = "\x1f"
SPACES = " "
_BLANK = SEPARATOR + " \t\n\xa0\x1a"
_SAMPLE_ROWS, _CELLS_TO_JUDGE = 100, 50


@dataclass(frozen=True)
class Record:
    """A row of the file `name`, from `line` on. It `is_labelled` if only its start is quoted."""

    name: str
    line: int
    text: str
    is_labelled: bool = False

    def refusal(self, problem: str) -> InputError:
        return InputError(f"{self.name}, line {self.line}: {problem}")

    @property
    def width(self) -> int:
        return self.text.count(SEPARATOR) + 1

    @property
    def is_empty(self) -> bool:
        return not self.text.strip(_BLANK)

    @property
    def cells(self) -> list[str]:
        """The cells, without the spaces around them or the empty ones at the end."""
        return [cell.strip() for cell in self.text.rstrip(_BLANK).split(SEPARATOR)]

    def cell(self, at: int) -> str:
        """One cell, which is empty if the row ends before it."""
        return "".join(self.text.split(SEPARATOR, at + 1)[at : at + 1]).strip()


class Text:
    """A file of delimited text, whose delimiter may be `known`."""

    def __init__(self, source: Source, known: str | None) -> None:
        self.source, self._known = source, known
        self.first_lines = list(islice(source.lines(), _SAMPLE_ROWS))

    def records(self, delimiter: str, *, empty: bool = False) -> Iterator[Record]:
        """The rows that are not blank, and on request those of `empty` cells, such as ",,,".

        A quoted cell may hold delimiters and line breaks.
        """
        name, numbered = self.source.name, enumerate(self.source.lines(), start=1)
        for number, line in numbered:
            if '"' in line:
                rest = chain([line], (following for _, following in numbered))
                try:
                    text = SEPARATOR.join(_quoted_cells(rest, delimiter))
                except csv.Error as error:
                    cause = "a quotation mark is unmatched or misplaced; put one at each end of"
                    raise Record(name, number, "").refusal(f"{cause} the cell, or none") from error
            elif delimiter == SPACES:
                text = SEPARATOR.join(line.split())
            else:
                text = line.rstrip("\n").replace(delimiter, SEPARATOR)
            if text.strip(_BLANK) or (empty and (SEPARATOR in text or '"' in line)):
                yield Record(name, number, text, line[0] == '"' and not line.rstrip().endswith('"'))

    def sample(self, delimiter: str, codes: Sequence[str] = ()) -> list[Record]:
        """The first records, with NA for any of the `codes` in all but a possible header."""
        records = list(islice(self.records(delimiter), _SAMPLE_ROWS))
        for at, record in enumerate(records[1:] if codes else (), start=1):
            cells = ("NA" if c.strip() in codes else c for c in record.text.split(SEPARATOR))
            records[at] = replace(record, text=SEPARATOR.join(cells))
        return records

    @cached_property
    def delimiter(self) -> str:
        """The delimiter that yields the most numbers."""
        if self._known:
            return self._known
        lines = self.first_lines
        scores = {delimiter: _count_numbers(lines, delimiter) for delimiter in "\t;|,"}
        best = max(scores, key=scores.__getitem__)
        # Spaces also occur inside names and around cells, so they count only where nothing else
        # splits the lines, or where the commas are decimal ones, as in "0,5 0,25".
        if not scores[best]:
            return SPACES if _count_numbers(lines, SPACES) else ","
        unpadded = [line for line in lines if ", " not in line and " ," not in line]
        return SPACES if best == "," and _count_numbers(unpadded, SPACES) >= scores[best] else best

    @cached_property
    def symbol_delimiter(self) -> str:
        """The delimiter that splits most of the last lines, which are past any title."""
        filled = [line for line in self.first_lines if line.strip(_BLANK + ",;|")]
        last = filled[len(filled) // 2 :]
        for delimiter in sorted("\t;|,", key=lambda mark: -sum(line.count(mark) for line in last)):
            if 2 * sum(delimiter in line for line in last) > len(last):
                return self._known or delimiter
        return self._known or (SPACES if any(" " in line.strip() for line in last) else ",")


def _quoted_cells(lines: Iterable[str], delimiter: str) -> list[str]:
    if delimiter == SPACES:
        lines = (line.replace("\t", " ").strip() for line in lines)
    return next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))


def _count_numbers(lines: Sequence[str], delimiter: str) -> int:
    """How many numbers the delimiter frees, if it does so on a fair share of the lines."""
    counts = []
    for line in filter(str.strip, lines):
        try:
            cells = _quoted_cells([line], delimiter)
        except csv.Error:
            cells = line.split(delimiter)
        counts.append(sum(map(is_number, cells[-_CELLS_TO_JUDGE:])) if len(cells) > 1 else 0)
    return sum(counts) if 5 * sum(map(bool, counts)) >= len(counts) else 0
