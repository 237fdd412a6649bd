"""The table of formats, and the choice among them by a file's first bytes."""

from __future__ import annotations

import codecs
import importlib
import re
from itertools import dropwhile

from distributed_mt.errors import InputError
from distributed_mt.io.readers.options import Options
from distributed_mt.io.readers.source import Source
from distributed_mt.io.readers.table import Table

_SIGNATURE_BYTES = 512
_SAMPLE_BYTES = 1 << 16

# A pattern for the first bytes, and the module here whose `read(source, options)` gives a `Table`.
# Modules are imported on demand, because pyarrow and SciPy are slow to import.
_READERS = {
    rb"\x00\x00[\x08\x09\x0b-\x0e]": "idx",
    rb"\x93NUMPY": "npy",
    rb"PAR1[\x00-\x08\x15]": "parquet",
    rb">[^\n]*\n[A-Za-z.-]{8}": "fasta",
}

_CONVERT = "save the table as CSV, Parquet, .npy or IDX"
_UNREADABLE = {
    rb"\Z": "is empty; give at least one row and one column",
    rb"PK\x03\x04": f"is a zip archive, such as .npz or .xlsx; {_CONVERT}",
    rb"\x89HDF": f"is an HDF5 file; {_CONVERT}",
    rb"\x80[\x02-\x05]": f"is a pickle, which could run code when loaded; {_CONVERT}",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|\x1f\x8b": "is compressed; unpack it, or gzip it once",
    rb"\xff\xfe|\xfe\xff": "is UTF-16 text; save it as UTF-8",
    rb"\s*(\{|\[\s*[\[{])": f"looks like JSON; {_CONVERT}",
    rb"[^\x00]*\x00": f"is not in a known format; {_CONVERT}",
}

_DELIMITER = re.compile(rb"[,;|\t]")
_VALUE = re.compile(
    rb"""(?i)(?:^|[,;|\s"])(?:[+-]?\.?\d[\d.e+-]*|true|false|yes|no)(?:$|[,;|\s"])"""
)


def read_table(source: Source, options: Options) -> Table:
    """Describe the file with the reader that its first bytes call for."""
    start = source.stream.read(_SAMPLE_BYTES)
    source.stream.seek(0)
    reader = importlib.import_module(f"{__package__}.{_reader_for(start, source.name)}")
    return reader.read(source, options)


def _reader_for(start: bytes, name: str) -> str:
    for pattern, reader in _READERS.items():
        if re.match(pattern, start[:_SIGNATURE_BYTES]):
            return reader
    for pattern, reason in _UNREADABLE.items():
        if re.match(pattern, start[:_SIGNATURE_BYTES]):
            raise InputError(f"{name} {reason}")
    return "fasta" if _is_fasta(start) else "text"


def _is_fasta(start: bytes) -> bool:
    """Whether the text opens with a record. A table's title, names or labels may open with > too."""
    stripped = filter(None, map(bytes.strip, start.removeprefix(codecs.BOM_UTF8).splitlines()))
    lines = list(dropwhile(lambda line: line.startswith(b";"), stripped))
    if not lines or not lines[0].startswith(b">"):
        return False
    body = [line for line in lines if not line.startswith((b">", b";"))]
    if not body:
        return not _VALUE.search(lines[-1])
    if sum(line.startswith(b">") for line in lines) == 1:
        return not any(_DELIMITER.search(line) or _VALUE.search(line) for line in body)
    return not any(
        _DELIMITER.search(line) or (b" " in line and _VALUE.search(line)) for line in body
    )
