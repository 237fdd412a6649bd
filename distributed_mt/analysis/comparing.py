"""`compare`, which sets draws against data."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..adaptation.population import systematic_resampling
from ..api.loading import load
from ..data import Data, row_chunks
from ..data.readers import as_data
from ..data.spreads import unit_spreads
from ..errors import InputError
from ..kernels import philox
from ..kernels.jit import Array
from ..layers import Layer
from ..learning.batches import binarise, shuffled
from ..models.rows import rows_for, units_of
from ..results.draws import Draws
from ..results.run import Run
from ..storage.files import PathLike
from ..storage.run_folder import SETTINGS
from ..storage.store import Store
from .comparison import Agreement, Comparison
from .neighbours import Distances
from .sites import labels_of

DEFAULT_MAX_ROWS = 20_000
MIN_ROWS = 4
_MAX_PAIRED = 2048
_MIN_THINNED = 200
_BATCH_ROWS = 2048


def compare(
    data: Data | ArrayLike | PathLike,
    draws: Draws | Data | ArrayLike | PathLike,
    *,
    max_rows: int = DEFAULT_MAX_ROWS,
    seed: int = 0,
) -> Comparison:
    """Set draws against data, and one half of the data against the other.

    Rows count by their weights. Successive draws of a chain resemble each other, which raises the
    adversarial accuracy, so thin them or draw many more than the data has rows.

    Args:
        data: The rows that a model was trained on, or held-out ones.
        draws: The result of `sample` or its folder, or any rows like those of the data.
        max_rows: How many rows of each to use for all but the means, at most. The data's are
            chosen at random, and the draws are evenly spaced. Copies are sought in all the data.
        seed: It decides that choice, and the halves.
    """
    max_rows, seed = checks.whole_number("max_rows", max_rows, least=MIN_ROWS), checks.seed(seed)
    real, made = _both(data, draws)
    coding, rates = real.coding, (real.unit_means(), made.unit_means())
    basis = _Basis.of(real, rates[0])
    real_rows, made_rows = _counted(real, "data"), _counted(made, "draws")
    real_rows = real_rows[shuffled(len(real_rows), seed, philox.MONITOR, 0)[:max_rows]]
    made_rows = made_rows[_evenly(np.ones(len(made_rows)), min(len(made_rows), max_rows))]
    ours, theirs = _Rows.of(real, real_rows, seed), _Rows.of(made, made_rows, seed)

    halves = ours.part(slice(0, None, 2)), ours.part(slice(1, None, 2))
    split = basis.measure(*halves, (halves[0].rates(coding), halves[1].rates(coding)))
    found = basis.measure(ours, theirs, rates)
    chunks = (np.arange(rows.start, rows.stop) for rows in row_chunks(*real.shape))
    return Comparison(
        draws=found.agreement(theirs.share_among(_Rows.of(real, x, seed) for x in chunks)),
        split=split.agreement(halves[1].share_among(halves[:1])),
        means=(coding.means(rates[0]), coding.means(rates[1])),
        pairs=found.pairs,
        activities=found.activities,
        distances=found.distances,
        n_paired=len(basis.paired),
        _coding=coding,
        _labels=labels_of(real, real.focus),
        _spreads=tuple(map(unit_spreads, (real, made))) if coding.is_continuous else (),
        _sizes=(len(real), len(made)),
    )


def is_run_folder(source: Any) -> bool:
    """Whether `source` is the location of a stored run."""
    return isinstance(source, str | os.PathLike) and Store(source).child(SETTINGS).is_file()


def _both(data: Any, draws: Any) -> tuple[Data, Data]:
    if is_run_folder(draws):
        draws = load(draws)
    if isinstance(draws, Draws):
        return rows_for(draws.model, data, "data"), draws.to_data()
    if isinstance(draws, Run):
        raise InputError("draws is a training run, which keeps none; sample its model first")
    real = as_data(data, **(units_of(draws) if isinstance(draws, Data) else {}))
    made = as_data(draws, name="draws", **units_of(real))
    if made.n_units != real.n_units:
        raise InputError(
            f"data has {real.n_units} columns, and draws has {made.n_units}; give both the same"
        )
    if real.columns and made.columns and real.columns != made.columns:
        raise InputError("data and draws name their columns differently; put them in one order")
    return real, made


def _counted(data: Data, name: str) -> Array:
    rows = np.arange(len(data)) if data.weights is None else np.flatnonzero(data.weights)
    if len(rows) < MIN_ROWS:
        raise InputError(f"{name} has too few rows to compare; give at least {MIN_ROWS}")
    return rows


def _evenly(weights: Array, count: int) -> Array:
    return systematic_resampling(weights, count, 0.5)


@dataclass(frozen=True, eq=False)
class _Rows:
    """Units' `values`, (row, unit), and the rows' `weights`, of which the largest is 1 or less."""

    values: Array
    weights: Array

    @classmethod
    def of(cls, data: Data, rows: Array, seed: int) -> _Rows:
        """Values between 0 and 1 become Bernoulli draws."""
        weights = np.ones(len(rows)) if data.weights is None else data.weights[rows]
        if data.is_certain:
            values: Array = data._unit_values(rows).astype(data.coding.dtype)
        else:
            values = data.coding.unpack(binarise(data, rows, seed, philox.MONITOR, 1))
        return cls(values, weights / (weights.max() or 1))

    def part(self, rows: slice) -> _Rows:
        return _Rows(self.values[rows], self.weights[rows])

    @property
    def n_distinct(self) -> int:
        """How many can be picked by weight with none picked twice, but never very few."""
        count = int(self.weights.sum() / self.weights.max())
        return max(count, min(_MIN_THINNED, len(self.weights)))

    def rates(self, coding: Layer) -> Array:
        chunks = row_chunks(len(self.values), coding.n_bits)
        totals = sum(self.weights[x] @ coding.to_bits(self.values[x]) for x in chunks)
        return totals / self.weights.sum()

    def share_among(self, others: Iterable[_Rows]) -> float:
        """The share of these rows that are in any of the `others`."""
        keys = [row.tobytes() for row in self.values]
        unseen = set(keys)
        for rows in others:
            unseen.difference_update(row.tobytes() for row in rows.values[rows.weights > 0])
        return float(np.average([key not in unseen for key in keys], weights=self.weights))


@dataclass(frozen=True, eq=False)
class _Measures:
    """Those of two sets of rows, with means in the data's spreads if they are of real values."""

    means: tuple[Array, ...]
    pairs: tuple[Array, Array]
    activities: tuple[Array, Array]
    distances: Distances
    is_real: bool

    def agreement(self, copies: float) -> Agreement:
        on_data, on_draws = self.distances.accuracies()
        expected, found = (x.astype(np.float64) for x in self.pairs)
        square = expected @ expected
        levels = np.concatenate(self.activities)
        below = [np.sort(x).searchsorted(levels, "right") / len(x) for x in self.activities]
        return Agreement(
            means_pearson=math.nan if self.is_real else pearson(*self.means),
            means_error=float(np.sqrt(np.square(self.means[0] - self.means[1]).mean())),
            pairs_pearson=pearson(expected, found),
            pairs_slope=float(expected @ found / square) if square else math.nan,
            activity_distance=float(np.abs(below[0] - below[1]).max()),
            adversarial_accuracy=(on_data + on_draws) / 2,
            accuracy_on_data=on_data,
            accuracy_on_draws=on_draws,
            copies=copies,
        )


