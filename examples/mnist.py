"""Train on MNIST with the paper's ladder and split, and estimate the test likelihood."""

import argparse
from pathlib import Path

from mnist_files import TEST, TRAINING, mnist_file

import distributed_mt as dmt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, nargs="?", default=Path("data/mnist"),
        help="where the IDX files are, or will be downloaded to (default: %(default)s)",
    )  # fmt: skip
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--cluster", help="local, auto or HOST:PORT (default: no Ray)")
    parser.add_argument("--out", help="a folder to store the run in")
    arguments = parser.parse_args()

    images = dmt.read_data(mnist_file(arguments.folder, TRAINING))
    test = dmt.read_data(mnist_file(arguments.folder, TEST))
    run = dmt.train(
        images[:50_000], validation=images[50_000:], n_hidden=500, method="mtw",
        n_chains=100, n_temperatures=100, beta_min=0.85, epochs=arguments.epochs,
        cluster=arguments.cluster, out=arguments.out,
    )  # fmt: skip
    print(run.summary())
    print("Test log-likelihood:", dmt.log_likelihood(run.model, test, cluster=arguments.cluster))


if __name__ == "__main__":
    try:
        main()
    except dmt.Error as error:
        raise SystemExit(error) from None
