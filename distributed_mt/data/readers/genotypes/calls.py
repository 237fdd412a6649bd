"""What the formats of genotypes share: samples are read in bands, and sites have names."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..arrays.dense import from_runs, table_shape
from ..options import Options
from ..runs import runs_of
from ..table import Table

MISSING = -127


def bands_of(n_samples: int, n_bands: int) -> list[slice]:
    """The runs of samples that are held at a time. A fixed number of them keeps time linear."""
    step = 4 * -(-n_samples // (4 * n_bands))  # a byte of .bed has four samples
    return [slice(start, min(start + step, n_samples)) for start in range(0, n_samples, step)]


def site_name(identifier: str | None, chromosome: str, position: object) -> str:
    return identifier if identifier and identifier != "." else f"{chromosome}:{position}"


def from_bands(
    bands: Iterable[NDArray[np.int8]],
    rows: Sequence[str],
    sites: Sequence[str],
    options: Options,
    name: str,
) -> Table:
    """Describe the calls in consecutive bands, each (rows, sites)."""
    shape = table_shape((len(rows), len(sites)), options, name)
    runs = (band[run] for band in bands for run in runs_of(band.shape))
    values = (np.where(run == MISSING, np.float32("nan"), run) for run in runs)
    table = from_runs(shape, values, options, name, tuple(sites))
    return replace(table, names=rows, describe_row=lambda at: f"sample {rows[at]!r}")
