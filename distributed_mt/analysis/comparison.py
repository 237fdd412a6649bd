"""The result of comparing draws with data."""

from __future__ import annotations

from dataclasses import asdict, dataclass

import numpy as np
import pyarrow as pa

from ..kernels.jit import Array
from ..layers import Layer
from .neighbours import Distances


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """How well one set of rows stands in for another. What the rows leave undefined is NaN.

    Gaussian units are measured in the data's standard deviations.

    Attributes:
        means_pearson: Pearson's r between the two sets' frequencies or means. Gaussian units
            have none, since each has its own origin.
        means_error: The root mean square of their differences.
        pairs_pearson: Pearson's r between their pair correlations.
        pairs_slope: The least-squares slope of those. Below 1, the draws' are too weak.
        activity_distance: The Kolmogorov-Smirnov distance between the distributions of activity.
        adversarial_accuracy: The share of rows whose nearest neighbour is of their own set. It is
            0.5 if the sets are alike, lower if the draws copy the data, and higher if they can be
            told from it.
        accuracy_on_data, accuracy_on_draws: The two shares of which that is the mean. They lie on
            either side of 0.5 if one set is more diffuse than the other.
        copies: The share of the draws that equal a row of the data.
    """

    means_pearson: float
    means_error: float
    pairs_pearson: float
    pairs_slope: float
    activity_distance: float
    adversarial_accuracy: float
    accuracy_on_data: float
    accuracy_on_draws: float
    copies: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison:
    """Draws set against data. Each pair of arrays has the data's first, and then the draws'.

    Attributes:
        draws: How well the draws agree with the data.
        split: How well one random half of the data agrees with the other, for a yardstick.
        means: (unit,), or the frequencies of categorical units' states, (unit, state).
        pairs: (pair,): the connected correlations ⟨xy⟩ - ⟨x⟩⟨y⟩ of different units or their
            states. For Gaussian units they are correlation coefficients.
        activities: (row,), for equally many rows of each: what `activity_name` says.
        distances: From those rows to their nearest neighbours.
        n_paired: How many units or states were paired. If there are over 2,048, it is the most
            variable ones.
    """

    draws: Agreement
    split: Agreement
    means: tuple[Array, Array]
    pairs: tuple[Array, Array]
    activities: tuple[Array, Array]
    distances: Distances
    n_paired: int
    _coding: Layer
    _labels: tuple[str, ...]
    _spreads: tuple[Array, ...]
    _sizes: tuple[int, int]

    def __repr__(self) -> str:
        return f"Comparison({self._sizes[1]:,} draws with {self._sizes[0]:,} rows of data)"

    @property
    def activity_name(self) -> str:
        """What the activity of a row is, for this kind of unit."""
        return {
            "binary": "units that are on",
            "spin": "sum of the spins",
            "categorical": "sites that differ from the data's consensus",
            "gaussian": "mean of the standardised values",
        }[self._coding.visible]

    def table(self) -> pa.Table:
        """A row for each `statistic` of an `Agreement`, with the columns `draws` and `split`."""
        draws, split = asdict(self.draws), asdict(self.split)
        columns = {"statistic": draws, "draws": draws.values(), "split": split.values()}
        return pa.table({name: list(column) for name, column in columns.items()})

    def summary(self) -> str:
        """That table as text."""
        lines = [
            f"Compared: {self._sizes[1]:,} draws with {self._sizes[0]:,} rows of data, and "
            f"{len(self.activities[0]):,} of each for neighbours",
            f"{'':<22}{'draws':>8}{'split':>8}",
        ]
        for name, *values in zip(*self.table().to_pydict().values(), strict=True):
            cells = (f"{x:8.3f}" if np.isfinite(x) else f"{'-':>8}" for x in values)
            lines.append(f"{name:<22}{''.join(cells)}")
        return "\n".join(lines)
