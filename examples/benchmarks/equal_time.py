"""PCD, and PT, MT and MTw on both paths, on the genomes with 185 hidden units and equal time.

A short pilot finds each one's time for an epoch. The held-out likelihood is then bracketed by
annealing both ways, so that no method is judged by its own estimate.
"""

import argparse
import time
import warnings
from pathlib import Path

from data_sets import genome_split

import distributed_mt as dmt

CONTENDERS = [{"method": "pcd"}] + [
    {"method": method, "tempering": tempering}
    for tempering in ("temperature", "trajectory")
    for method in ("pt", "mt", "mtw")
]
ON_TRAJECTORY = {"batch_size": 400, "n_chains": 800}  # the defaults of a long run
PILOT_EPOCHS = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with genomes/")
    parser.add_argument("--seconds", type=float, default=40)
    parser.add_argument("--max-sweeps", type=int, default=1_500_000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    training, held_out = genome_split(arguments.folder, arguments.seed)
    common = {"seed": arguments.seed, "n_workers": 1, "progress": False}
    warnings.simplefilter("ignore", dmt.ReliabilityWarning)
    for contender in CONTENDERS:
        sizes = ON_TRAJECTORY if contender.get("tempering") == "trajectory" else {}
        options = {"n_hidden": 185, **contender, **sizes, **common}
        try:
            pilot = dmt.train(training, epochs=PILOT_EPOCHS, **options).metrics["seconds"]
            per_epoch = (pilot[-2].as_py() - pilot[0].as_py()) / (PILOT_EPOCHS - 2)
            epochs, began = max(1, round(arguments.seconds / per_epoch)), time.process_time()
            model = dmt.train(training, epochs=epochs, **options).model
        except dmt.DivergenceError:
            print(*contender.values(), "diverged", flush=True)
            continue
        seconds = time.process_time() - began
        score = dmt.log_likelihood(model, held_out, max_sweeps=arguments.max_sweeps, **common)
        print(*contender.values(), f"{epochs} epochs in {seconds:.0f} s: {score}", flush=True)


if __name__ == "__main__":
    main()
