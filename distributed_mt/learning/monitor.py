"""Cheap measures of fit for watching a run. None of them is the likelihood."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..data import Data
from ..kernels import philox
from ..kernels.bits import WORD, words
from ..kernels.gradient import ONE
from ..kernels.jit import Array
from ..kernels.pseudo_likelihood import RowFits, add_hidden_means, fit_rows
from ..kernels.threads import Threads
from ..layers import Layer
from ..models.dense_rbm import DenseRBM
from ..models.rbm_target import RBMTarget
from ..settings.training import TrainSettings
from .batches import binarise, epoch_of, shuffled
from .dense_conditionals import log_conditionals

_MAX_ROWS = 5000
_MIN_ROWS = 1000
_DENSE_ROWS = 256  # each needs a cumulant for every state of a unit, or point of a grid
_UNITS_PER_SCORED_UNIT = 32
_COLLAPSE = 5.0  # nats for each Gaussian unit
_ROWS_PER_SCORED_ROW = 4  # a step spends six products on a row, and scoring spends one


@dataclass(frozen=True)
class Fit:
    """Means over rows, in nats.

    Attributes:
        pseudo_likelihood: Σ_i log p(v_i | the other units), estimated from a few units per row.
        free_energy: F(v). Its gap between training and validation rows shows overfitting.
    """

    pseudo_likelihood: float
    free_energy: float


class Probe:
    """A fixed binary sample of a data set, so that one epoch can be compared with the next.

    Given the `n_trained` rows of an epoch, it scores only a quarter as many, or 1,000.
    """

    def __init__(self, data: Data, seed: int, n_trained: int | None = None) -> None:
        n_others = max(1, len(data.coding.values) - 1)
        rows = epoch_of(data, seed, philox.MONITOR, 0)[: max(_MIN_ROWS, _MAX_ROWS // n_others)]
        self._n_units = data.n_units
        self._visible = binarise(data, rows, seed, philox.MONITOR, 1)
        n_scored = len(rows)
        if n_trained is not None:
            n_scored = min(n_scored, max(_MIN_ROWS, n_trained // _ROWS_PER_SCORED_ROW))
        # Going round the units evenly, not at random, takes most of the noise out of the estimate.
        units = shuffled(data.n_units, seed, philox.MONITOR, 2)
        per_row = min(len(rows) // n_scored, -(-data.n_units // _UNITS_PER_SCORED_UNIT))
        self._units = np.resize(units, (n_scored, per_row))

    def measure(self, target: RBMTarget | DenseRBM, threads: Threads) -> tuple[Fit, Array]:
        """How well a model fits the sample, and the hidden units' means on its first rows."""
        if isinstance(target, DenseRBM):
            rows = self._visible[:_MIN_ROWS]
            scored = rows[:_DENSE_ROWS]
            logs = log_conditionals(target, scored, self._units.ravel()[: len(scored)])
            fit = Fit(
                self._n_units * float(logs.mean()),
                float(target.free_energies(rows, threads).mean()),
            )
            return fit, target.moments(rows)[:, 0, : target.n_hidden].mean(axis=0, dtype=np.float64)
        return self._measure(target, self._units, threads)

    def hidden_rates(self, target: RBMTarget, threads: Threads) -> Array:
        """Only the mean of p(h | v): (hidden,)."""
        return self._measure(target, self._units[:_MIN_ROWS, :1].copy(), threads)[1]

    def _measure(self, target: RBMTarget, units: Array, threads: Threads) -> tuple[Fit, Array]:
        rbm, visible = target.fixed_point, self._visible
        (energies, surprises), n_rated = np.empty((2, len(units))), min(len(units), _MIN_ROWS)
        sums = np.zeros((threads.count, WORD * words(target.n_hidden)), np.int32)

        def measure_share(thread: int, part: slice) -> None:
            for block, fields in target.hidden_fields(visible, part):
                rows = RowFits(
                    visible[block], fields, units[block], energies[block], surprises[block]
                )
                fit_rows(rbm, rows)
                rated = fields[: max(0, n_rated - block.start)]
                add_hidden_means(rbm, rated, 1 / n_rated * ONE, sums[thread])

        threads.split(len(units), measure_share, cost=2 * target.chain_cost)
        pseudo_likelihood = -self._n_units * float(surprises.mean()) / units.shape[1]
        rates = np.minimum(sums.sum(axis=0)[: target.n_hidden] / ONE, 1.0)
        return Fit(pseudo_likelihood, float(energies.mean()) + target.offset), rates

    def some_rows(self, count: int, turn: int) -> Array:
        """Packed rows of the sample, other ones at each `turn` as far as it has any."""
        return self._visible.take(np.arange(count) + count * turn, axis=0, mode="wrap")


def has_collapsed(now: Fit, at_start: Fit, coding: Layer) -> bool:
    """Whether a model predicts its training data far worse than both coin flips and its start."""
    if coding.is_continuous:  # a density has no such level, so its start must serve
        return not now.pseudo_likelihood > at_start.pseudo_likelihood - _COLLAPSE * coding.n_units
    coin_flips = -coding.n_units * math.log(len(coding.values))
    return not now.pseudo_likelihood > 2 * min(coin_flips, at_start.pseudo_likelihood)


def against_divergence(settings: TrainSettings) -> str:
    """What to try after a run with these settings diverged."""
    advice = f"try learning_rate={settings.learning_rate / 10:g}"
    advice += ", or less momentum" if settings.momentum else ""
    advice += ", or a lower fast_learning_rate" if settings.fast_learning_rate else ""
    if settings.learning_rate * settings.weight_decay > 1:
        advice += ", or less weight_decay"
    return advice
