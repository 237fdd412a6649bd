"""Table 1: the test likelihood after training by MTw, MT, PT and PCD, half way and at the end."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, astuple, dataclass, fields, replace

import numpy as np

from . import pilots
from .command import Setup, launch, parse
from .images import held_out_images
from .output import mean_and_deviation, write_table
from .scoring import Score, Scoring, score_all
from .short_ais import short_log_partition
from .tasks import measure_all
from .training import METHODS, Recipe, trained

RUN = ("method", "learning_rate", "seed", "epoch", *(field.name for field in fields(Score)))
SUMMARY = (
    "epoch", "method", "learning_rate", "seeds", "reliable", "diverged", "likelihood", "deviation",
    "lower", "upper", "short_ais", "short_ais_deviation",
)  # fmt: skip


@dataclass(frozen=True)
class Scale(pilots.PilotedScale):
    seeds: int = 10
    max_sweeps: int = 8_000_000


QUICK = Scale(**asdict(pilots.QUICK), seeds=1)


@dataclass(frozen=True)
class ShortScoring:
    recipe: Recipe
    epoch: int


@dataclass(frozen=True)
class Claim:
    """The test likelihood according to the short AIS."""

    value: float


def claim(scoring: ShortScoring, setup: Setup) -> Claim:
    model = trained(scoring.recipe, setup, scoring.epoch).model
    free_energy = float(model.free_energy(held_out_images(setup.mnist, "test")).mean())
    return Claim(-free_energy - short_log_partition(model))


def run_row(recipe: Recipe, epoch: int, score: Score) -> tuple[object, ...]:
    """The columns of `RUN`."""
    return recipe.method, recipe.learning_rate, recipe.seed, epoch, *astuple(score)


def summary(results: list[tuple[Scoring, Score, Claim]]) -> Iterator[tuple[object, ...]]:
    """The rows of `SUMMARY`: counts of seeds, and means and standard deviations over them."""
    cells = defaultdict(list)
    for scoring, score, claimed in results:
        key = scoring.epoch, scoring.recipe.method, scoring.recipe.learning_rate
        cells[key].append((score, claimed.value))
    for key, cell in cells.items():
        scores, claims = zip(*cell, strict=True)
        yield (
            *key,
            len(scores),
            sum(score.reliable for score in scores),
            sum(score.diverged for score in scores),
            *mean_and_deviation([score.value for score in scores]),
            np.mean([score.lower for score in scores]),
            np.mean([score.upper for score in scores]),
            *mean_and_deviation(claims),
        )


def main() -> None:
    scale, setup = parse(__doc__, Scale(), QUICK)
    trials = pilots.run_pilots(METHODS, scale, setup)
    write_table("table1_pilots", RUN, (run_row(x, x.epochs, trials[x]) for x in trials), setup)
    chosen = [pilots.best_recipe(method, trials, scale) for method in METHODS]
    scorings = [
        Scoring(replace(recipe, seed=seed), epoch, "test", scale.max_sweeps)
        for seed in range(scale.seeds)
        for epoch in sorted({chosen[0].halfway, scale.epochs})
        for recipe in chosen
    ]
    scores = score_all(scorings, setup)
    claims = measure_all(claim, Claim, (ShortScoring(x.recipe, x.epoch) for x in scorings), setup)
    results = list(zip(scorings, scores.values(), claims.values(), strict=True))
    rows = ((*run_row(x.recipe, x.epoch, score), claimed.value) for x, score, claimed in results)
    write_table("table1_runs", (*RUN, "short_ais"), rows, setup)
    write_table("table1", SUMMARY, summary(results), setup)


if __name__ == "__main__":
    launch(main)
