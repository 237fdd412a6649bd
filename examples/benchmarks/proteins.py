"""Trains one family with `preset="protein"`, and judges the model by what was measured on it.

Kunitz has a contact map, and β-lactamase a scan of its single mutants. Each family's draws are
judged too, with `--temperatures`. WW has neither, so a fifth of its sequences are held out.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
from data_sets import ALIGNMENTS, real
from pyarrow import csv
from scipy.io import loadmat
from scipy.stats import spearmanr

import distributed_mt as dmt
from distributed_mt import analysis

MIN_SEPARATION, RANKS, N_STRONGEST = 5, (53, 100), 20


def contact_precision(model: dmt.RBM, data: dmt.Data, folder: Path) -> str:
    arrays = loadmat(folder / "proteins/Kunitz_contact_map.mat").values()
    (truth,) = (x > 0 for x in arrays if np.shape(x) == (data.n_units, data.n_units))
    pairs = np.triu_indices(data.n_units, MIN_SEPARATION)
    hits = (truth | truth.T)[pairs][np.argsort(-analysis.contacts(model, data)[pairs])]
    return "Precision " + " and ".join(f"{hits[:k].mean():.2f} at rank {k}" for k in RANKS)


def scan_correlation(model: dmt.RBM, data: dmt.Data, folder: Path) -> str:
    scan = csv.read_csv(folder / "proteins/BLAT_ECOLX_mutants.csv")
    both = analysis.mutation_effects(model).join(scan, "mutant", join_type="inner").drop_null()
    rho = spearmanr(both["effect"], both[scan.column_names[1]]).statistic
    return f"Spearman {rho:.3f} over {len(both):,} mutants"


def held_out_likelihood(model: dmt.RBM, data: dmt.Data, folder: Path) -> str:
    return f"Held out: {dmt.log_likelihood(model, real(folder, 'proteins')[1], progress=False)}"


def sites_in_a_unit(model: dmt.RBM) -> float:
    """The median participation ratio of the sites, over the units with the largest weights."""
    squares = np.square(model.weights, dtype=float).sum(axis=1)
    squares = squares[:, np.argsort(-squares.sum(axis=0))[:N_STRONGEST]]
    return float(np.median(squares.sum(axis=0) ** 2 / np.square(squares).sum(axis=0)))


JUDGES = {"kunitz": contact_precision, "lactamase": scan_correlation, "ww": held_out_likelihood}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with proteins/")
    parser.add_argument("name", choices=JUDGES)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--n-workers", type=int)
    parser.add_argument("--temperatures", type=float, nargs="*", default=(), help="to draw at")
    parser.add_argument("--save", type=Path, help="a file for the model")
    arguments = parser.parse_args()
    folder, name = arguments.folder, arguments.name
    common = {"seed": arguments.seed, "n_workers": arguments.n_workers, "progress": False}
    data = real(folder, "proteins")[0] if name == "ww" else dmt.read_data(folder / ALIGNMENTS[name])
    warnings.simplefilter("ignore", dmt.ReliabilityWarning)

    def report(what: str) -> None:
        print(f"{name}, seed {arguments.seed}: {what} [{time.process_time():.0f} s]", flush=True)

    run = dmt.train(data, preset="protein", **common)
    if arguments.save:
        run.model.save(arguments.save)
    report(f"{sites_in_a_unit(run.model):.1f} sites in a unit; doubts: {run.doubts}")
    report(JUDGES[name](run.model, data, folder))
    for temperature in arguments.temperatures:
        draws = dmt.sample(run.model, temperature=temperature, **common)
        report(f"Doubts at T = {temperature}: {draws.doubts}\n{draws.summary()}")


if __name__ == "__main__":
    main()
