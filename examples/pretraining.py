"""Compare the training methods as pre-training: a linear classifier on a DBN's MNIST features.

Each method stacks the same layers on the first 50,000 training images, with its default settings.
Logistic regression then learns the digits from each layer's features, with its penalty chosen on
the other 10,000, and is scored once on the test images. Run the same command again to go on.
"""

import argparse
import copy
import json
import math
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
from mnist_files import TEST, TEST_LABELS, TRAINING, TRAINING_LABELS, mnist_file, mnist_labels
from sklearn.linear_model import LogisticRegression

import distributed_mt as dmt
from distributed_mt.settings.options.chains import TRAINING_METHODS

PENALTIES = (30, 10, 3, 1, 0.3, 0.1, 0.03, 0.01)  # scikit-learn's 1 / C
N_TRAINING = 50_000
UNTRAINED = {"method": "pcd", "epochs": 1, "learning_rate": 1e-12}  # keeps the random start


@dataclass(frozen=True)
class Size:
    n_training: int
    n_held_out: int
    n_hidden: tuple[int, ...]
    epochs: int


FULL, QUICK = Size(N_TRAINING, 10_000, (500, 500), 10), Size(1000, 1000, (64, 64), 20)


@dataclass(frozen=True)
class Score:
    accuracy: float
    validation_accuracy: float
    penalty: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, nargs="?", default=Path("data/mnist"),
        help="where the IDX files are, or will be downloaded to (default: %(default)s)",
    )  # fmt: skip
    parser.add_argument("--out", type=Path, default=Path("runs/pretraining"))
    parser.add_argument("--quick", action="store_true", help="small layers on 1,000 images")
    parser.add_argument("--methods", nargs="+", choices=TRAINING_METHODS, default=TRAINING_METHODS)
    parser.add_argument("--epochs", type=int, help=f"per layer (default: {FULL.epochs})")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cluster", help="local, auto or HOST:PORT (default: no Ray)")
    parser.add_argument("--n-workers", type=int)
    arguments = parser.parse_args()

    size = QUICK if arguments.quick else FULL
    epochs = size.epochs if arguments.epochs is None else arguments.epochs
    images, labels = splits(arguments.folder, size)
    out = arguments.out / ("quick" if arguments.quick else "full")
    pixels = remembered(out / "pixels.json", np.asarray, images, labels)
    rows = [["raw pixels", cell(pixels, size), *[""] * (len(size.n_hidden) - 1)]]
    contenders = {name: {"method": name, "epochs": epochs} for name in arguments.methods}
    for name, options in {"untrained": UNTRAINED, **contenders}.items():
        folder = out / f"{name}-epochs-{options['epochs']}-seed-{arguments.seed}"
        dbn = dmt.train_dbn(
            images[0], n_hidden=size.n_hidden, seed=arguments.seed, out=folder, resume=True,
            cluster=arguments.cluster, n_workers=arguments.n_workers, **options,
        )  # fmt: skip
        rows.append([name])
        for index, layer in enumerate(dbn.layers):
            path = folder / f"score-{layer.fingerprint()[:16]}.json"
            score = remembered(path, partial(dbn.features, layer=index), images, labels)
            rows[-1].append(cell(score, size))

    print(f"Test accuracy in % ± its binomial standard error, after {epochs} epochs per layer:")
    header = ["Features", *(f"Layer {at}" for at in range(len(size.n_hidden)))]
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")


def splits(folder: Path, size: Size) -> tuple[list[dmt.Data], list[np.ndarray]]:
    """The training, validation and test images, and their labels."""

    def cut(training, test):
        held_out = (rows[: size.n_held_out] for rows in (training[N_TRAINING:], test))
        return [training[: size.n_training], *held_out]

    images = (dmt.read_data(mnist_file(folder, name)) for name in (TRAINING, TEST))
    labels = (mnist_labels(folder, name) for name in (TRAINING_LABELS, TEST_LABELS))
    return cut(*images), cut(*labels)


def remembered(path: Path, features_of, images: list[dmt.Data], labels: list[np.ndarray]) -> Score:
    """The score of some features, from `path` if an earlier run got that far."""
    if not path.is_file():
        score = classified([features_of(rows) for rows in images], labels)
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".partial")
        unfinished.write_text(json.dumps(asdict(score)))
        unfinished.replace(path)
    return Score(**json.loads(path.read_text()))


def classified(features: list[np.ndarray], labels: list[np.ndarray]) -> Score:
    """Weaken the penalty until validation accuracy has twice failed to rise, and test the best."""
    centre = features[0].mean(axis=0)  # the same optimum, reached in far fewer steps
    training, validation, test = zip((x - centre for x in features), labels, strict=True)
    classifier = LogisticRegression(tol=1e-5, max_iter=2000, warm_start=True)
    fits, accuracies = [], []
    for penalty in PENALTIES:
        fits.append(copy.deepcopy(classifier.set_params(C=1 / penalty).fit(*training)))
        accuracies.append(classifier.score(*validation))
        best = int(np.argmax(accuracies))
        if best == len(fits) - 3:
            break
    return Score(fits[best].score(*test), accuracies[best], PENALTIES[best])


def cell(score: Score, size: Size) -> str:
    error = math.sqrt(score.accuracy * (1 - score.accuracy) / size.n_held_out)
    return f"{100 * score.accuracy:.2f} ± {100 * error:.2f}"


if __name__ == "__main__":
    try:
        main()
    except dmt.Error as error:
        raise SystemExit(error) from None
