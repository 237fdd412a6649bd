"""Stockholm, Clustal, PHYLIP, NEXUS and MSF, through Biopython. The file is loaded whole."""

from __future__ import annotations

import io
import re
import warnings
from typing import Any

import numpy as np

from ....errors import InputError
from ...storage import require_memory
from ..options import Options
from ..source import Source
from ..table import Table
from . import sequences
from .sequences import Alignment, Record

_COPIES = 4  # of the text, while it is parsed


def read_stockholm(source: Source, options: Options) -> Table:
    text = _text(source)
    if not text.endswith("//\n"):
        raise source.damaged("a Stockholm alignment ends in //, and this does not")
    found = _parse(source, text, "stockholm")
    letters = np.array([bytes(record.seq) for record in found])[:, None].view(np.uint8)
    # Biopython writes every gap as "-", so those among insertions get their dots back.
    is_gap, is_lower = letters == ord("-"), letters >= ord("a")
    reference = found.column_annotations.get("reference_annotation", "x" * letters.shape[1])
    inserted = is_lower.any(axis=0) | np.isin(list(reference), list(".-~"))
    letters[is_gap & inserted & (is_gap | is_lower).all(axis=0)] = ord(".")
    return _table(found, source, options, letters)


def read_clustal(source: Source, options: Options) -> Table:
    # The lines that mark conserved columns go, since Biopython trips over trimmed ones.
    return _read(re.sub(r"(?m)^[ \t.:*]+\n", "\n", _text(source)), "clustal", source, options)


def read_nexus(source: Source, options: Options) -> Table:
    return _read(_text(source), "nexus", source, options)


def read_msf(source: Source, options: Options) -> Table:
    return _read(_text(source), "msf", source, options)


def read_phylip(source: Source, options: Options) -> Table:
    """The dialect is the first in which the sequences have the length that the file states."""
    header, _, body = _text(source).partition("\n")
    n_rows, n_sites = map(int, header.split()[:2])
    cause = source.damaged(f"its sequences do not have the {n_sites} sites that it states")
    for dialect in ("phylip-relaxed", "phylip", "phylip-sequential"):
        try:
            found = _parse(source, f"{n_rows} {n_sites}\n{body.lstrip()}", dialect)
        except InputError as error:
            cause = error if dialect == "phylip-relaxed" else cause
            continue
        if found.get_alignment_length() == n_sites:
            return _table(found, source, options)
    raise cause


def _read(text: str, kind: str, source: Source, options: Options) -> Table:
    return _table(_parse(source, text, kind), source, options)


def _text(source: Source) -> str:
    require_memory(_COPIES * source.size, source.name)
    return "".join(source.lines("backslashreplace")).strip() + "\n"


def _parse(source: Source, text: str, kind: str) -> Any:
    library = source.library("Bio.AlignIO", "alignments")
    padded = source.library("Bio", "alignments").BiopythonParserWarning  # a sequence was cut short
    with source.explaining(), warnings.catch_warnings(action="error", category=padded):
        found = list(library.parse(io.StringIO(text), kind))
    if len(found) != 1:
        raise InputError(f"{source.name} holds {len(found)} whole alignments; give a file of one")
    return found[0]


def _table(found: Any, source: Source, options: Options, rows: Any = None) -> Table:
    rows = [record.seq for record in found] if rows is None else rows
    records = [Record(at, found[at].id, bytes(row)) for at, row in enumerate(rows)]
    return sequences.read(Alignment(lambda: iter(records), source.name), options)
