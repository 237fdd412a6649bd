"""Reads the mutants that `--mutations` names."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..data.readers.source import open_source
from ..data.readers.text.records import SEPARATOR, SPACES, Record, Text
from ..errors import InputError
from .reading import is_file

_HEADINGS = ("mutant", "mutants", "mutation", "mutations", "variant", "variants")
_PATH = re.compile(r"://|\.[a-z]{2,}$")


class Mutants(NamedTuple):
    """Mutants' names, and the other columns of their table, as headings and cells."""

    names: list[str]
    others: tuple[tuple[str, list[str | None]], ...] = ()


def read_mutants(given: str, encoding: str | None) -> Mutants:
    """A list with commas, a table with a column headed "mutant", or a file with a name a line."""
    if not is_file(given) and not _PATH.search(given):
        return _listed([name.strip() for name in given.split(",")], "--mutations")
    with open_source(given, encoding) as source:
        text = Text(source, None)
        for delimiter in ("\t", ",", ";", "|", SPACES):
            for line, content in enumerate(text.first_lines, 1):
                if _column_in([x.strip('"# \t\n') for x in content.split(delimiter)]) is not None:
                    records = [x for x in text.records(delimiter) if x.line >= line]
                    if len(records[0].cells) == 1 or all(x.width > 1 for x in records[1:2]):
                        return _from_table(records, source.name)
        return _listed([line.strip().strip('"') for line in source.lines()], source.name)


def _column_in(headings: list[str]) -> int | None:
    lowered = [heading.lstrip("# ").lower() for heading in headings]
    return next((lowered.index(name) for name in _HEADINGS if name in lowered), None)


def _listed(names: list[str], source: str) -> Mutants:
    if not (names := [name for name in names if name and not name.startswith("#")]):
        raise InputError(f"{source} has no mutants; give names such as H24A")
    return Mutants(names)


def _from_table(records: list[Record], source: str) -> Mutants:
    header, *body = records
    headings, rows = header.cells, [record.cells for record in body]
    at = _column_in(headings) or 0
    if len(headings) == 1 or not body:
        return _listed([record.text.strip(f"{SEPARATOR},; ") for record in body], source)
    for record, cells in zip(body, rows, strict=True):
        if len(cells) > len(headings) or not record.cell(at):
            fault = "more cells than the header" if record.cell(at) else "no mutant"
            raise InputError(f"{source}, line {record.line} has {fault}; correct or remove it")
    padded = [[*cells, *[""] * (len(headings) - len(cells))] for cells in rows]
    others = tuple(
        (heading, [row[k] or None for row in padded])
        for k, heading in enumerate(headings)
        if k != at
    )
    return Mutants([row[at] for row in padded], others)
