"""Exact validation likelihoods under the default learning rule and its alternatives.

Every model has 16 hidden units, so that log Z is exact, and trains for about 4,000 steps.
"""

import argparse
from pathlib import Path

from data_sets import real

import distributed_mt as dmt

NAMES = ("nltcs", "dna", "genomes", "proteins", "neurons", "mnist")
RULES = {
    "SGD 0.05": {"learning_rate": 0.05},
    "SGD 0.1": {"learning_rate": 0.1},
    "SGD 0.2": {"learning_rate": 0.2},
    "SGD 0.1, constant": {"learning_rate": 0.1, "schedule": "constant"},
    "SGD 0.1, no averaging": {"learning_rate": 0.1, "average": 0},
    "SGD 0.1, not centred": {"learning_rate": 0.1, "centred": False},
    "SGD 0.1, PCD": {"learning_rate": 0.1, "method": "pcd"},
    "Adam 0.005": {"learning_rate": 0.005, "optimiser": "adam"},
    "Adam 0.015": {"learning_rate": 0.015, "optimiser": "adam"},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with mnist/, density/, genomes/ and so on")
    parser.add_argument("--steps", type=int, default=4000)
    parser.add_argument("--n-workers", type=int)
    arguments = parser.parse_args()
    place = {"n_workers": arguments.n_workers, "progress": False}
    sets = [real(arguments.folder, name) for name in NAMES]
    print(f"{'':<24}" + "".join(f"{name:>10}" for name in NAMES))
    for name, rule in RULES.items():
        print(f"{name:<24}", end="")
        for training, held_out in sets:
            epochs = max(1, round(arguments.steps * 100 / len(training)))
            model = dmt.train(training, n_hidden=16, epochs=epochs, **rule, **place).model
            print(f"{dmt.log_likelihood(model, held_out, **place).value:10.2f}", end="", flush=True)
        print()


if __name__ == "__main__":
    main()
