"""The held-out likelihood of a trained model."""

from collections.abc import Iterable
from dataclasses import dataclass

import distributed_mt as dmt

from .command import Setup
from .images import held_out_images
from .tasks import ONE_QUIET_THREAD, measure_all
from .training import Recipe, train_all, trained


@dataclass(frozen=True)
class Scoring:
    """A run's model at some epoch, the images to score, and the budget of the bracket."""

    recipe: Recipe
    epoch: int
    split: str
    max_sweeps: int


@dataclass(frozen=True)
class Score:
    """The bracket, in nats per image. If the run diverged, it is of the last good model."""

    value: float
    lower: float
    upper: float
    reliable: bool
    diverged: bool


def score_all(scorings: Iterable[Scoring], setup: Setup) -> dict[Scoring, Score]:
    """Train the models, and score them."""
    scorings = list(scorings)
    train_all(list(dict.fromkeys(scoring.recipe for scoring in scorings)), setup)
    return measure_all(_score, Score, scorings, setup)


def _score(scoring: Scoring, setup: Setup) -> Score:
    run = trained(scoring.recipe, setup, scoring.epoch)
    images = held_out_images(setup.mnist, scoring.split)
    bracket = dmt.log_likelihood(
        run.model, images, max_sweeps=scoring.max_sweeps, **ONE_QUIET_THREAD
    )
    diverged = run.status == "diverged"
    return Score(bracket.value, bracket.lower, bracket.upper, bool(bracket.reliable), diverged)
