"""The speed-up of several threads in one process over a single one, and whether the bits agree."""

import argparse
import statistics
import warnings
from functools import partial

from pairs import in_turn, processor, ratio

import distributed_mt as dmt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="the model to sample, and to start training from")
    parser.add_argument("data", help="images like those that it was trained on")
    parser.add_argument("--threads", type=int, nargs="+", default=[2, 4, 8, 16])
    parser.add_argument("--n-chains", type=int, nargs="+", default=[100, 10_000])
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", dmt.ReliabilityWarning)  # the runs are too short to mix
    model, steps = dmt.load(arguments.model), arguments.steps
    data = dmt.read_data(arguments.data)[: 100 * steps]
    common, results = {"n_temperatures": 20, "beta_min": 0.85, "progress": False}, set()

    def sampling(**options: int) -> float:
        draws = dmt.sample(model, n_draws=steps, warmup=0, **common, **options)
        results.add(draws.mean().tobytes())
        return draws.timing.stepping / steps

    def training(**options: int) -> float:
        run = dmt.train(data, init=model, epochs=1, learning_rate=0.001, **common, **options)
        results.add(run.model.fingerprint())
        return run.timing.stepping / steps

    print(f"{processor()}; medians of {arguments.rounds} rounds, with the ratios' range")
    for job in (sampling, training):
        for n_chains in arguments.n_chains:
            results.clear()
            counts = (1, *arguments.threads)
            timers = {str(n): partial(job, n_chains=n_chains, n_workers=n) for n in counts}
            times = in_turn(timers, arguments.rounds)
            alone, bits = times.pop("1"), "the same" if len(results) == 1 else "DIFFERENT"
            step = 1e3 * statistics.median(alone)
            print(f"{job.__name__}, {n_chains} chains: {step:.1f} ms on one thread; {bits} bits")
            for count, together in times.items():
                print(f"{count:>6} threads: {ratio(alone, together)}", flush=True)


if __name__ == "__main__":
    main()
