"""Stockholm, Clustal, PHYLIP, NEXUS, MSF and PIR, through Biopython. The file is loaded whole.

Biopython is strict about banners and markup, which vary and hold no sequence, so they are replaced.
"""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Iterable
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
    text = _text(source, skipping=r"#(?!=GC\s+RF\s)").replace("\t", " ")
    if not text.endswith("//\n"):
        raise source.damaged("a Stockholm alignment ends in //, and this does not")
    banner = "# STOCKHOLM 1.0\n"
    found = _parse(source, banner + text[:-1].replace("\n//\n", f"\n//\n{banner}"), "stockholm")
    letters = np.array([bytes(record.seq) for record in found])[:, None].view(np.uint8)
    # Biopython writes every gap as "-", so those among insertions get their dots back.
    reference = found.column_annotations.get("reference_annotation", "x" * letters.shape[1])
    inserted = np.isin(list(reference), list(".-~"))
    if not inserted.all():  # jackhmmer marks insertions in the line RF alone, not by their case
        letters[inserted & (letters >= ord("A")) & (letters <= ord("Z"))] += ord("a") - ord("A")
    is_gap, is_lower = letters == ord("-"), letters >= ord("a")
    inserted |= is_lower.any(axis=0)
    letters[is_gap & inserted & (is_gap | is_lower).all(axis=0)] = ord(".")
    return _table(zip([record.id for record in found], letters, strict=True), source, options)


def read_clustal(source: Source, options: Options) -> Table:
    body = re.sub(r"(?m)^[ \t.:*]+\n", "\n", _text(source).partition("\n")[2])
    if not body.strip():  # Biopython would look for them for ever
        raise InputError(f"{source.name} has no sequences; give at least one")
    return _table(_rows(_parse(source, f"CLUSTAL\n\n{body}", "clustal")), source, options)


def read_msf(source: Source, options: Options) -> Table:
    return _table(_rows(_parse(source, f"PileUp\n\n {_text(source)}", "msf")), source, options)


def read_pir(source: Source, options: Options) -> Table:
    return _table(_rows(_parse(source, _text(source), "pir")), source, options)


def read_nexus(source: Source, options: Options) -> Table:
    library, text = source.library("Bio.Nexus.Nexus", "alignments"), _text(source)
    with source.explaining():  # unlike AlignIO, this also reads characters that are digits
        if not (found := library.Nexus(io.StringIO(text))).matrix:
            raise InputError(f"{source.name} has no whole matrix of characters; give an alignment")
        rows = [(name, str(found.matrix[name]).encode()) for name in found.taxlabels]
    return _table(rows, source, options)


def read_phylip(source: Source, options: Options) -> Table:
    """The dialect is the first in which the sequences have the length that the file states."""
    header, _, body = _text(source).partition("\n")
    n_rows, n_sites = map(int, header.split()[:2])
    cause = source.damaged(f"its sequences do not have the {n_sites} sites that it states")
    for dialect in ("phylip-relaxed", "phylip", "phylip-sequential", "unwrapped"):
        if dialect == "unwrapped":  # sequential with long names, as PAML has it
            wrapped = rf"(\S++)((?:\s*+\S){{{min(n_sites, len(body))}}})[ \t]*\n\s*"
            body = re.sub(rf"(?m)^{wrapped}", lambda x: f"{x[1]} {''.join(x[2].split())}\n", body)
        try:
            kind = dialect.replace("unwrapped", "phylip-relaxed")
            found = _parse(source, f"{n_rows} {n_sites}\n{body.lstrip()}", kind)
        except InputError as error:
            cause = error if dialect == "phylip-relaxed" else cause
            continue
        if found.get_alignment_length() == n_sites:
            return _table(_rows(found), source, options)
    raise cause


def _text(source: Source, skipping: str = r"\Z") -> str:
    require_memory(_COPIES * source.size, source.name)
    lines = source.lines("backslashreplace")
    return "".join(f"{x.rstrip()}\n" for x in lines if not re.match(skipping, x)).strip() + "\n"


def _parse(source: Source, text: str, kind: str) -> Any:
    library = source.library("Bio.AlignIO", "alignments")
    padded = source.library("Bio", "alignments").BiopythonParserWarning  # a sequence was cut short
    with source.explaining(), warnings.catch_warnings(action="error", category=padded):
        found = list(library.parse(io.StringIO(text), kind))
    if len(found) != 1:
        raise InputError(f"{source.name} holds {len(found)} whole alignments; give a file of one")
    return found[0]


def _rows(alignment: Any) -> list[tuple[str, Any]]:
    return [(record.id, record.seq) for record in alignment]


def _table(rows: Iterable[tuple[str, Any]], source: Source, options: Options) -> Table:
    records = [Record(at, name, bytes(letters)) for at, (name, letters) in enumerate(rows)]
    return sequences.read(Alignment(lambda: iter(records), source.name), options)
