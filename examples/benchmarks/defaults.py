"""Exact validation likelihoods under the default learning rule and its alternatives.

Every model has 16 hidden units, so that log Z is exact, and trains for about 3,000 steps.
"""

import argparse
from pathlib import Path

from data_sets import real

import distributed_mt as dmt

NAMES = ("nltcs", "dna", "genomes", "proteins", "neurons", "mnist")
RULES = {
    "the default": {},
    "learning_rate=0.05": {"learning_rate": 0.05},
    "centred=False": {"centred": False},
    "average=0": {"average": 0},
    "optimiser='adam'": {"optimiser": "adam"},
    "method='pcd'": {"method": "pcd"},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with mnist/, density/, genomes/ and so on")
    parser.add_argument("--steps", type=int, default=3000)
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
