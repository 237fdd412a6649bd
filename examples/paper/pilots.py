"""Chooses the magnitude of each method's learning rate, on the validation images."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from .command import Setup
from .scoring import Score, Scoring, score_all
from .training import Recipe

RATES = (0.001, 0.01, 0.1, 1.0)


@dataclass(frozen=True)
class PilotedScale:
    """The size of the paper's third experiment, and of the pilot runs before it."""

    hidden: int = 500
    epochs: int = 500
    images: int = 50_000
    pilot_epochs: int = 500
    pilot_sweeps: int = 8_000_000


QUICK = PilotedScale(hidden=12, epochs=4, images=2000, pilot_epochs=1)


def run_pilots(methods: Iterable[str], scale: PilotedScale, setup: Setup) -> dict[Recipe, Score]:
    """One run of each method at each rate."""
    recipes = [
        Recipe(method, rate, scale.hidden, scale.pilot_epochs, scale.images)
        for method in methods
        for rate in RATES
    ]
    scorings = (Scoring(x, x.epochs, "validation", scale.pilot_sweeps) for x in recipes)
    return {scoring.recipe: score for scoring, score in score_all(scorings, setup).items()}


def best_recipe(method: str, pilots: dict[Recipe, Score], scale: PilotedScale) -> Recipe:
    """The full-length run at the best rate.

    The lower end of the bracket decides, because annealing flatters a model that mixes badly.
    """
    rivals = [x for x, score in pilots.items() if x.method == method and not score.diverged]
    return replace(max(rivals, key=lambda recipe: pilots[recipe].lower), epochs=scale.epochs)
