"""MTw and PCD on clustered data, by exact held-out likelihood, with 14 hidden units.

For the prototypes, the figure is the gap to the model that generated them.
"""

import argparse
from pathlib import Path

from data_sets import prototypes, real

import distributed_mt as dmt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genomes", type=Path, help="the folder that holds genomes/")
    parser.add_argument("--epochs", type=int, default=200)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--n-workers", type=int)
    arguments = parser.parse_args()
    place = {"n_workers": arguments.n_workers, "progress": False}
    for method in ("mtw", "pcd"):
        print(f"{method}, {arguments.epochs} epochs:", end="")
        for seed in range(arguments.seeds):
            genomes = arguments.genomes and (*real(arguments.genomes, "genomes"), 0)
            training, held_out, truth = genomes or prototypes(seed)
            options = {"n_hidden": 14, "n_chains": 100, "epochs": arguments.epochs, "seed": seed}
            model = dmt.train(training, method=method, **options, **place).model
            score = dmt.log_likelihood(model, held_out, **place).value - truth
            print(f"{score:9.2f}", end="", flush=True)
        print()


if __name__ == "__main__":
    main()