@dataclass(frozen=True, eq=False)
class _Basis:
    """What the data fixes for all measures: its bits' `rates`, `spreads`, and the `paired` bits."""

    coding: Layer
    rates: Array
    spreads: Array | float
    paired: Array

    @classmethod
    def of(cls, data: Data, rates: Array) -> _Basis:
        is_real = data.coding.is_continuous
        sizes = unit_spreads(data) if is_real else rates * (1 - rates)
        paired = np.sort(np.argsort(-sizes, kind="stable")[:_MAX_PAIRED])
        return cls(data.coding, rates, np.where(sizes > 0, sizes, 1) if is_real else 1.0, paired)

    def measure(self, ours: _Rows, theirs: _Rows, rates: tuple[Array, Array]) -> _Measures:
        count = min(ours.n_distinct, theirs.n_distinct)
        # A row that was picked twice would be its own nearest neighbour.
        picks = [x.values[np.unique(_evenly(x.weights, count))] for x in (ours, theirs)]
        count = min(map(len, picks))
        first, second = (self._scaled(x[_evenly(np.ones(len(x)), count)]) for x in picks)
        return _Measures(
            tuple(self._scaled(self.coding.means(x)).ravel() for x in rates),
            (self._pairs(ours), self._pairs(theirs)),
            (self._activity(first), self._activity(second)),
            Distances.between(first, second),
            self.coding.is_continuous,
        )

    def _scaled(self, values: Array) -> Array:
        return (values - self.rates) / self.spreads if self.coding.is_continuous else values

    def _activity(self, values: Array) -> Array:
        if self.coding.has_alphabet:
            return (values != self.coding.likeliest(self.rates)).sum(axis=1)
        return values.mean(axis=1) if self.coding.is_continuous else values.sum(axis=1)

    def _pairs(self, rows: _Rows) -> Array:
        coding, shares = self.coding, rows.weights / rows.weights.sum()
        centre, spreads = rows.rates(coding), np.broadcast_to(self.spreads, coding.n_bits)
        moments = np.zeros((len(self.paired),) * 2, np.float32)
        for start in range(0, len(shares), _BATCH_ROWS):
            at = slice(start, start + _BATCH_ROWS)
            centred = coding.to_bits(rows.values[at])[:, self.paired] - centre[self.paired]
            centred *= np.sqrt(shares[at, None]) / spreads[self.paired]
            centred = centred.astype(np.float32)
            moments += centred.T @ centred
        if coding.is_continuous:
            sizes = np.sqrt(moments.diagonal())
            sizes = np.where(sizes > 1e-6, sizes, np.inf)  # a constant has no correlations
            moments /= np.outer(sizes, sizes)
        units = self.paired % coding.n_units
        return coding.mean_span**2 * moments[units[:, None] < units]


def pearson(first: Array, second: Array) -> float:
    """Pearson's r, or NaN if either set of values is constant."""
    is_defined = first.size and np.ptp(first) > 1e-9 and np.ptp(second) > 1e-9
    return float(np.corrcoef(first, second)[0, 1]) if is_defined else math.nan
