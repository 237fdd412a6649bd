"""FASTA, and its relatives A2M and A3M."""

from __future__ import annotations

import codecs
from collections.abc import Iterator

from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.source import Source
from distributed_mt.data.readers.table import Table
from distributed_mt.data.readers.text import sequences
from distributed_mt.data.readers.text.lines import source_lines
from distributed_mt.data.readers.text.sequences import Alignment, Record
from distributed_mt.errors import InputError

# HH-suite stores secondary structure as if it were more sequences.
_ANNOTATIONS = {"ss_pred", "ss_conf", "ss_dssp", "sa_dssp"}
_SPACE = b" \t\n\x00\x1a"


def read(source: Source, options: Options) -> Table:
    def records() -> Iterator[Record]:
        return (record for record in _records(source) if record.label not in _ANNOTATIONS)

    return sequences.read(Alignment(records, source.name, "line {}"), options)


def titles(source: Source) -> list[bytes]:
    """The header line, without its ">", of each record that is a row."""
    starts = {record.number for record in _records(source) if record.label not in _ANNOTATIONS}
    lines = enumerate(source_lines(source, "latin-1"), start=1)
    return [line.encode("latin-1").partition(b">")[2].strip() for at, line in lines if at in starts]


def _records(source: Source) -> Iterator[Record]:
    start, label, parts = 0, "", list[str]()

    def record() -> Record:
        return Record(start, label, "".join(parts).encode("latin-1").translate(None, _SPACE))

    # Latin-1 takes any byte, so a description may be in any encoding.
    for number, line in enumerate(source_lines(source, "latin-1"), start=1):
        line = line.lstrip().removeprefix(codecs.BOM_UTF8.decode("latin-1"))
        if line.startswith(">"):
            if start:
                yield record()
            start, label, parts = number, "".join(line[1:].split(maxsplit=1)[:1]), []
        elif line.strip() and not line.startswith((";", "#")):
            if not start:
                raise InputError(
                    f"{source.name}, line {number}: this comes before the first record; "
                    "put a line that starts with '>' above it, or remove it"
                )
            parts.append(line)
    if start:
        yield record()
