"""The paper's split of MNIST."""

from functools import cache
from pathlib import Path

import numpy as np

import distributed_mt as dmt

from ..mnist_files import TEST, TRAINING, mnist_file

N_TRAINING = 50_000


def training_images(folder: Path) -> dmt.Data:
    """The first 50,000 images, whose pixels are drawn anew at each use."""
    return _read(folder, TRAINING)[:N_TRAINING]


@cache
def held_out_images(folder: Path, split: str) -> np.ndarray:
    """One fixed draw of the pixels of the "validation" or the "test" images, (10,000, 784)."""
    images = _read(folder, TEST) if split == "test" else _read(folder, TRAINING)[N_TRAINING:]
    return (np.random.default_rng(0).random(images.shape) < np.asarray(images)).astype(np.int8)


def fetch(folder: Path) -> None:
    """Download what is missing, before several processes try to."""
    for name in (TRAINING, TEST):
        mnist_file(folder, name)


@cache
def _read(folder: Path, name: str) -> dmt.Data:
    return dmt.read_data(mnist_file(folder, name))
