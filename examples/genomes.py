"""Imputation: hide some sites of unseen haplotypes, and fill them in from the rest.

Usage: python examples/genomes.py HAPLOTYPES [--epochs N] [--held-out N]

The file has a row of zeros and ones per haplotype, with each person's two rows side by side.
"""

import argparse

import numpy as np

import distributed_mt as dmt

HIDDEN_SHARE = 0.2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("haplotypes")
    parser.add_argument("--epochs", type=int, default=100)
    parser.add_argument("--held-out", type=int, default=250, help="people")
    arguments = parser.parse_args()

    data, rng = dmt.read_data(arguments.haplotypes), np.random.default_rng(0)
    is_held_out = np.repeat(rng.permutation(len(data) // 2) < arguments.held_out, 2)
    training, truth = data[~is_held_out], np.asarray(data[is_held_out])
    hidden = rng.random(truth.shape) < HIDDEN_SHARE

    model = dmt.train(training, n_hidden=100, epochs=arguments.epochs).model
    imputed = dmt.impute(model, np.where(hidden, np.nan, truth))

    print(f"{hidden.sum():,} hidden sites in {len(truth):,} unseen haplotypes:")
    print(f"  {'':<16}correct   Brier score")
    frequencies = np.broadcast_to(training.unit_means(), truth.shape)
    for name, chances in (("majority value", frequencies), ("RBM", imputed.probabilities)):
        correct = ((chances > 0.5) == truth)[hidden].mean()
        print(f"  {name:<16}{correct:.4f}    {np.square(chances - truth)[hidden].mean():.4f}")


if __name__ == "__main__":
    main()
