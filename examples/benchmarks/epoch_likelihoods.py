"""How far each epoch's likelihood on the trajectory is from the exact one, with 20 hidden units."""

import argparse
from pathlib import Path

from data_sets import prototypes, real

import distributed_mt as dmt

PLACE = {"n_workers": 1, "progress": False}


def worst_error(training: dmt.Data, held_out: dmt.Data, epochs: int, every: int) -> float:
    errors = []

    def compare(epoch: dmt.Epoch) -> None:
        if epoch.number % every == 0:
            exact = dmt.log_likelihood(epoch.model, held_out, **PLACE).value
            errors.append(abs(epoch.metrics.validation_likelihood - exact))

    dmt.train(training, n_hidden=20, epochs=epochs, validation=held_out, callback=compare, **PLACE)
    return max(errors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with genomes/ and density/")
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--every", type=int, default=3, help="epochs between comparisons")
    arguments = parser.parse_args()
    splits = {name: real(arguments.folder, name) for name in ("genomes", "dna")}
    for name, split in {**splits, "prototypes": prototypes(0)[:2]}.items():
        print(f"{name}: {worst_error(*split, arguments.epochs, arguments.every):.3f}", flush=True)


if __name__ == "__main__":
    main()
