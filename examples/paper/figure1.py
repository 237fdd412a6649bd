"""Fig. 1: how often a chain returns from β = 0.8 to 1, against the number of chains."""

import time
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from .command import Setup, launch, parse
from .output import new_figure, write_figure, write_table
from .samplers import Sampler
from .tasks import measure_all
from .training import Recipe, train_all, trained

STYLES = {
    "PT (one attempt)": "C0o:",
    "MT (one attempt)": "C1s:",
    "PT": "C0o-",
    "MT": "C1s-",
    "Even/odd PT": "C2^-",
    "Default (to 0.8)": "kD-",
}
ONLY_IN_THE_TABLE = ("MT to 0.5 (one attempt)", "MT to 0.5")


@dataclass(frozen=True)
class Scale:
    models: int = 10
    hidden: int = Recipe.hidden
    epochs: int = Recipe.epochs
    images: int = Recipe.images
    chains: tuple[int, ...] = (10, 20, 50, 100, 200)
    steps: int = 10_000


QUICK = Scale(models=1, hidden=30, epochs=4, images=2000, chains=(10, 40), steps=500)


@dataclass(frozen=True)
class Counting:
    recipe: Recipe
    sampler: Sampler
    n_steps: int


@dataclass(frozen=True)
class Count:
    """Returns over all ladders, and the processor time that they took."""

    n_temperatures: int
    returns: int
    seconds: float


def count_returns(counting: Counting, setup: Setup) -> Count:
    warm = counting.sampler.warmed_up(trained(counting.recipe, setup).model)
    began = time.process_time()
    draws = counting.sampler.continued(warm, counting.n_steps, keep="none")
    return Count(len(draws.betas), draws.diagnostics.returns, time.process_time() - began)


def plot(counts: dict[Counting, Count], scale: Scale) -> Figure:
    """Means over the models. The axes are linear below 1, so that a count of 0 shows."""
    groups = defaultdict(list)
    for counting, count in counts.items():
        key = counting.sampler.name, counting.sampler.n_chains
        groups[key].append((count.returns, count.returns / count.seconds))
    figure = new_figure(10)
    labels = f"Returns in {scale.steps:,} steps", "Returns per processor second"
    for column, (axes, label) in enumerate(zip(figure.subplots(1, 2), labels, strict=True)):
        for name, style in STYLES.items():
            means = [np.mean(groups[name, n_chains], axis=0)[column] for n_chains in scale.chains]
            axes.plot(scale.chains, means, style, markersize=4, label=name, clip_on=False)
        axes.set_yscale("symlog", linthresh=1, linscale=0.4)
        axes.set(xscale="log", xlabel="Chains", ylabel=label, ylim=(0, 1.5 * axes.dataLim.ymax))
        axes.set_xticks(scale.chains, map(str, scale.chains))
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    figure.legend(handles=axes.lines, loc="outside right center", frameon=False)
    return figure


def main() -> None:
    scale, setup = parse(__doc__, Scale(), QUICK)
    recipes = [
        Recipe(hidden=scale.hidden, epochs=scale.epochs, images=scale.images, seed=seed)
        for seed in range(scale.models)
    ]
    train_all(recipes, setup)
    # Rivals run one after another, so that a machine whose speed drifts treats them alike.
    countings = [
        Counting(recipe, Sampler(name, n_chains, recipe.seed), scale.steps)
        for recipe in recipes
        for n_chains in scale.chains
        for name in (*STYLES, *ONLY_IN_THE_TABLE)
    ]
    counts = measure_all(count_returns, Count, countings, setup)
    header = "model", "chains", "sampler", "temperatures", "steps", "returns", "seconds"
    rows = [
        (x.recipe.seed, x.sampler.n_chains, x.sampler.name, count.n_temperatures, x.n_steps,
         count.returns, count.seconds)
        for x, count in counts.items()
    ]  # fmt: skip
    write_table("figure1", header, rows, setup)
    write_figure("figure1", plot(counts, scale), setup)


if __name__ == "__main__":
    launch(main)
