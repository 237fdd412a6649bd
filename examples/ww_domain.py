"""A Potts RBM of a protein family: its held-out likelihood, and the correlations in its samples.

Usage: python examples/ww_domain.py ALIGNMENT.fasta [--epochs N] [--out samples.fasta]
"""

import argparse

import numpy as np

import distributed_mt as dmt


def split(data: dmt.Data) -> tuple[dmt.Data, dmt.Data]:
    """Four fifths of the distinct sequences for training, and the rest to hold out."""
    _, distinct = np.unique(np.asarray(data), axis=0, return_index=True)
    order = np.random.default_rng(0).permutation(distinct)
    cut = len(order) * 4 // 5
    return data[order[:cut]], data[order[cut:]]


def one_hot(data: dmt.Data) -> np.ndarray:
    """(sequence, site, state)."""
    return np.eye(len(data.alphabet), dtype=np.float32)[np.asarray(data)]


def independent_sites(training: dmt.Data, held_out: dmt.Data) -> float:
    """The held-out likelihood of each site's own frequencies, with half a count added."""
    counts = one_hot(training).sum(axis=0) + 0.5
    logs = np.log(counts / counts.sum(axis=1, keepdims=True))
    return float((one_hot(held_out) * logs).sum(axis=(1, 2)).mean())


def connected_correlations(data: dmt.Data) -> np.ndarray:
    """f_ij(a, b) - f_i(a) f_j(b), for every pair of different sites and every pair of states."""
    site = np.repeat(np.arange(data.n_units), len(data.alphabet))
    covariance = np.cov(one_hot(data).reshape(len(data), -1), rowvar=False, dtype=np.float32)
    return covariance[site[:, None] < site]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("alignment")
    parser.add_argument("--epochs", type=int, default=200)
    parser.add_argument("--annealing-steps", type=int, default=10_000)
    parser.add_argument("--out", help="a new FASTA file for the samples")
    arguments = parser.parse_args()

    training, held_out = split(dmt.read_data(arguments.alignment))
    # On this family, plain steps on temperatures fit better in so many epochs.
    options = {"n_hidden": 50, "learning_rate": 0.2, "tempering": "temperature"}
    model = dmt.train(training, epochs=arguments.epochs, **options).model
    likelihood = dmt.log_likelihood(model, held_out, n_steps=arguments.annealing_steps)
    samples = dmt.sample(model, n_chains=1000, n_draws=400, thin=5).to_data()
    pearson = np.corrcoef(connected_correlations(training), connected_correlations(samples))[0, 1]
    if arguments.out:
        dmt.write_data(samples, arguments.out)

    print(f"{len(training):,} distinct sequences for training, and {len(held_out):,} held out")
    print("Held-out log-likelihood, in nats per sequence:")
    print(f"  independent sites  {independent_sites(training, held_out):.2f}")
    print(f"  RBM                {likelihood}")
    print(f"Connected pair correlations, {len(samples):,} samples against the training data:")
    print(f"  Pearson            {pearson:.3f}")


if __name__ == "__main__":
    main()
