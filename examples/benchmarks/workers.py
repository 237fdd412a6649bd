"""Two one-core workers on Ray against one thread in process, with many chains."""

import argparse
import statistics
from functools import partial

from pairs import in_turn, processor, ratio

import distributed_mt as dmt

ONE_THREAD = {"n_workers": 1}
TWO_WORKERS = {"cluster": "local", "n_workers": 2}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="the model to sample, and to start training from")
    parser.add_argument("data", help="its training data")
    parser.add_argument("--n-chains", type=int, default=10_000)
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    model, steps = dmt.load(arguments.model), arguments.steps
    data = dmt.read_data(arguments.data)[: 100 * steps]
    chains = {"n_chains": arguments.n_chains, "n_temperatures": 20, "beta_min": 0.85}

    def sampling(**place: object) -> float:
        draws = dmt.sample(model, n_draws=steps, warmup=0, progress=False, **chains, **place)
        return draws.timing.stepping / steps

    def training(**place: object) -> float:
        run = dmt.train(
            data, init=model, epochs=1, learning_rate=0.001, progress=False, **chains, **place
        )
        return run.timing.stepping / steps

    times = in_turn(
        {
            "sampling by ladders": partial(sampling, layout="ladders", **TWO_WORKERS),
            "sampling": partial(sampling, **ONE_THREAD),
            "sampling by temperatures": partial(sampling, **TWO_WORKERS),
            "training by ladders": partial(training, layout="ladders", **TWO_WORKERS),
            "training": partial(training, **ONE_THREAD),
            "training by temperatures": partial(training, **TWO_WORKERS),
        },
        arguments.rounds,
    )
    print(f"{processor()}; MTw with {chains}; medians of {arguments.rounds} rounds")
    print(f"{'ms per step':<26}{'1 thread':>9}{'2 workers':>11}   speed-up (range)")
    for name, parallel in times.items():
        if (serial := times[name.split()[0]]) is not parallel:
            one, two = (1e3 * statistics.median(values) for values in (serial, parallel))
            print(f"{name:<26}{one:9.1f}{two:11.1f}   {ratio(serial, parallel)}")


if __name__ == "__main__":
    main()
