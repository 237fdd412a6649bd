"""Cheap measures of fit for watching a run. None of them is the likelihood."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..data import Data
from ..kernels import philox
from ..kernels.bits import WORD
from ..kernels.gradient import ONE
from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..models.parameters import Panels
from ..models.rbm import softplus
from ..models.rbm_statistics import Accumulator, Factors
from ..models.rbm_target import RBMTarget
from .batches import binarise, shuffled

_MOST_ROWS = 5000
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
        rows = shuffled(len(data), seed, philox.MONITOR, 0)[:_MOST_ROWS]
        self._n_units = data.n_units
        self._visible = binarise(data, rows, seed, philox.MONITOR, 1)
        # Going round the units evenly, not at random, takes most of the noise out of the estimate.
        units = np.resize(shuffled(data.n_units, seed, philox.MONITOR, 2), len(rows))
        self._flipped = self._visible.copy()
        flips = np.uint64(1) << (units % WORD).astype(np.uint64)
        self._flipped[np.arange(len(rows)), units // WORD] ^= flips

    def fit(self, target: RBMTarget, threads: Threads) -> Fit:
        """How well a model fits the sample."""
        energies = target.free_energies(self._visible, threads)
        rises = target.free_energies(self._flipped, threads) - energies
        return Fit(-self._n_units * float(softplus(-rises).mean()), float(energies.mean()))

    def hidden_rates(self, target: RBMTarget, threads: Threads) -> Array:
        """(hidden,): the mean of p(h | v) over some of the sample."""
        visible = self._visible[:_ROWS_FOR_RATES]
        factors = Factors.evenly(visible)
        sums = Panels.zeros(target.n_visible, target.n_hidden, np.int32)
        Accumulator(target.n_visible, threads).add(target, factors, sums)
        return np.minimum(sums.to_arrays()[2] / ONE, 1.0)


def has_collapsed(now: Fit, at_start: Fit, n_units: int) -> bool:
    """Whether a model predicts its training data far worse than both coin flips and its start."""
    coin_flips = -n_units * math.log(2)
    return not now.pseudo_likelihood > 2 * min(coin_flips, at_start.pseudo_likelihood)
