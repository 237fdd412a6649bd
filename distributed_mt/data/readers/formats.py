"""The table of formats, and the choice among them by a file's first bytes."""

from __future__ import annotations

import codecs
import importlib
import re
from itertools import dropwhile

from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.source import Source
from distributed_mt.data.readers.table import Table
from distributed_mt.errors import InputError

_SIGNATURE_BYTES = 512
_SAMPLE_BYTES = 1 << 16

# A pattern for the first bytes, and the module here whose `read(source, options)` gives a `Table`.
# Modules are imported on demand, because pyarrow and SciPy are slow to import.
_READERS = {
    rb"\x00\x00[\x08\x09\x0b-\x0e]": "arrays.idx",
    rb"\x93NUMPY": "arrays.npy",
    rb"PAR1[\x00-\x08\x15]": "arrow.parquet",
    rb"ARROW1\x00|\xff{4}": "arrow.ipc",
    rb"PK(\x03\x04|\x05\x06)": "arrays.npz",
    rb"(?s)(?=MATLAB|.{116}[\x00 ]{8}).{124}(\x00\x01IM|\x01\x00MI)": "arrays.mat5",
    rb"(?s)MATLAB.{118}(\x00\x02IM|\x02\x00MI)": "arrays.mat73",
    # Version 4 has no signature: a type code, two sizes, a flag, the name's length and a letter.
    rb"(?s)[\x00-\x34]\x00{3}.{8}[\x00\x01]\x00{3}[\x02-\x40]\x00{3}[A-Za-z]": "arrays.mat4",
    rb"(?s)\x00\x00[\x03\x04].{9}\x00{3}[\x00\x01]\x00{3}[\x02-\x40][A-Za-z]": "arrays.mat4",
    rb">[^\n]*\n[A-Za-z.-]{8}": "text.fasta",
}
_WITH_VARIABLES = {"arrays.npz", "arrays.mat4", "arrays.mat5", "arrays.mat73"}
_WITH_AXES = {"arrays.idx", "arrays.npy", *_WITH_VARIABLES}

_CONVERT = "save the table as CSV, Parquet or .npy"
_UNREADABLE = {
    rb"\Z": "is empty; give at least one row and one column",
    rb"MATLAB \d\.\d MAT-file": "has a truncated or damaged header; download or save it again",
    rb"\xd0\xcf\x11\xe0": "is an Excel or other Office file; save the sheet as CSV",
    rb"# STOCKHOLM \d": "is a Stockholm alignment; convert it to FASTA",
    rb"CLUSTAL[ WXO]*[(\d\r\nmf]|MUSCLE \(\d": "is a Clustal alignment; convert it to FASTA",
    rb"FEA1\x00": f"is in the retired version 1 of Feather; {_CONVERT}",
    rb"\x89HDF": f"is an HDF5 file; {_CONVERT}",
    rb"\x80[\x02-\x05]": f"is a pickle, which could run code when loaded; {_CONVERT}",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|\x1f\x8b": "is compressed; unpack it, or gzip it once",
    rb"\xff\xfe|\xfe\xff": "is UTF-16 text; save it as UTF-8",
    rb"\s*(\{|\[\s*[\[{])": f"looks like JSON; {_CONVERT}",
    rb"[^\x00]*\x00": f"is not in a known format; {_CONVERT}",
}

_DELIMITER = re.compile(rb"[,;|\t]")
_VALUE = re.compile(rb'(?i)(^|[,;|\s"])([+-]?\.?\d[\d.e+-]*|true|false|yes|no)($|[,;|\s"])')


def read_table(source: Source, options: Options) -> Table:
    """Describe the file with the reader that its first bytes call for."""
    start = source.stream.read(_SAMPLE_BYTES)
    source.stream.seek(0)
    reader = "arrow.folder" if source.folder else _reader_for(start, source.name)
    if reader not in _WITH_VARIABLES:
        refuse_variable(options, source.name)
    if reader not in _WITH_AXES:
        refuse_transpose(options, source.name)
    return importlib.import_module(f"{__package__}.{reader}").read(source, options)


def refuse_variable(options: Options, name: str) -> None:
    """For data that is one table and no more."""
    if options.variable is not None:
        raise InputError(
            f"{name} has no named arrays, as .npz and .mat files do; "
            f"leave out variable={options.variable!r}"
        )


def refuse_transpose(options: Options, name: str) -> None:
    """For data that is not an array."""
    if options.transpose:
        raise InputError(
            f"{name} is not an array (.npy, .npz, .mat or IDX), so transpose=True does not apply; "
            "leave it out, and give the table with one row per example"
        )


def _reader_for(start: bytes, name: str) -> str:
    for pattern, reader in _READERS.items():
        if re.match(pattern, start[:_SIGNATURE_BYTES]):
            return reader
    for pattern, reason in _UNREADABLE.items():
        if re.match(pattern, start[:_SIGNATURE_BYTES]):
            raise InputError(f"{name} {reason}")
    return "text.fasta" if _is_fasta(start) else "text.delimited"


def _is_fasta(start: bytes) -> bool:
    """Whether the text opens with a record. A table's title or labels may start with > too."""
    stripped = filter(None, map(bytes.strip, start.removeprefix(codecs.BOM_UTF8).splitlines()))
    lines = list(dropwhile(lambda line: line.startswith(b";"), stripped))
    if not lines or not lines[0].startswith(b">"):
        return False
    body = [line for line in lines if not line.startswith((b">", b";"))]
    if not body:
        return not _VALUE.search(lines[-1])
    if any(map(_DELIMITER.search, body)):
        return False
    one_record = sum(line.startswith(b">") for line in lines) == 1
    return not any(_VALUE.search(line) for line in body if one_record or b" " in line)
