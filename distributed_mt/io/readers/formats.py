"""The table of formats, and the choice among them by a file's first bytes."""

from __future__ import annotations

import importlib
import re

from distributed_mt.errors import InputError
from distributed_mt.io.readers.options import Options
from distributed_mt.io.readers.source import Source
from distributed_mt.io.readers.table import Table

# A pattern for the first bytes, and the module here whose `read(source, options)` gives a `Table`.
# Modules are imported on demand, because pyarrow is slow to import.
_READERS = {
    rb"\x00\x00[\x08\x09\x0b-\x0e]": "idx",
    rb"\x93NUMPY": "npy",
    rb"PAR1[\x00-\x08\x15]": "parquet",
}
_DEFAULT_READER = "text"

_CONVERT = "save the table as CSV, Parquet, .npy or IDX"
_UNREADABLE = {
    rb"\Z": "is empty; give at least one row and one column",
    rb"PK\x03\x04": f"is a zip archive, such as .npz or .xlsx; {_CONVERT}",
    rb"MATLAB \d\.\d MAT-file": f"is a MATLAB file; {_CONVERT}",
    rb"\x89HDF": f"is an HDF5 file; {_CONVERT}",
    rb"ARROW1\x00": f"is an Arrow file; {_CONVERT}",
    rb"\x80[\x02-\x05]": f"is a pickle, which could run code when loaded; {_CONVERT}",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|\x1f\x8b": "is compressed; unpack it, or gzip it once",
    rb"\xff\xfe|\xfe\xff": "is UTF-16 text; save it as UTF-8",
    rb">[^\n]*\n[A-Za-z.-]{8}": f"is a FASTA file; {_CONVERT}",
    rb"\s*(\{|\[\s*[\[{])": f"looks like JSON; {_CONVERT}",
    rb"[^\x00]*\x00": f"is not in a known format; {_CONVERT}",
}


def read_table(source: Source, options: Options) -> Table:
    """Describe the file with the reader that its first bytes call for."""
    start = source.stream.read(512)
    source.stream.seek(0)
    reader = importlib.import_module(f"{__package__}.{_reader_for(start, source.name)}")
    return reader.read(source, options)


def _reader_for(start: bytes, name: str) -> str:
    for pattern, reader in _READERS.items():
        if re.match(pattern, start):
            return reader
    for pattern, reason in _UNREADABLE.items():
        if re.match(pattern, start):
            raise InputError(f"{name} {reason}")
    return _DEFAULT_READER
