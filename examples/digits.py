"""Train with MTw on a private Ray, and score held-out digits exactly.

The 8 × 8 digits ship with scikit-learn (Alpaydin and Kaynak, UCI). With 20 hidden units the
partition function can be summed outright, so the likelihood is not an estimate.
"""

import sys

import numpy as np
from sklearn.datasets import load_digits

import distributed_mt as dmt


def main() -> None:
    images = load_digits().images >= 8
    order = np.random.default_rng(0).permutation(len(images))
    training, held_out = images[order[:1500]], images[order[1500:]]

    run = dmt.train(
        training, n_hidden=20, method="mtw", n_chains=2000, n_sweeps=10, n_temperatures=10,
        beta_min=0.8, reference="fitted", epochs=60, learning_rate=1.0, cluster="local",
    )  # fmt: skip
    print(run.summary())

    rates = (training.sum(axis=0).ravel() + 0.5) / (len(training) + 1)
    independent = dmt.RBM(np.zeros((64, 1)), np.log(rates / (1 - rates)), np.zeros(1))
    print(f"\nExact log-likelihood of {len(held_out)} held-out digits, in nats each:")
    for name, model in (("RBM trained with MTw", run.model), ("independent pixels", independent)):
        print(f"  {name:<22}{dmt.log_likelihood(model, held_out).value:7.2f}")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
