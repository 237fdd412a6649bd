"""FASTA, its relatives A2M and A3M, and a bare sequence on each line."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ....errors import InputError
from ...storage import require_memory
from ..options import Options
from ..source import Source
from ..strings import SEQUENCE_NAME
from ..table import Table
from . import sequences
from .sequences import Alignment, Record

# HH-suite stores predicted and known structure as if it were more sequences.
_ANNOTATION = re.compile(r"(ss|sa|aa)_(pred|conf|dssp)(\s|$)")
# Files that were joined have a byte-order mark or, from MMseqs2, a NUL between them.
_PADDING = " \t\n\ufeff\x00\x1a"


def read(source: Source, options: Options) -> Table:
    def records() -> Iterator[Record]:
        return (record for record in _records(source) if not _ANNOTATION.match(record.title))

    require_memory(source.size, source.name)
    return sequences.read(Alignment(records, source.name, "line {}"), options)


def read_lines(source: Source, options: Options) -> Table:
    def records() -> Iterator[Record]:
        for number, padded in enumerate(source.lines(), start=1):
            line = padded.strip(_PADDING + '"')
            if line and not line.startswith("#") and not SEQUENCE_NAME.fullmatch(line):
                yield Record(number, "", line.encode())

    require_memory(source.size, source.name)
    return sequences.read(Alignment(records, source.name, "line {}"), options)


def _records(source: Source) -> Iterator[Record]:
    start, title, parts = 0, "", list[str]()
    # A title's stray bytes become escapes, since they are no reason to refuse the sequences.
    for number, padded in enumerate(source.lines("backslashreplace"), start=1):
        line = padded.strip(_PADDING)
        if line.startswith(">"):
            if start:
                yield Record(start, title, "".join(parts).encode())
            start, title, parts = number, line[1:].strip(), []
        elif line and not line.startswith((";", "#")):
            if not start:
                raise InputError(
                    f"{source.name}, line {number}: this comes before the first record; "
                    "put a line that starts with '>' above it, or remove it"
                )
            parts += line.split()
    if start:
        yield Record(start, title, "".join(parts).encode())
