"""VCF and BCF, through htslib: haplotypes if every call is phased, and otherwise genotypes.

A value counts the alleles that are not the reference. The file lists sites and `Data` lists
samples, so the calls pass through temporary files, one for each band of samples.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack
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
_TILE_ALLELES, _N_BANDS = 1 << 18, 128
_BYTES_PER_NAME, _N_FIXED = 64, 9


@dataclass
class _Survey:
    """What one pass found. The masks, (samples, width), are the alleles that a sample ever has
    called, and those that a call of it ever lacks."""

    samples: list[str]
    called: NDArray[np.bool_]
    lacked: NDArray[np.bool_]
    sites: list[str] = field(default_factory=list)
    n_phased: int = 0
    n_unphased: int = 0
    n_multiallelic: int = 0


def read(source: Source, options: Options) -> Table:
    library, folder, name = source.library("cyvcf2", "genotypes"), source.scratch(0), source.name
    binary = source.file if source.take(3) == b"BCF" else None

    def survey() -> _Survey:
        if binary:
            return _spool((sites := library.VCF(str(binary))).samples, sites, folder, source)
        return _spool(*_parse_text(library, source), folder, source)

    found = isolated(source, survey)
    wants_genotypes = options.max_value or len(options.alphabet or ()) > 2
    present = found.called | (found.called.any(axis=0) & ~found.lacked)
    present[:, 0] = True
    width, ploidy = present.shape[1], int(present.sum(axis=1).max())
    is_split = ploidy == 1 or not (found.n_unphased or wants_genotypes)
    if found.n_phased and found.n_unphased:
        notice = "%s: read as genotypes, not haplotypes, since %s calls are not phased"
        logger.warning(notice, name, f"{found.n_unphased:,}")
    if found.n_multiallelic:
        notice = "%s: read with all alternative alleles as one: %s sites that have several"
        logger.warning(notice, name, f"{found.n_multiallelic:,}")

    def bands() -> Iterator[NDArray[np.int8]]:
        for band in bands_of(len(present), _N_BANDS):
            packed = np.fromfile(folder / str(band.start), np.uint8).reshape(len(found.sites), -1)
            bits = np.unpackbits(packed.T, axis=0, count=2 * width * (band.stop - band.start))
            planes = bits.view(np.int8).reshape(-1, width, 2, len(found.sites))
            for sample, copies in zip(planes, present[band], strict=True):
                is_other, is_gap = sample[copies].swapaxes(0, 1)
                if is_split:
                    yield np.where(is_gap, np.int8(MISSING), is_other)
                    continue
                counts = (is_other > is_gap).sum(axis=0, dtype=np.int8, keepdims=True)
                yield np.where((is_gap > is_other).any(axis=0), np.int8(MISSING), counts)

    rows = found.samples
    if is_split and ploidy > 1:
        rows = [f"{rows[at]}_{copy + 1}" for at, copy in np.argwhere(present)]
    table = from_bands(bands(), rows, found.sites, options, name)
    return replace(table, n_states=None if is_split else ploidy + 1)


def _parse_text(library: Any, source: Source) -> tuple[list[str], Iterator[Any]]:
    """The samples and the sites. Given the file, htslib would crash on a blank line."""
    numbered = enumerate(map(str.strip, source.lines("backslashreplace")), start=1)
    header = next((line for _, line in numbered if line and not line.startswith("##")), "")
    samples = header.split("\t")[_N_FIXED:]
    if not header.startswith("#CHROM\t") or len(set(samples)) < len(samples):
        raise source.damaged("it needs a #CHROM line, with tabs between distinct samples")
    if not samples:
        return samples, iter(())
    parser = library.Writer.from_string(os.devnull, f"##fileformat=VCFv4.4\n{header}\n")

    def sites() -> Iterator[Any]:
        for number, line in filter(lambda pair: pair[1], numbered):
            if (n_fields := line.count("\t") + 1) != _N_FIXED + len(samples):
                raise source.damaged(f"line {number} has {n_fields} fields, unlike its header")
            yield parser.variant_from_string(line)

    return samples, sites()


def _spool(samples: list[str], vcf: Iterator[Any], folder: Path, source: Source) -> _Survey:
    """Write each band's calls by site, as two bits: whether not the reference, and whether none."""
    first = next(vcf, None)
    if first is None or not samples or "GT" not in first.FORMAT:
        raise InputError(f"{source.name} has no genotypes; give sites with a GT for each sample")
    found = _Survey(samples, *np.zeros((2, len(samples), max(2, first.ploidy)), np.bool_))
    n_samples, n_sites = len(found.samples), source.size // len(str(first))
    sites: Iterator[Any] = (
        _alleles(variant, found, source.name) for variant in chain([first], vcf)
    )
    sites = chain([next(sites)], sites)  # which shows whether a call takes a byte, or bits
    site_bytes = n_samples if found.n_unphased else n_samples * first.ploidy // 8
    require_memory(n_sites * (site_bytes + _BYTES_PER_NAME), source.name)
    bands = bands_of(n_samples, _N_BANDS)
    with ExitStack() as stack:
        files = [stack.enter_context((folder / str(band.start)).open("wb")) for band in bands]
        while tile := list(islice(sites, max(8, _TILE_ALLELES // max(1024, found.called.size)))):
            alleles = np.array(tile)
            bits = np.stack([(alleles > 0) | (alleles == _ABSENT), alleles < 0], axis=-1)
            for band, file in zip(bands, files, strict=True):
                file.write(np.packbits(bits[:, band].reshape(len(tile), -1), axis=1).tobytes())
    return found


def _alleles(variant: Any, found: _Survey, name: str) -> NDArray[np.int16]:
    """A site's alleles, (samples, width), which are added to the survey."""
    site = site_name(variant.ID, variant.CHROM, variant.POS)
    if "GT" not in variant.FORMAT or variant.ploidy > found.called.shape[1]:
        raise InputError(
            f"{name}, site {site}: this has no GT, or more alleles to a call than the first site; "
            "leave it out with bcftools view"
        )
    calls = variant.genotype.array()
    alleles = np.full(found.called.shape, _ABSENT, np.int16)
    alleles[:, : calls.shape[1] - 1] = calls[:, :-1]
    is_pair = alleles[:, 1] >= 0
    n_phased = int(np.count_nonzero(calls[:, -1] * is_pair))
    found.sites.append(site)
    found.called |= alleles >= 0
    found.lacked |= (alleles == _ABSENT) & (alleles[:, :1] >= 0)
    found.n_phased += n_phased
    found.n_unphased += int(np.count_nonzero(is_pair)) - n_phased
    found.n_multiallelic += len(variant.ALT) > 1
    return alleles
