"""Whether a log Z that is called reliable is right, on large models whose log Z is known.

Each model joins, block by block, small RBMs that were trained apart on clustered rows. Its log Z is
the sum of theirs, and its trajectory goes through theirs side by side.
"""

import argparse
import warnings
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.linalg import block_diag

import distributed_mt as dmt

N_BLOCKS, N_HIDDEN, N_UNITS, N_TRAINED = 13, 12, 40, 26
PLACE = {"n_workers": 1, "progress": False}


@cache
def block(number: int) -> tuple[dmt.RBM, np.ndarray, float]:
    """A small model, its rows and its exact log Z."""
    rng = np.random.default_rng(number)
    patterns = rng.random((rng.integers(2, 6), N_UNITS)) < 0.5
    labels = rng.choice(len(patterns), 1000, p=rng.dirichlet(np.full(len(patterns), 3.0)))
    rows = patterns[labels] ^ (rng.random((1000, N_UNITS)) < rng.uniform(0.03, 0.15))
    model = dmt.train(
        rows, n_hidden=N_HIDDEN, epochs=40, tempering="trajectory", seed=number, **PLACE
    ).model
    return model, rows, dmt.log_partition(model, **PLACE).value


def joined(models: list[dmt.RBM]) -> dmt.RBM:
    return dmt.RBM(
        block_diag(*(x.weights for x in models)),
        np.concatenate([x.visible_bias for x in models]),
        np.concatenate([x.hidden_bias for x in models]),
    )


def large(seed: int) -> tuple[dmt.RBM, np.ndarray, float]:
    chosen = np.random.default_rng(seed).choice(N_TRAINED, N_BLOCKS, replace=False)
    models, rows, logs = zip(*map(block, chosen.tolist()), strict=True)
    ways = [(*x.trajectory, x) for x in models]
    length = max(map(len, ways))
    # The blocks move one after another, a few at a time, so that neighbours stay alike.
    stops = [
        [way[min(len(way) - 1, at + (k <= turn))] for k, way in enumerate(ways)]
        for at in range(length - 1)
        for turn in range(3, N_BLOCKS, 3)
    ]
    rungs = [joined([way[0] for way in ways]), *map(joined, stops[:-1])]
    return replace(joined(list(models)), trajectory=rungs), np.hstack(rows), sum(logs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=30)
    parser.add_argument("--max-sweeps", type=int, default=2_500_000)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", dmt.ReliabilityWarning)
    results: dict[str, list[tuple[bool, float]]] = {}
    for seed in range(arguments.models):
        model, rows, truth = large(seed)
        effort = {"max_sweeps": arguments.max_sweeps, "tolerance": 1.0}
        effort |= {"data": rows, "seed": seed, **PLACE}
        draws = dmt.sample(model, n_draws=300, seed=seed, **PLACE)
        estimates = {
            "bracket on the trajectory": dmt.log_partition(model, **effort),
            "bracket on temperatures": dmt.log_partition(model, tempering="temperature", **effort),
            "ladder on the trajectory": draws.log_partition,
        }
        for name, estimate in estimates.items():
            results.setdefault(name, []).append((estimate.reliable, estimate.value - truth))
        print(
            seed,
            *(f"{x[-1][1]:+.2f} {'reliable' * x[-1][0]}" for x in results.values()),
            flush=True,
        )
    for name, outcomes in results.items():
        reliable, errors = np.abs(outcomes).T
        print(
            f"{name}: {reliable.sum():.0f} of {len(errors)} reliable, of which "
            f"{(reliable * errors > 1).sum()} are over a nat off, and the worst is "
            f"{(reliable * errors).max():.2f} off; {(errors > 1).sum()} are that far off in all"
        )


if __name__ == "__main__":
    main()
