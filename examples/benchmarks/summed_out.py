"""Would swaps on the free energy, with the hidden units summed out, be worth their cost?

Both kinds of rejection rate come from the same draws, on a tuned ladder to a uniform reference.
"""

import argparse

import numpy as np

import distributed_mt as dmt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="the file of a binary RBM")
    model = dmt.load(parser.parse_args().model)
    draws = dmt.sample(model, reference="uniform", n_chains=240, n_draws=30, thin=10, keep="all")
    betas, visible = draws.betas, draws.all_states.astype(np.float32)
    fields, linear = visible @ model.weights + model.hidden_bias, visible @ model.visible_bias

    def log_weights(at: slice, slots: slice) -> np.ndarray:
        summed = np.logaddexp(0, betas[at, None] * fields[:, :, slots]).sum(axis=-1)
        return betas[at] * linear[:, :, slots] + summed

    cold, hot = slice(None, -1), slice(1, None)
    swapped = log_weights(cold, hot) + log_weights(hot, cold)
    gains = {
        "whole states": np.diff(betas) * np.diff(draws.all_energies),
        "summed out": swapped - log_weights(cold, cold) - log_weights(hot, hot),
    }
    print(f"The sum of the rejection rates along {len(betas)} temperatures:")
    for name, gain in gains.items():
        print(f"  {name:<14}{(1 - np.exp(np.minimum(gain, 0))).mean(axis=(0, 1)).sum():6.1f}")


if __name__ == "__main__":
    main()
