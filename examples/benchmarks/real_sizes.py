"""Trains with the defaults on one real data set, and judges the model and its default draws.

The genomes are judged by the shares of three k-means clusters, proteins by their frequencies and
connected pair correlations, and the neurons by how many fire at once.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
from data_sets import ALIGNMENTS, genome_split, real
from sklearn.cluster import KMeans

import distributed_mt as dmt


def cluster_shares(training: dmt.Data, draws: np.ndarray) -> str:
    rows = np.asarray(training)
    clusters = KMeans(3, n_init=3, random_state=0).fit(rows)
    data, ours = (
        np.bincount(clusters.predict(x.astype(rows.dtype)), minlength=3) / len(x)
        for x in (rows, draws)
    )
    return f"shares {ours.round(3)} for the data's {data.round(3)}"


def moments(rows: np.ndarray, weights: np.ndarray, n_states: int) -> tuple[np.ndarray, np.ndarray]:
    one_hot = np.eye(n_states, dtype=np.float32)[rows].reshape(len(rows), -1)
    weights = (weights / weights.sum()).astype(np.float32)
    frequencies, sites = weights @ one_hot, np.arange(one_hot.shape[1]) // n_states
    one_hot *= np.sqrt(weights)[:, None]
    connected = one_hot.T @ one_hot - np.outer(frequencies, frequencies)
    return frequencies, connected[sites[:, None] < sites]


def correlations(training: dmt.Data, draws: np.ndarray) -> str:
    data = moments(np.asarray(training), dmt.similarity_weights(training), len(training.alphabet))
    ours = moments(draws, np.ones(len(draws)), len(training.alphabet))
    sites, pairs = (np.corrcoef(a, b)[0, 1] for a, b in zip(data, ours, strict=True))
    return f"Pearson {sites:.3f} for site frequencies, and {pairs:.3f} for pair correlations"


def activity(training: dmt.Data, draws: np.ndarray) -> str:
    data, ours = (
        np.bincount(np.asarray(x, int).sum(axis=1).clip(max=5)) / len(x) for x in (training, draws)
    )
    return f"0 to 5 or more fire in {ours.round(3)} for the data's {data.round(3)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with genomes/, proteins/ and neurons/")
    parser.add_argument("name", choices=["genomes", *ALIGNMENTS, "neurons"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--n-workers", type=int)
    parser.add_argument("--save", type=Path, help="a file for the model")
    arguments = parser.parse_args()
    folder, name = arguments.folder, arguments.name
    common = {"seed": arguments.seed, "n_workers": arguments.n_workers, "progress": False}
    if name == "genomes":
        (training, scored), judge = genome_split(folder, arguments.seed), cluster_shares
        options = {"n_hidden": 185, "epochs": 200, "validation": scored, "keep_best": True}
    elif name == "neurons":
        (training, scored), judge, options = real(folder, name), activity, {}
    else:
        training = dmt.read_data(folder / ALIGNMENTS[name])
        scored = training.with_weights(dmt.similarity_weights(training))
        judge, options = correlations, {"reweight": 0.8}
    warnings.simplefilter("ignore", dmt.ReliabilityWarning)

    def report(what: str) -> None:
        print(f"{what} [{time.process_time():.0f} s of processor time so far]", flush=True)

    run = dmt.train(training, **options, **common)
    if arguments.save:
        run.model.save(arguments.save)
    report(f"{run.summary()}\n{len(run.model.trajectory)} rungs")
    draws = dmt.sample(run.model, **common)
    states = draws.states.reshape(-1, training.n_units)
    report(f"{draws.summary()}\nDoubts: {draws.doubts}\n{judge(training, states)}")
    report(f"Likelihood: {dmt.log_likelihood(run.model, scored, **common)}")


if __name__ == "__main__":
    main()
