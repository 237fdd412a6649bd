"""Trains models as the paper does, going on from wherever an earlier attempt stopped."""

import shutil
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import distributed_mt as dmt

from .command import Setup
from .images import training_images
from .tasks import ONE_QUIET_THREAD, run_all

_LADDER = {"n_temperatures": 100, "beta_min": 0.85}
METHODS: dict[str, dict[str, Any]] = {
    "MTw": {"method": "mtw", **_LADDER},
    "MT": {"method": "mt", **_LADDER},
    "PT": {"method": "pt", "pairing": "random", **_LADDER},
    "PCD": {"method": "pcd"},
}
_CHECKPOINT_SECONDS = 60


@dataclass(frozen=True)
class Recipe:
    """All that decides a training run. The defaults are those of the paper's first experiment."""

    method: str = "PCD"
    learning_rate: float = 0.002
    hidden: int = 500
    epochs: int = 500
    images: int = 50_000
    seed: int = 0

    @property
    def halfway(self) -> int:
        """The epoch after which a copy of the run is kept."""
        return (self.epochs + 1) // 2


def train_all(recipes: list[Recipe], setup: Setup) -> None:
    """Finish these runs."""
    unfinished = [x for x in recipes if not _has_reached(x.epochs, _folder(x, x.epochs, setup))]
    run_all(_train, unfinished, setup)


def trained(recipe: Recipe, setup: Setup, epoch: int | None = None) -> dmt.Run:
    """A run that `train_all` has finished, at its end or at the epoch `recipe.halfway`."""
    return dmt.load(_folder(recipe, epoch or recipe.epochs, setup))


def _train(recipe: Recipe, setup: Setup) -> None:
    half, whole = _folder(recipe, recipe.halfway, setup), _folder(recipe, recipe.epochs, setup)
    if half != whole and not whole.exists():
        _train_until(recipe.halfway, recipe, setup)
        shutil.copytree(half, f"{whole}.partial", dirs_exist_ok=True)
        Path(f"{whole}.partial").rename(whole)
    _train_until(recipe.epochs, recipe, setup)


def _train_until(last: int, recipe: Recipe, setup: Setup) -> None:
    def stop(epoch: dmt.Epoch) -> None:
        if epoch.number >= last:
            raise StopIteration

    folder, images = _folder(recipe, last, setup), training_images(setup.mnist)[: recipe.images]
    try:
        if not _has_begun(folder):
            dmt.train(
                images, n_hidden=recipe.hidden, n_chains=100, **METHODS[recipe.method],
                epochs=recipe.epochs, learning_rate=recipe.learning_rate, schedule="linear",
                centred=False, average=0, seed=recipe.seed, callback=stop,
                out=folder, checkpoint_every=_CHECKPOINT_SECONDS, **ONE_QUIET_THREAD,
            )  # fmt: skip
        elif not _has_reached(last, folder):
            dmt.resume(folder, data=images, callback=stop, **ONE_QUIET_THREAD)
    except dmt.DivergenceError:
        pass  # the folder keeps the last good model, and its status says so


def _has_begun(folder: Path) -> bool:
    return (folder / "settings.json").exists()


def _has_reached(epoch: int, folder: Path) -> bool:
    if not _has_begun(folder):
        return False
    run = dmt.load(folder)
    return run.status == "diverged" or run.metrics.num_rows >= epoch


def _folder(recipe: Recipe, epoch: int, setup: Setup) -> Path:
    name = "-".join(map(str, astuple(recipe))).lower()
    return setup.work / "models" / (name if epoch == recipe.epochs else f"{name}-at-{epoch}")
