"""The error of the gradient's model term for a second of computing, against the exact one.

The model has 15 hidden units and is trained on MNIST. Every contender has 100 chains, and is warmed
up first. Independent repeats give its mean squared error, which falls as 1 / time, so the product
with its time on one core is what a second would leave.
"""

import argparse
import warnings

import numpy as np

import distributed_mt as dmt

PAPER = {"n_temperatures": 100, "beta_min": 0.8}
CONTENDERS = {
    "eq. 6, the paper's ladder": PAPER,
    "4 weighings, the paper's ladder": {**PAPER, "n_weighings": 4},
    "cold chains, tuned ladder": {"method": "mt"},
    "the default: eq. 6, tuned ladder": {},
    "3 weighings, tuned ladder": {"n_weighings": 3},
    "8 weighings, tuned ladder": {"n_weighings": 8},
    "Gibbs": {"method": "gibbs"},
}


def model_term(draws: dmt.Draws) -> np.ndarray:
    """The weighted mean of v ⊗ p(h | v)."""
    counted = draws.weights > 1e-6
    visible = draws.all_states[counted].astype(np.float32)
    hidden = draws.model.hidden_features(visible) * draws.weights[counted, None]
    return visible.T @ hidden.astype(np.float32) / draws.weights[counted].sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", help="the MNIST training images")
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument("--repeats", type=int, default=10)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", dmt.ReliabilityWarning)
    model = dmt.train(arguments.images, n_hidden=15, epochs=5, progress=False).model
    exact, errors, times = dmt.exact_expectations(model).pairs, {}, {}
    for seed in range(arguments.repeats):
        for name, options in CONTENDERS.items():
            options = {"n_chains": 100, "n_workers": 1, "progress": False, "seed": seed, **options}
            warm = dmt.sample(model, n_draws=1, **options).final_state
            draws = dmt.sample(
                model, n_draws=arguments.steps, warmup=0, init=warm, keep="all", **options
            )
            errors.setdefault(name, []).append(np.square(model_term(draws) - exact).sum())
            times.setdefault(name, []).append(draws.timing.stepping)
    costs = {name: np.mean(errors[name]) * np.median(times[name]) for name in CONTENDERS}
    print(f"{'':<34}{'squared error':>16}{'ms a step':>11}{'per second':>12}")
    for name, cost in costs.items():
        error = f"{np.mean(errors[name]):.2f} ± {np.std(errors[name]) / arguments.repeats**0.5:.2f}"
        step, ratio = (
            1e3 * np.median(times[name]) / arguments.steps,
            cost / next(iter(costs.values())),
        )
        print(f"{name:<34}{error:>16}{step:11.2f}{ratio:12.3f}")


if __name__ == "__main__":
    main()
