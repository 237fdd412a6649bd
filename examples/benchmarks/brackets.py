"""How often the bracket from annealing holds the exact log Z, over 100 small models."""

import argparse
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from data_sets import prototypes, real

import distributed_mt as dmt

Case = tuple[str, dmt.RBM | dmt.Ising, object]


def planted(rng: np.random.Generator, n_units: int, n_modes: int, sharpness: float) -> dmt.RBM:
    """A distant mode for each hidden unit, of its own sharpness and mass."""
    weights = rng.choice([-1, 1], (n_units, n_modes)) * sharpness * rng.uniform(0.9, 1.1, n_modes)
    masses, alone = rng.dirichlet(np.full(n_modes, 2.0)), np.logaddexp(0, weights).sum(axis=0)
    # With this bias, both no hidden unit and two at once are far lighter than one.
    return dmt.RBM(weights, np.zeros(n_units), np.log(masses) - alone + n_units * (np.log(2) + 0.2))


def cases(folder: Path) -> Iterator[Case]:
    """Each kind's name, a model, and any data that its evaluation is given."""
    rng, quiet = np.random.default_rng(0), {"progress": False}
    for scale in np.geomspace(0.1, 2.0, 30):
        shapes = (n := int(rng.integers(20, 120)), m := int(rng.integers(8, 17))), n, m
        yield "random", dmt.RBM(*(scale * rng.normal(size=shape) for shape in shapes)), None
    for scale in np.geomspace(0.2, 1.5, 10):
        shapes = (12, 5, 10), (12, 5), 10
        yield "random, categorical", dmt.RBM(*(scale * rng.normal(size=s) for s in shapes)), None
    for scale in np.geomspace(0.1, 1.5, 10):
        upper = np.triu(scale * rng.normal(size=(18, 18)), 1)
        yield "spin glass", dmt.Ising(upper + upper.T, 0.1), None
    for _ in range(20):
        size, count = int(rng.integers(20, 100)), int(rng.integers(2, 7))
        yield "planted modes", planted(rng, size, count, rng.uniform(2.5, 3.5)), None
    for seed in range(10):
        rows, method = prototypes(seed, 100)[0], ("mtw", "pcd")[seed % 2]
        run = dmt.train(rows, n_hidden=12, method=method, epochs=25, seed=seed, **quiet)
        yield f"prototypes, by {method}", run.model, rows if seed < 6 else None
    for name in ("nltcs", "dna", "neurons", "proteins", "genomes"):
        rows = real(folder, name)[0][:2000]
        for seed in range(4):
            method = ("mtw", "pcd")[seed % 2]
            run = dmt.train(rows, n_hidden=10 + 2 * seed, method=method, epochs=40, **quiet)
            yield "trained on real data", run.model, rows if seed < 2 else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with density/, genomes/ and so on")
    parser.add_argument("--n-workers", type=int)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", dmt.ReliabilityWarning)
    counts = defaultdict(lambda: np.zeros(4, int))
    for seed, (kind, model, data) in enumerate(cases(arguments.folder)):
        options = {"n_workers": arguments.n_workers, "progress": False}
        truth = dmt.log_partition(model, **options).value
        z = dmt.log_partition(model, data=data, method="ais", seed=seed, **options)
        miss = max(z.lower - truth, truth - z.upper, 0)
        outcome = [1, not miss, z.reliable and z.upper - z.lower < 1, z.reliable and miss > 1]
        counts[kind] += outcome
        print(f"{kind}: {truth:.2f} against {z}", flush=True)
    counts["all"] = sum(counts.values())
    print(f"\n{'':<24}{'models':>8}{'hold':>8}{'narrow':>8}{'misled':>8}")
    for kind, row in counts.items():
        print(f"{kind:<24}" + "".join(f"{count:8}" for count in row))


if __name__ == "__main__":
    main()
