"""The table of formats, and the choice among them by how a file starts."""

from __future__ import annotations

import importlib
import re
from itertools import dropwhile

from . import other_formats
from .options import Options
from .source import Source
from .strings import lines_are_sequences
from .table import Table

_SIGNATURE_BYTES, _SAMPLE_LENGTH = 520, 1 << 16
_SITES = r"([A-Za-z?-]{4}|\s([A-Z?-]{3} ){3})[A-Za-z?. -]*+|\s[01?-]{6,}+"

# A pattern for the start, and the function here that makes a `Table` of a source and the options.
# Modules are imported on demand, because the libraries behind them are slow to import.
_BINARY = {
    rb"\x00\x00[\x08\x09\x0b-\x0e]": "arrays.streams.read_idx",
    rb"\x93NUMPY": "arrays.npy.read",
    rb"PAR1[\x00-\x08\x15]": "arrow.files.read_parquet",
    rb"ARROW1\x00|\xff{4}": "arrow.files.read_ipc",
    rb"PK(\x03\x04|\x05\x06)": "archives.read",
    rb"\xd0\xcf\x11\xe0": "text.workbooks.read",
    rb"MATLAB.{118}(\x00\x02IM|\x02\x00MI)|(.{512})?\x89HDF\r\n": "arrays.hdf5.read",
    rb"(?=MATLAB|.{116}[\x00 ]{8}).{124}(\x00\x01IM|\x01\x00MI)": "arrays.mat.read",
    # Version 4 has no signature: a type code, two sizes, a flag, the name's length and a letter.
    rb"[\x00-\x34]\x00{3}.{8}[\x00\x01]\x00{3}[\x02-\x40]\x00{3}[A-Za-z]": "arrays.mat.read",
    rb"\x00\x00[\x03\x04].{9}\x00{3}[\x00\x01]\x00{3}[\x02-\x40][A-Za-z]": "arrays.mat.read",
    rb"(\xef\xbb\xbf)?%%?MatrixMarket\s": "arrays.sparse.read_matrix_market",
    rb"BCF\x02": "genotypes.vcf.read",
    rb"\x6c\x1b[\x00\x01]": "genotypes.plink.read",
}
_TEXT = {
    r">(P1|F1|[DR][LC]);[^\n]*\n[^\n]*[ :][^\n]*\n[A-Za-z\s.-]+\*": "text.alignments.read_pir",
    r">[^\n]*\n[A-Za-z.-]{8}": "text.fasta.read",
    r"##fileformat=VCF|(##[^\n]*\n)*#CHROM\sPOS\sID": "genotypes.vcf.read",
    r"# ?STOCKHOLM \d": "text.alignments.read_stockholm",
    r"CLUSTAL[ WXO]*[(\d\nmfF]|(MUSCLE|PROBCONS|MSAPROBS|Kalign) [^\n]*align": (
        "text.alignments.read_clustal"
    ),
    r"(?i)#NEXUS\s": "text.alignments.read_nexus",
    r"!![AN]A_MULTIPLE_ALIGNMENT|(PileUp.*?)?[^\n]*MSF: +\d": "text.alignments.read_msf",
    rf"\d+[ \t]+\d+[ \tA-Z]*\n\s*[^\n,;]{{1,99}}({_SITES})\n": "text.alignments.read_phylip",
}
_WITH_VARIABLES = ("arrays.mat", "arrays.hdf5", "archives", "text.workbooks")
_WITH_AXES = ("arrays", "archives")

_DELIMITER = re.compile(r"[,;|\t]")
_VALUE = re.compile(r'(?i)(^|[,;|\s"])([+-]?\.?\d[\d.e+-]*|true|false|yes|no)($|[,;|\s"])')


def read_table(source: Source, options: Options) -> Table:
    """Describe the file with the reader that its start calls for."""
    reader = "arrow.folder.read" if source.stored.is_dir() else _reader_for(source, options)
    options.require_only(
        source.name, variable=reader.startswith(_WITH_VARIABLES), axes=reader.startswith(_WITH_AXES)
    )
    module, _, function = reader.rpartition(".")
    source.stream.seek(0)
    return getattr(importlib.import_module(f"{__package__}.{module}"), function)(source, options)


def _reader_for(source: Source, options: Options) -> str:
    start = source.take(_SIGNATURE_BYTES)
    for signature, reader in _BINARY.items():
        if re.match(signature, start, re.DOTALL):
            return reader
    other_formats.refuse_binary(start, source.name)
    text = ""
    for line in source.lines("replace", _SAMPLE_LENGTH):
        if len(text := text + line) >= _SAMPLE_LENGTH:
            break
    text = text.strip() + "\n"
    for pattern, reader in _TEXT.items():
        if re.match(pattern, text, re.DOTALL):
            return reader
    lines = list(filter(None, map(str.strip, text.split("\n"))))
    if _is_fasta(lines):
        return "text.fasta.read"
    other_formats.refuse_text(text, source.name, options)
    whole = lines[:-1] if len(text) >= _SAMPLE_LENGTH and len(lines) > 1 else lines
    return "text.fasta.read_lines" if lines_are_sequences(whole, options) else "text.delimited.read"


def _is_fasta(lines: list[str]) -> bool:
    """Whether the text opens with a record. A table's title or labels may start with > too."""
    lines = list(dropwhile(lambda line: line.startswith((";", "#")), lines))
    if not lines or not lines[0].startswith(">"):
        return False
    body = [line for line in lines if not line.lstrip("\0").startswith((">", ";", "#"))]
    if not body:
        return not _VALUE.search(lines[-1])
    if any(map(_DELIMITER.search, body)):
        return False
    one_record = sum(line.startswith(">") for line in lines) == 1
    return not any(_VALUE.search(line) for line in body if one_record or " " in line)
