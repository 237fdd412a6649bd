"""The training run that `soak.py` disturbs. It prints every epoch, and every notice."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import distributed_mt as dmt

DATA = np.random.default_rng(0).random((1000, 200)) ** 3
PORTS = "20000-20099"
SETTINGS: dict[str, Any] = {
    "n_hidden": 130,
    "n_chains": 1200,
    "n_temperatures": 6,
    "epochs": 10**6,
    "learning_rate": 0.01,
    "momentum": 0.5,
    "progress": False,
}


def until(is_over: Callable[[int], bool]) -> Callable[[dmt.Epoch], None]:
    """A callback that ends the run."""

    def callback(epoch: dmt.Epoch) -> None:
        if is_over(epoch.number):
            raise StopIteration

    return callback


def undisturbed(epochs: int) -> dmt.Run:
    """The same run in this process."""
    return dmt.train(DATA, callback=until(lambda number: number == epochs), **SETTINGS)


def main(folder: str, layout: str, n_workers: str) -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")

    def is_over(number: int) -> bool:
        logging.info("epoch %d", number)
        return Path(folder, "enough").exists()

    out = Path(folder, "run")
    options = {"cluster": "auto", "layout": layout, "n_workers": int(n_workers) or None}
    options["ports"] = PORTS
    if out.exists():
        dmt.resume(out, data=DATA, callback=until(is_over), progress=False, **options)
    else:
        dmt.train(DATA, out=out, checkpoint_every=1, callback=until(is_over), **SETTINGS, **options)


if __name__ == "__main__":
    main(*sys.argv[1:])
