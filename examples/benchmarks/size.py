"""Time and memory as the number of chains grows, and memory over a long run on Ray."""

import argparse
import statistics
import tempfile
import warnings
from functools import partial

from footprint import Footprint
from pairs import in_turn, processor, ratio

import distributed_mt as dmt

LADDER = {"n_temperatures": 20, "beta_min": 0.85, "warmup": 0, "progress": False}
PLACES = {
    "in process": {"n_workers": 2},
    "temperatures": {"cluster": "local", "n_workers": 2},
    "ladders": {"cluster": "local", "n_workers": 2, "layout": "ladders"},
}


def growth(model: dmt.RBM, n_chains: int, steps: int, rounds: int) -> None:
    def step_time(count: int, place: dict) -> float:
        return (
            dmt.sample(model, n_chains=count, n_draws=steps, **LADDER, **place).timing.stepping
            / steps
        )

    print(f"ms per step with {n_chains:,} chains, with ten times as many, and the ratio")
    for name, place in PLACES.items():
        timers = {size: partial(step_time, size, place) for size in (n_chains, 10 * n_chains)}
        few, many = in_turn(timers, rounds).values()
        medians = "".join(f"{1e3 * statistics.median(times):9.1f}" for times in (few, many))
        print(f"  {name:<14}{medians}   {ratio(many, few)}", flush=True)


def largest(model: dmt.RBM, n_chains: int) -> None:
    print(f"Peak memory of all processes with {n_chains:,} chains, and seconds per step")
    for name, place in PLACES.items():
        with tempfile.TemporaryDirectory() as out, Footprint() as memory:
            draws = dmt.sample(model, n_chains=n_chains, n_draws=5, out=out, **LADDER, **place)
        print(
            f"  {name:<14}{memory.peak / 1e9:6.2f} GB{draws.timing.stepping / 5:8.1f} s", flush=True
        )


def long_run(model: dmt.RBM, steps: int) -> None:
    with tempfile.TemporaryDirectory() as out, Footprint(every=1) as memory:
        dmt.sample(model, n_draws=steps, keep="all", out=out, **LADDER, **PLACES["temperatures"])
    sizes = [size for _, size in memory.readings]
    fifths = [sizes[len(sizes) * k // 5 :][: len(sizes) // 5 + 1] for k in range(5)]
    print(f"MB of all processes in each fifth of {steps:,} steps on Ray, keeping all 100 chains")
    print("  " + ", ".join(f"{statistics.median(fifth) / 1e6:.0f}" for fifth in fifths))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--n-chains", type=int, default=10_000, help="the smallest count")
    parser.add_argument("--steps", type=int, default=15, help="for the timings")
    parser.add_argument("--long-steps", type=int, default=20_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=["largest", "growth", "long"])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", dmt.ReliabilityWarning)
    model = dmt.load(arguments.model)
    parts = {
        "long": partial(long_run, model, arguments.long_steps),
        "growth": partial(growth, model, arguments.n_chains, arguments.steps, arguments.rounds),
        "largest": partial(largest, model, 100 * arguments.n_chains),
    }
    print(processor())
    for name in [arguments.only] if arguments.only else parts:
        parts[name]()


if __name__ == "__main__":
    main()
