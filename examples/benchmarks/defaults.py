"""Exact validation likelihoods under the default learning rule and its alternatives, or by method.

Every model has 16 hidden units, so that log Z is exact, and trains for about 3,000 steps. The last
column is the processor time of a row's training, relative to the first row's.
"""

import argparse
import contextlib
import time
from pathlib import Path

from data_sets import prototypes, real

import distributed_mt as dmt

NAMES = ("nltcs", "dna", "genomes", "proteins", "neurons", "mnist")
RULES = {
    "the default": {},
    "learning_rate=0.05": {"learning_rate": 0.05},
    "centred=False": {"centred": False},
    "average=0": {"average": 0},
    "optimiser='adam'": {"optimiser": "adam"},
}
METHODS = {name: {"method": name} for name in ("pcd", "mtw", "mt", "pt", "tt", "fpcd", "cd")}
METHODS["cd, n_sweeps=10"] = {"method": "cd", "n_sweeps": 10}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with mnist/, density/, genomes/ and so on")
    parser.add_argument("--methods", action="store_true", help="compare the methods instead")
    parser.add_argument("--steps", type=int, default=3000)
    parser.add_argument("--n-workers", type=int)
    arguments = parser.parse_args()
    place = {"n_workers": arguments.n_workers, "progress": False}
    sets = {name: real(arguments.folder, name) for name in NAMES}
    if arguments.methods:
        sets["prototypes"] = prototypes(0)[:2]
    print(f"{'':<24}" + "".join(f"{name:>11}" for name in [*sets, "time"]))
    seconds = []
    for name, rule in (METHODS if arguments.methods else RULES).items():
        print(f"{name:<24}", end="")
        seconds.append(0.0)
        for training, held_out in sets.values():
            epochs = max(1, round(arguments.steps * 100 / len(training)))
            began, model = time.process_time(), None
            with contextlib.suppress(dmt.DivergenceError):
                model = dmt.train(training, n_hidden=16, epochs=epochs, **rule, **place).model
            seconds[-1] += time.process_time() - began
            score = model and f"{dmt.log_likelihood(model, held_out, **place).value:.2f}"
            print(f"{score or 'diverged':>11}", end="", flush=True)
        print(f"{seconds[-1] / seconds[0]:11.1f}")


if __name__ == "__main__":
    main()
