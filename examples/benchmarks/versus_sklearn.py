"""Sweeps and training updates beside scikit-learn's BernoulliRBM in float32.

Both sides have 100 chains and batches of 100. Ours are timed through the public functions, with
everything that a step involves, and leave out only start-up.
"""

import argparse
import statistics
import time
import warnings

import numpy as np
from pairs import in_turn, processor, ratio, seconds
from sklearn.neural_network import BernoulliRBM
from threadpoolctl import threadpool_limits

import distributed_mt as dmt

CHAINS = BATCH = 100
PAPER_LADDER = {"method": "mtw", "n_chains": CHAINS, "n_temperatures": CHAINS, "beta_min": 0.85}


def sweeps(model: dmt.RBM, data: dmt.Data, rounds: int, count: int) -> None:
    start = (np.asarray(data[:CHAINS]) > 0.5).astype(np.float32)
    rival = BernoulliRBM(model.n_hidden, random_state=0)
    rival.components_ = np.ascontiguousarray(model.weights.T, np.float32)
    rival.intercept_visible_ = model.visible_bias.astype(np.float32)
    rival.intercept_hidden_ = model.hidden_bias.astype(np.float32)

    def their_chains() -> None:
        states = start
        for _ in range(count):
            states = rival.gibbs(states).astype(np.float32)  # booleans would be made float64

    def theirs() -> float:
        with threadpool_limits(1):
            return seconds(their_chains) / count / CHAINS

    def ours() -> float:
        draws = dmt.sample(
            model, method="gibbs", n_chains=CHAINS, n_draws=count, warmup=0, init=start,
            reference="uniform", n_workers=1, progress=False,
        )  # fmt: skip
        return draws.timing.stepping / count / CHAINS

    times = in_turn({"theirs": theirs, "ours": ours}, rounds)
    print("One sweep of one chain, on one core")
    _row("scikit-learn", times["theirs"], 1e6, "µs")
    _row("ours", times["ours"], 1e6, "µs", f"{ratio(times['theirs'], times['ours'])} times as fast")


def updates(data: dmt.Data, n_hidden: int, rounds: int) -> None:
    array, steps = np.asarray(data), -(-len(data) // BATCH)
    rival = BernoulliRBM(n_hidden, learning_rate=0.05, batch_size=BATCH, n_iter=1, random_state=0)

    def theirs(threads: int) -> float:
        with threadpool_limits(threads):
            elapsed = seconds(lambda: rival.fit(array))
        time.sleep(0.3)  # BLAS threads spin for a while, and would slow whoever comes next
        return elapsed / steps

    def ours(**place: object) -> float:
        run = dmt.train(
            data, n_hidden=n_hidden, epochs=2, batch_size=BATCH, progress=False,
            **PAPER_LADDER, **place,
        )  # fmt: skip
        first, second = run.metrics["seconds"].to_pylist()  # the first epoch loads the kernels
        return (second - first) / steps

    timers = {
        "in process": lambda: ours(n_workers=2),
        "1 thread": lambda: theirs(1),
        "2 threads": lambda: theirs(2),
        "on Ray": lambda: ours(cluster="local", n_workers=2),
    }
    times = in_turn(timers, rounds)
    best = min(times["1 thread"], times["2 threads"], key=statistics.median)
    print(f"One training update with {n_hidden} hidden units")
    for threads in ("1 thread", "2 threads"):
        _row(f"scikit-learn PCD, {threads}", times[threads], 1e3, "ms")
    local, ray = times["in process"], times["on Ray"]
    _row(
        "our MTw, 2 threads", local, 1e3, "ms", f"{ratio(best, local)} times as fast as their best"
    )
    _row("our MTw, Ray, 2 groups", ray, 1e3, "ms", f"{ratio(ray, best)} times their best time")


def _row(name: str, times: list[float], scale: float, unit: str, remark: str = "") -> None:
    print(f"  {name:<28}{statistics.median(times) * scale:7.2f} {unit}   {remark}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a model file, for the sweeps and the number of hidden units")
    parser.add_argument("data", help="the training images")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--steps", type=int, default=600, help="sweeps or updates in a round")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", dmt.ReliabilityWarning)  # the runs are too short to mix
    model = dmt.load(arguments.model)
    data = dmt.read_data(arguments.data)[: arguments.steps * BATCH]
    print(f"{processor()}; medians of {arguments.rounds} rounds, with the ratios' range")
    sweeps(model, data, arguments.rounds, arguments.steps)
    updates(data, model.n_hidden, arguments.rounds)


if __name__ == "__main__":
    main()
