"""Writes an experiment's tables and figures."""

import csv
from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from .command import Setup


def write_table(
    name: str, header: Sequence[str], rows: Iterable[Sequence[object]], setup: Setup
) -> None:
    """A CSV file, with numbers to five digits."""
    setup.results.mkdir(parents=True, exist_ok=True)
    path = setup.results / f"{name}.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows([f"{x:.5g}" if isinstance(x, float) else x for x in row] for row in rows)
    print(f"Wrote {path}")


def new_figure(width: float) -> Figure:
    """A blank one, `width` inches wide."""
    return Figure(figsize=(width, 3.6), layout="constrained")


def write_figure(name: str, figure: Figure, setup: Setup) -> None:
    """A PNG file."""
    setup.results.mkdir(parents=True, exist_ok=True)
    path = setup.results / f"{name}.png"
    figure.savefig(path, dpi=90)
    print(f"Wrote {path}")


def mean_and_deviation(values: ArrayLike) -> tuple[float, float]:
    """The standard deviation of one value is NaN."""
    values = np.asarray(values, float)
    return float(values.mean()), float(values.std(ddof=1)) if values.size > 1 else np.nan
