"""Small stand-ins for the files and the variables that the manual's samples take for granted."""

import gzip
import struct

import numpy as np
import pandas as pd
import pytest
from sklearn.neural_network import BernoulliRBM

import distributed_mt as dmt
from tests import oracles

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY-"


def write_images(path, images):
    header = struct.pack(">4i", 0x803, *images.shape)
    path.write_bytes(gzip.compress(header + images.astype(np.uint8).tobytes()))


@pytest.fixture
def givens(tmp_path, monkeypatch):
    """The variables. The files are in the working folder, under the names that the samples use."""
    monkeypatch.chdir(tmp_path)
    rng, columns = np.random.default_rng(0), [f"site_{unit}" for unit in range(20)]
    data, held_out = (
        pd.DataFrame(oracles.prototype_rows(200, seed=seed).astype(int), columns=columns)
        for seed in (0, 1)
    )
    gappy = held_out[:4].mask(rng.random((4, 20)) < 0.2)
    for name, table in (("FILE", data), ("HELD_OUT", held_out), ("rows.csv", gappy)):
        table.to_csv(name, index=False)
    model = oracles.random_rbm(20, 4, scale=0.3, columns=columns)
    model.save("MODEL")

    for name in ("train", "t10k"):
        images = 250 * oracles.prototype_rows(200, 16).reshape(-1, 4, 4)
        write_images(tmp_path / f"{name}-images-idx3-ubyte.gz", images)
    pixels = pd.DataFrame(rng.integers(256, size=(5, 784))).add_prefix("pixel")
    pixels.assign(label=range(5)).to_csv("mnist_train.csv", index=False)
    sequences = ["".join(row) for row in rng.choice(list(AMINO_ACIDS), (120, 31))]
    (tmp_path / "family.fasta").write_text("".join(f">s\n{row}\n" for row in sequences))
    records = (f">s/24-32\nH{row[:7].replace('-', 'A')}K\n" for row in sequences[:20])
    (tmp_path / "family.a2m").write_text("".join(records))
    (tmp_path / "scan.csv").write_text("mutant,fitness\nH24A,-0.5\n")
    haplotypes = (f"Real HG{k} {' '.join(map(str, row))}\n" for k, row in enumerate(data.values))
    (tmp_path / "genomes.hapt.gz").write_bytes(gzip.compress("".join(haplotypes).encode()))

    glass = oracles.random_ising(8)
    return {
        "np": np,
        "dmt": dmt,
        "data": data,
        "held_out": held_out,
        "rows_with_nan": gappy,
        "model": model,
        "proteins": oracles.random_potts(31, 21, 2, scale=0.1, alphabet=AMINO_ACIDS),
        "estimator": BernoulliRBM(2, n_iter=1, random_state=0).fit(data.to_numpy()),
        "J": glass.couplings,
        "h": glass.fields,
        "T": 2.0,
    }
