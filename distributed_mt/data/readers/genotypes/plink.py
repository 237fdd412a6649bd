"""PLINK's .bed, through bed-reader. A value counts the first allele, as in PLINK's own exports."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ....errors import InputError
from ..options import Options
from ..source import Source, open_source
from ..table import Table
from .calls import bands_of, from_bands, site_name

_SUFFIX = re.compile(r"(?i)\.bed(\.\w+)?(?=\?|$)")
_SIGNATURE_BYTES, _N_FIELDS, _N_BANDS = 3, 6, 24


def read(source: Source, options: Options) -> Table:
    library = source.library("bed_reader", "genotypes")
    if not _SUFFIX.search(source.location):
        raise InputError(f"{source.name} is PLINK's .bed; name it so, beside its .bim and .fam")
    samples = [row[1] for row in _rows_beside(source, ".fam")]
    sites = [site_name(row[1], row[0], row[3]) for row in _rows_beside(source, ".bim")]
    path = source.file
    if path.stat().st_size != _SIGNATURE_BYTES + len(sites) * -(-len(samples) // 4):
        raise source.damaged(f"it does not fit {len(samples)} samples and {len(sites)} sites")

    def bands() -> Iterator[NDArray[np.int8]]:
        with source.explaining(), library.open_bed(path, len(samples), len(sites)) as bed:
            for band in bands_of(len(samples), _N_BANDS):
                yield bed.read(np.s_[band, :], "int8", num_threads=1)

    return replace(from_bands(bands(), samples, sites, options, source.name), n_states=3)


def _rows_beside(bed: Source, suffix: str) -> Iterator[list[str]]:
    with open_source(_SUFFIX.sub(suffix, bed.location), bed.encoding) as source:
        for number, row in enumerate(map(str.split, source.lines()), start=1):
            if 0 < len(row) < _N_FIELDS:
                raise source.damaged(f"line {number} has {len(row)} fields, not {_N_FIELDS}")
            if row:
                yield row
