"""Trains on real values with the defaults, beside a Gaussian and a tuned mixture of Gaussians.

A random fifth of the rows is held out. The mixture's size and its added variance are chosen on a
fifth of the others. Likelihoods are in the data's own units. The data sets that have only a name
come with scikit-learn.
"""

import argparse
import time
import warnings
from itertools import product

import numpy as np
from scipy.stats import Covariance, multivariate_normal
from sklearn import datasets
from sklearn.feature_extraction.image import extract_patches_2d
from sklearn.mixture import GaussianMixture

import distributed_mt as dmt

SIZES, ADDED_VARIANCES = (1, 2, 4, 8, 16, 32), (1e-4, 1e-3, 1e-2, 1e-1)
N_MEASUREMENTS = 11


def patches() -> np.ndarray:
    """5,000 grey squares of 6 × 6 pixels from a photograph."""
    grey = datasets.load_sample_image("china.jpg").mean(axis=2)
    return extract_patches_2d(grey, (6, 6), max_patches=5000, random_state=0).reshape(5000, -1)


BUILT_IN = {
    "cancer": lambda: datasets.load_breast_cancer().data,
    "diabetes": lambda: np.delete(datasets.load_diabetes(scaled=False).data, 1, axis=1),  # sex
    "patches": patches,
}


def tuned_mixture(training: np.ndarray, held_out: np.ndarray, seed: int) -> tuple[float, int]:
    """Its held-out likelihood, and its number of components."""
    centres, scales = training.mean(axis=0), training.std(axis=0)
    training, held_out = ((x - centres) / scales for x in (training, held_out))
    cut = len(training) * 4 // 5
    mixtures = (
        GaussianMixture(size, reg_covar=added, random_state=seed).fit(training[:cut])
        for size, added in product(SIZES, ADDED_VARIANCES)
    )
    best = max(mixtures, key=lambda x: x.score(training[cut:])).set_params(n_init=3).fit(training)
    return best.score(held_out) - np.log(scales).sum(), best.n_components


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help=f"the wines' file, or one of {', '.join(BUILT_IN)}")
    parser.add_argument("--seed", type=int, default=0, help="of the split and of the run")
    parser.add_argument("--hidden")
    parser.add_argument("--n-workers", type=int)
    arguments = parser.parse_args()
    common = {"seed": arguments.seed, "n_workers": arguments.n_workers, "progress": False}
    if arguments.data in BUILT_IN:
        rows = BUILT_IN[arguments.data]()
    else:
        rows = np.loadtxt(arguments.data, delimiter=",")[:, :N_MEASUREMENTS]
    rows = np.random.default_rng(arguments.seed).permutation(rows)
    training, held_out = np.split(rows, [len(rows) * 4 // 5])
    warnings.simplefilter("ignore", dmt.ReliabilityWarning)

    began = time.process_time()
    run = dmt.train(training, visible="gaussian", hidden=arguments.hidden, **common)
    seconds = time.process_time() - began
    ours = dmt.log_likelihood(run.model, held_out, **common)
    draws = dmt.sample(run.model, **common)
    pairs = np.triu_indices(rows.shape[1], 1)
    drawn = draws.states.reshape(-1, rows.shape[1])
    pearson = np.corrcoef(*(np.corrcoef(x.T)[pairs] for x in (training, drawn)))[0, 1]
    covariance = Covariance.from_cholesky(np.linalg.cholesky(np.cov(training.T)))
    gaussian = multivariate_normal(training.mean(axis=0), covariance)
    mixture, size = tuned_mixture(training, held_out, arguments.seed)
    print(f"{arguments.data}, seed {arguments.seed}: {run.model!r} took {seconds:.0f} s")
    print(f"  Ours: {ours}\n  One Gaussian: {gaussian.logpdf(held_out).mean():.2f}")
    print(f"  A mixture of {size}: {mixture:.2f}")
    print(f"  Pearson {pearson:.3f} for the correlations; doubts: {run.doubts + draws.doubts}")


if __name__ == "__main__":
    main()
