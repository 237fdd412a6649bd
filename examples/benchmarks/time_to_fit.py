"""How soon default training passes a held-out likelihood of -405 on the genomes, on one core.

The time runs from the call of `train`. Its yardstick is scikit-learn's 100 epochs of the same size.
"""

import argparse
import statistics
import time
from functools import partial
from pathlib import Path

import numpy as np
from data_sets import genome_split
from pairs import in_turn, processor, ratio, seconds
from sklearn.neural_network import BernoulliRBM
from threadpoolctl import threadpool_limits

import distributed_mt as dmt

N_HIDDEN, GOAL = 185, -405


def ours(training: dmt.Data, held_out: dmt.Data, seed: int, **options: int) -> float:
    def stop_at_goal(epoch: dmt.Epoch) -> None:
        if epoch.metrics.validation_likelihood > GOAL:
            raise StopIteration

    began = time.perf_counter()
    run = dmt.train(
        training, n_hidden=N_HIDDEN, validation=held_out, callback=stop_at_goal, seed=seed,
        n_workers=1, progress=False, **options,
    )  # fmt: skip
    return time.perf_counter() - began if run.status == "stopped" else np.inf


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with genomes/")
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    training, held_out = genome_split(arguments.folder, arguments.seed)
    rival = BernoulliRBM(N_HIDDEN, learning_rate=0.05, batch_size=100, n_iter=100, random_state=0)
    timers = {
        "scikit-learn": partial(seconds, partial(rival.fit, np.asarray(training, np.float32))),
        "ours": partial(ours, training, held_out, arguments.seed),
        "ours, with epochs=200": partial(ours, training, held_out, arguments.seed, epochs=200),
    }
    with threadpool_limits(1):
        times = in_turn(timers, arguments.rounds)
    print(processor())
    for name, own in times.items():
        print(
            f"{name}: {statistics.median(own):.1f} s, {ratio(own, times['scikit-learn'])} of theirs"
        )


if __name__ == "__main__":
    main()
