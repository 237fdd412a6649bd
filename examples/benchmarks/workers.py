"""Two one-core workers on Ray against two threads in process, and what a step costs the driver."""

import argparse
import statistics
import time
import warnings
from functools import partial

from pairs import in_turn, processor, ratio

import distributed_mt as dmt

LADDER = {"n_temperatures": 20, "beta_min": 0.85, "progress": False}
PLACES = {
    "threads": {"n_workers": 2},
    "temperatures": {"cluster": "local", "n_workers": 2, "layout": "temperatures"},
    "ladders": {"cluster": "local", "n_workers": 2, "layout": "ladders"},
}


def sampling(model: dmt.RBM, n_chains: int, steps: int, place: dict) -> float:
    options = {"n_chains": n_chains, "n_draws": steps, "warmup": 0, "reference": "fitted"}
    return dmt.sample(model, **options, **LADDER, **place).timing.stepping / steps


def training(model: dmt.RBM, data: dmt.Data, n_chains: int, steps: int, place: dict) -> float:
    options = {"n_chains": n_chains, "init": model, "epochs": 1, "learning_rate": 0.001}
    return dmt.train(data[: 100 * steps], **options, **LADDER, **place).timing.stepping / steps


def driver_time(model: dmt.RBM, data: dmt.Data) -> float:
    """The driver's processor time for a step, with a group for each of eight temperatures."""
    used: list[float] = []
    dmt.train(
        data[:20_000], init=model, epochs=3, n_chains=96, n_workers=8, cluster="local",
        callback=lambda _: used.append(time.process_time()), **LADDER | {"n_temperatures": 8},
    )  # fmt: skip
    return (used[-1] - used[0]) / 400


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="the model to sample, and to start training from")
    parser.add_argument("data", help="its training data")
    parser.add_argument("--steps", type=int, default=60, help="with 10,000 chains")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", dmt.ReliabilityWarning)
    model, data, steps = dmt.load(arguments.model), dmt.read_data(arguments.data), arguments.steps
    jobs = {
        "Train | 100": partial(training, model, data, 100, 10 * steps),
        "Train | 10,000": partial(training, model, data, 10_000, steps),
        "Sample | 10,000": partial(sampling, model, 10_000, 2 * steps),
    }
    print(f"{processor()}; medians of {arguments.rounds} rounds, with the ratios' range\n")
    print("| Job | Chains | Two threads, ms a step | By temperatures | By ladders |")
    print("| --- " * 5 + "|")
    for name, job in jobs.items():
        timers = {where: partial(job, place) for where, place in PLACES.items()}
        threads, *on_ray = in_turn(timers, arguments.rounds).values()
        cells = " | ".join(ratio(threads, times) for times in on_ray)
        print(f"| {name} | {1e3 * statistics.median(threads):.3g} | {cells} |", flush=True)
    print(f"\nWith 8 groups, a step takes the driver {1e3 * driver_time(model, data):.2f} ms")


if __name__ == "__main__":
    main()
