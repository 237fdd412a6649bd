"""The data that the benchmarks of learning share, split into training and held-out rows."""

from pathlib import Path

import numpy as np
from scipy.special import logsumexp

import distributed_mt as dmt

PROTOTYPE_WEIGHTS = np.array([0.4, 0.3, 0.15, 0.1, 0.05])
FLIP = 0.05
FILES = {
    "genomes": "genomes/805_SNP_1000G_real.hapt.gz",
    "proteins": "proteins/WW_domain_MSA.fasta",
    "neurons": "neurons/Audition_Souris.mat",
}
ALIGNMENTS = {
    "lactamase": "proteins/BLAT_ECOLX.a2m.gz",
    "kunitz": "proteins/Kunitz_domain_MSA.fasta.gz",
    "ww": FILES["proteins"],
}


def genome_split(folder: Path, seed: int) -> tuple[dmt.Data, dmt.Data]:
    """4,000 random rows, and the other 1,008."""
    data = dmt.read_data(folder / FILES["genomes"], drop_columns=[0, 1])
    order = np.random.default_rng(seed).permutation(len(data))
    return data[order[:4000]], data[order[4000:]]


def real(folder: Path, name: str) -> tuple[dmt.Data, dmt.Data]:
    """A data set's own validation split, or else a random fifth. Proteins are made distinct."""
    if name == "mnist":
        images = dmt.read_data(folder / "mnist/train-images-idx3-ubyte.gz")
        return images[:50_000], images[50_000:]
    if name not in FILES:
        files = (folder / f"density/{name}.{split}.data" for split in ("train", "valid"))
        return tuple(map(dmt.read_data, files))
    data = dmt.read_data(folder / FILES[name], drop_columns=[0, 1] if name == "genomes" else None)
    if name == "proteins":
        data = data[np.unique(np.asarray(data), axis=0, return_index=True)[1]]
    order = np.random.default_rng(0).permutation(len(data))
    return data[order[: len(data) * 4 // 5]], data[order[len(data) * 4 // 5 :]]


def prototypes(seed: int, n_units: int = 200) -> tuple[np.ndarray, np.ndarray, float]:
    """4,000 noisy copies of five patterns, as many more, and those rows' true log-likelihood."""
    rng = np.random.default_rng(seed)
    patterns = rng.random((5, n_units)) < 0.5
    rows = patterns[rng.choice(5, 8000, p=PROTOTYPE_WEIGHTS)] ^ (rng.random((8000, n_units)) < FLIP)
    flips = (rows[4000:, None] != patterns).sum(axis=2)
    logs = np.log(PROTOTYPE_WEIGHTS) + flips * np.log(FLIP) + (n_units - flips) * np.log(1 - FLIP)
    return rows[:4000], rows[4000:], float(logsumexp(logs, axis=1).mean())
