"""PCD, and PT, MT and MTw on both paths, on the genomes with 185 hidden units and equal time.

The epochs are adjusted until a whole run takes that time. The held-out likelihood is then bracketed
by annealing both ways, so that no method is judged by its own estimate. A run that diverges is made
again at half the learning rate.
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
PILOT_EPOCHS, MAX_TRIES = 40, 4


def trained_for(wanted: float, training: dmt.Data, options: dict) -> tuple[dmt.RBM, int, float]:
    """A model, its epochs, and the seconds of processor time that they took."""
    epochs = PILOT_EPOCHS
    for _ in range(MAX_TRIES):
        began = time.process_time()
        model = dmt.train(training, epochs=epochs, **options).model
        seconds, done = time.process_time() - began, epochs
        if abs(seconds / wanted - 1) < 0.15:
            break
        epochs = max(1, round(epochs * wanted / seconds))
    return model, done, seconds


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
        model = None
        while model is None:
            try:
                model, done, seconds = trained_for(arguments.seconds, training, options)
            except dmt.DivergenceError as error:
                options["learning_rate"] = error.run.settings.learning_rate / 2
                print(*contender.values(), f"diverged, so its rate is {options['learning_rate']}")
        score = dmt.log_likelihood(model, held_out, max_sweeps=arguments.max_sweeps, **common)
        print(*contender.values(), f"{done} epochs in {seconds:.0f} s: {score}", flush=True)


if __name__ == "__main__":
    main()
