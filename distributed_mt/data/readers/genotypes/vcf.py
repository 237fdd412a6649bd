"""VCF and BCF, through htslib: haplotypes if every call is phased, and otherwise genotypes.

A value counts the alleles that are not the reference. The file lists sites and `Data` lists
samples, so the calls pass through temporary files, one for each band of samples.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....errors import InputError
from ...storage import require_memory
from ..columns import logger
from ..isolating import isolated
from ..options import Options
from ..source import Source
from ..table import Table
from .calls import MISSING, bands_of, from_bands, site_name

_ABSENT = -2  # as the second allele of a haploid call is
_TILE_ALLELES = 1 << 21
_BYTES_PER_NAME = 64


@dataclass
class _Survey:
    """What one pass found. `width` is the number of alleles that is stored for each call."""

    samples: list[str]
    width: int
    sites: list[str] = field(default_factory=list)
    ploidy: int = 1
    n_phased: int = 0
    n_unphased: int = 0
    n_multiallelic: int = 0


def read(source: Source, options: Options) -> Table:
    library = source.library("cyvcf2", "genotypes")
    with source.stored.open("rb") as file:  # htslib unpacks gzip by itself
        path = source.stored if file.read(2) == b"\x1f\x8b" else source.file
    folder, name = source.scratch(0), source.name
    found = isolated(source, lambda: _spool(library.VCF(str(path.absolute())), folder, source))
    wants_genotypes = options.max_value or len(options.alphabet or ()) > 2
    is_split = found.ploidy == 1 or not (found.n_unphased or wants_genotypes)
    if found.n_phased and found.n_unphased:
        notice = "%s: read as genotypes, not haplotypes, since %s calls are not phased"
        logger.warning(notice, name, f"{found.n_unphased:,}")
    if found.n_multiallelic:
        notice = "%s: read with all alternative alleles as one: %s sites that have several"
        logger.warning(notice, name, f"{found.n_multiallelic:,}")

    def bands() -> Iterator[NDArray[np.int8]]:
        for band in bands_of(len(found.samples)):
            packed = np.fromfile(folder / str(band.start), np.uint8).reshape(len(found.sites), -1)
            bits = np.unpackbits(packed.T, axis=0, count=2 * found.width * (band.stop - band.start))
            planes = bits.view(np.int8).reshape(-1, found.width, 2, len(found.sites))
            for is_other, is_gap in planes[:, : found.ploidy].swapaxes(1, 2):
                if is_split:
                    yield np.where(is_gap, np.int8(MISSING), is_other)
                    continue
                counts = (is_other > is_gap).sum(axis=0, dtype=np.int8, keepdims=True)
                yield np.where((is_gap > is_other).any(axis=0), np.int8(MISSING), counts)

    rows = found.samples
    if is_split and found.ploidy > 1:
        rows = [f"{sample}_{copy + 1}" for sample in rows for copy in range(found.ploidy)]
    table = from_bands(bands(), rows, found.sites, options, name)
    return replace(table, n_states=None if is_split else found.ploidy + 1)


def _spool(vcf: Any, folder: Path, source: Source) -> _Survey:
    """Write each band's calls by site, as two bits: whether not the reference, and whether none."""
    first = next(vcf, None)
    if first is None or not vcf.samples or "GT" not in first.FORMAT:
        raise InputError(f"{source.name} has no genotypes; give sites with a GT for each sample")
    found = _Survey(vcf.samples, max(2, first.ploidy))
    n_samples, n_sites = len(found.samples), source.size // len(str(first))
    require_memory(n_sites * (n_samples * first.ploidy // 8 + _BYTES_PER_NAME), source.name)
    sites = (_alleles(variant, found, source.name) for variant in chain([first], vcf))
    while tile := list(islice(sites, max(1, _TILE_ALLELES // max(1024, n_samples * found.width)))):
        alleles = np.array(tile)
        bits = np.stack([(alleles > 0) | (alleles == _ABSENT), alleles < 0], axis=-1)
        for band in bands_of(n_samples):
            with (folder / str(band.start)).open("ab") as file:
                file.write(np.packbits(bits[:, band].reshape(len(tile), -1), axis=1).tobytes())
    return found


def _alleles(variant: Any, found: _Survey, name: str) -> NDArray[np.int16]:
    """A site's alleles, (samples, width), which are added to the survey."""
    site = site_name(variant.ID, variant.CHROM, variant.POS)
    if "GT" not in variant.FORMAT or variant.ploidy > found.width:
        raise InputError(
            f"{name}, site {site}: this has no GT, or more alleles to a call than the first site; "
            "leave it out with bcftools view"
        )
    calls = variant.genotype.array()
    ploidy = calls.shape[1] - 1
    alleles = np.full((len(calls), found.width), _ABSENT, np.int16)
    alleles[:, :ploidy] = calls[:, :-1]
    is_pair = alleles[:, 1] >= 0
    n_phased = int(np.count_nonzero(calls[:, -1] * is_pair))
    found.sites.append(site)
    found.ploidy = max(found.ploidy, ploidy)
    found.n_phased += n_phased
    found.n_unphased += int(np.count_nonzero(is_pair)) - n_phased
    found.n_multiallelic += len(variant.ALT) > 1
    return alleles
