"""The last step of training on the trajectory, which sets the weights of the modes.

They carry the noise of the last minibatches and of one reservoir, and the likelihood hardly shows
it. So several populations are annealed from noise and pooled, and the visible biases are moved
along the data's principal directions until, by reweighting, the model agrees with the data on each.
"""

from __future__ import annotations

import numpy as np

from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..learning.start import parameters_of, with_parameters
from ..models.rbm import RBM
from .moment_matching import MomentMatcher, shortened
from .on_trajectory import ROWS_FROM_DATA
from .order_parameters import OrderParameters
from .population import PopulationAnnealer
from .separation import best_cut

_POPULATION = 4096
_MIN_POPULATIONS, _MAX_POPULATIONS = 3, 8
_MIN_VARIANCE_TO_CUT = 4.0
_STANDARD_ERROR = 0.02  # of the means, relative to the spread, at which there are enough


def calibrated(
    model: RBM,
    directions: Array,
    rows: Array,
    max_populations: int,
    annealer: PopulationAnnealer,
    threads: Threads,
) -> RBM:
    """The model in agreement with the data along `directions`, (direction, bit), if affordable.

    Its `base_rates` are the data's means, and `rows` are some of the data, packed.
    """
    if not len(directions) or max_populations < _MIN_POPULATIONS:
        return model
    assert model.base_rates is not None
    coding, chains = model.coding, annealer.from_data(model, rows[:ROWS_FROM_DATA])
    order = OrderParameters.along(
        directions, slice(0, coding.n_words), coding.rates(model.base_rates)
    )
    features, weights = [], []
    means: list[Array] = []
    while len(means) < min(max_populations, _MAX_POPULATIONS):
        *_, population = annealer.along((*model.trajectory, model), _POPULATION)
        population = annealer.reseeded(population, chains)
        features.append(order.at(population.states, threads))
        weights.append(population.weights)
        means.append(np.average(features[-1], axis=0, weights=weights[-1]))
        if len(means) >= _MIN_POPULATIONS:
            squared_error = np.var(means, axis=0, ddof=1).sum() / len(means)
            if squared_error <= _STANDARD_ERROR**2 * features[-1].var(axis=0).sum():
                break
    on_data = order.at(rows, threads)
    tilt = _tilt(np.concatenate(features), np.concatenate(weights), on_data, threads)
    pairs, visible, hidden = parameters_of(model)
    change = (order.vectors[: coding.n_bits] * tilt).sum(axis=1).astype(np.float32)
    return with_parameters(model, (pairs, visible + change, hidden))


def _tilt(features: Array, weights: Array, on_data: Array, threads: Threads) -> Array:
    """(feature,): that which takes each to its target, or as far as the sample can vouch for."""
    ones = np.zeros_like(features)
    ones[:, 0] = 1
    targets = [_target(x, weights, y) for x, y in zip(features.T[1:], on_data.T[1:], strict=True)]
    matcher = MomentMatcher(features, ones, weights, threads)
    tilt = matcher.tilt_for(np.outer([1, *targets], ones[0]), np.zeros(len(weights)))
    return shortened(weights, matcher.gains(tilt)) * tilt[:, 0]


def _target(values: Array, weights: Array, on_data: Array) -> float:
    """The data's mean, 0; or if it varies much, that with its share on each side of its best cut.

    A model's modes lie a little closer together than the data's clusters, so at equal means the
    outer ones would weigh too much.
    """
    if on_data.var() < _MIN_VARIANCE_TO_CUT:
        return 0.0
    cut = best_cut(on_data)[0]
    masses, sums = (np.bincount(values > cut, x, 2) for x in (weights, weights * values))
    if not masses.all():
        return 0.0
    # The rows' own mean is their sampling error, which would otherwise stay in their shares.
    return float((sums / masses)[(on_data > cut).astype(int)].mean() - on_data.mean())
