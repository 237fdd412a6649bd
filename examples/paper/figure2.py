"""Fig. 2: the error of the gradient's model term against the exact one, for 15 hidden units."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure

import distributed_mt as dmt

from ..benchmarks.gradient_error import model_term
from .command import Setup, launch, parse
from .output import mean_and_deviation, new_figure, write_figure, write_table
from .samplers import Sampler
from .tasks import measure_all
from .training import Recipe, train_all, trained

COLOURS = {"PCD": "C4", "PT": "C0", "MT": "C1", "MTw": "C3", "Default": "k"}
_N_CHAINS = 100
_STEPS_IN_MEMORY = 500
# The paper does not say how this model was trained. The rate times the epochs is as in Fig. 1.
_LEARNING_RATE = 0.05


@dataclass(frozen=True)
class Scale:
    repeats: int = 10
    hidden: int = 15
    epochs: int = 20
    images: int = Recipe.images
    steps: int = 20_000


QUICK = Scale(repeats=2, hidden=8, epochs=1, images=2000, steps=100)


@dataclass(frozen=True)
class Estimating:
    recipe: Recipe
    sampler: Sampler
    marks: tuple[int, ...]


@dataclass(frozen=True)
class Curve:
    """At each mark, the running mean's squared error, averaged over the weights."""

    errors: list[float]


def marks_up_to(n_steps: int) -> tuple[int, ...]:
    """1, 2, 5, 10, 20 and so on, ending at `n_steps`."""
    marks = (first * 10**power for power in range(len(str(n_steps))) for first in (1, 2, 5))
    return (*(mark for mark in marks if mark < n_steps), n_steps)


def estimate(estimating: Estimating, setup: Setup) -> Curve:
    model, sampler = trained(estimating.recipe, setup).model, estimating.sampler
    exact = dmt.exact_expectations(model, n_workers=1).pairs
    draws, total, errors = sampler.warmed_up(model), np.zeros_like(exact), []
    for start, mark in pairwise((0, *estimating.marks)):
        for step in range(start, mark, _STEPS_IN_MEMORY):
            draws = sampler.continued(draws, min(_STEPS_IN_MEMORY, mark - step), keep="all")
            total += draws.n_draws * model_term(draws)
        errors.append(float(np.square(total / mark - exact).mean()))
    return Curve(errors)


def plot(errors: dict[str, np.ndarray], marks: tuple[int, ...]) -> Figure:
    """Each sampler's errors are (repeat, mark). The band is one standard error."""
    figure = new_figure(7)
    axes = figure.subplots()
    for name, colour in COLOURS.items():
        mean, deviation = np.transpose([mean_and_deviation(x) for x in errors[name].T])
        margin = deviation / np.sqrt(len(errors[name]))
        axes.loglog(marks, mean, color=colour, label=name)
        axes.fill_between(marks, mean - margin, mean + margin, color=colour, alpha=0.15, lw=0)
    axes.set(xlabel="Steps", ylabel="Mean squared error")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    return figure


def main() -> None:
    scale, setup = parse(__doc__, Scale(), QUICK)
    recipe = Recipe("PCD", _LEARNING_RATE, scale.hidden, scale.epochs, scale.images)
    train_all([recipe], setup)
    marks = marks_up_to(scale.steps)
    tasks = [
        Estimating(recipe, Sampler(name, _N_CHAINS, seed), marks)
        for seed in range(scale.repeats)
        for name in COLOURS
    ]
    curves = measure_all(estimate, Curve, tasks, setup)
    errors = {
        name: np.array([curve.errors for x, curve in curves.items() if x.sampler.name == name])
        for name in COLOURS
    }
    rows = [
        (name, mark, scale.repeats, *mean_and_deviation(at_mark))
        for name in COLOURS
        for mark, at_mark in zip(marks, errors[name].T, strict=True)
    ]
    write_table("figure2", ("sampler", "steps", "repeats", "error", "deviation"), rows, setup)
    write_figure("figure2", plot(errors, marks), setup)


if __name__ == "__main__":
    launch(main)
