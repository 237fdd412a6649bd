"""Cheap measures of fit for watching a run. None of them is the likelihood."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..data import Data
from ..kernels import philox
from ..kernels.gradient import ONE
from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..layers import Layer
from ..models.parameters import Panels
from ..models.rbm_statistics import Accumulator, WeightedStates
from ..models.rbm_target import RBMTarget
from ..settings.training import TrainSettings
from .batches import binarise, epoch_of, shuffled

_MAX_ROWS = 5000
_ROWS_FOR_RATES = 1000


@dataclass(frozen=True)
class Fit:
    """Means over rows, in nats.

    Attributes:
        pseudo_likelihood: Σ_i log p(v_i | the other units), estimated from one unit per row.
        free_energy: F(v). Its gap between training and validation rows shows overfitting.
    """

    pseudo_likelihood: float
    free_energy: float


class Probe:
    """A fixed binary sample of a data set, so that one epoch can be compared with the next."""

    def __init__(self, data: Data, seed: int) -> None:
        coding = data.coding
        n_others = len(coding.values) - 1
        rows = epoch_of(data, seed, philox.MONITOR, 0)[
            : max(_ROWS_FOR_RATES, _MAX_ROWS // n_others)
        ]
        self._n_units = data.n_units
        self._visible = binarise(data, rows, seed, philox.MONITOR, 1)
        # Going round the units evenly, not at random, takes most of the noise out of the estimate.
        units = np.resize(shuffled(data.n_units, seed, philox.MONITOR, 2), len(rows))
        values, at = (
            coding.unpack(self._visible),
            np.arange(len(rows)),
        )
        positions, changed = np.searchsorted(coding.values, values[at, units]), []
        for shift in range(1, n_others + 1):
            values[at, units] = np.take(coding.values, positions + shift, mode="wrap")
            changed.append(coding.pack(values))
        self._changed = np.concatenate(changed)

    def fit(self, target: RBMTarget, threads: Threads) -> Fit:
        """How well a model fits the sample."""
        energies = target.free_energies(self._visible, threads)
        falls = energies - target.free_energies(self._changed, threads).reshape(-1, len(energies))
        surprise = np.logaddexp.reduce(falls, initial=0.0)
        return Fit(-self._n_units * float(surprise.mean()), float(energies.mean()))

    def some_rows(self, count: int, turn: int) -> Array:
        """Packed rows of the sample, other ones at each `turn` as far as it has any."""
        return self._visible.take(np.arange(count) + count * turn, axis=0, mode="wrap")

    def hidden_rates(self, target: RBMTarget, threads: Threads) -> Array:
        """The mean of p(h | v) over the first rows of the sample: (hidden,)."""
        visible = self._visible[:_ROWS_FOR_RATES]
        factors = WeightedStates.evenly(visible)
        sums = Panels.zeros(target.n_visible, target.n_hidden, np.int32)
        Accumulator(target.n_visible, target.n_hidden, threads).add(target, factors, sums)
        return np.minimum(sums.to_arrays()[2] / ONE, 1.0)


def has_collapsed(now: Fit, at_start: Fit, coding: Layer) -> bool:
    """Whether a model predicts its training data far worse than both coin flips and its start."""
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
