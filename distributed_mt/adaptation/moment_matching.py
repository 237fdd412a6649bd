"""The tilt under which a weighted sample has given moments, by conjugate gradients."""

from __future__ import annotations

import numpy as np

from ..kernels.jit import Array
from ..kernels.matrices import eigenpairs, product
from ..kernels.threads import Threads

# Ridges, in whitened units. The means set the weights of the modes, so they get little. The other
# moments can be nearly as many as the chains, whose noise they would otherwise fit.
_MEANS_RIDGE, _MIN_RIDGE, _RIDGE_PER_MOMENT = 0.05, 0.1, 4.0
_EXTRA_VARIANCE = 1e-3
_N_ITERATIONS = 12
_MIN_EFFECTIVE_SHARE, _SHORTENING = 0.4, 0.75


def effective_share(weights: Array, gains: Array) -> float:
    """The conditional effective sample size of Zhou, Johansen and Aston, as a share."""
    factors = np.exp(gains - gains.max())
    return float(np.mean(weights * factors) ** 2 / np.mean(weights * np.square(factors)))


def shortened(weights: Array, gains: Array) -> float:
    """The part of some gains in log weight that leaves enough of a sample in effect."""
    part = 1.0
    while effective_share(weights, part * gains) < _MIN_EFFECTIVE_SHARE:
        part *= _SHORTENING
    return part


def moments_of(left: Array, right: Array, weights: Array, threads: Threads) -> Array:
    """The weighted mean of the outer products of the rows of two (chain, feature) arrays."""
    return product(left.T, right * (weights / weights.sum()).astype(np.float32)[:, None], threads)


class MomentMatcher:
    """Chain c has features `left[c]` and `right[c]`, and a tilt K adds leftᵀ K right to its log.

    The first feature on either side is 1, so the first row and column of the moments are means.
    """

    def __init__(self, left: Array, right: Array, weights: Array, threads: Threads) -> None:
        self._moments_per_chain = left.any(axis=0).sum() * right.any(axis=0).sum() / len(left)
        self._features, self._log_weights, self._threads = (left, right), np.log(weights), threads
        self._whitenings = self._whitening(left, weights), self._whitening(right, weights)
        self._left, self._right = (
            product(x, whitening.T, threads)
            for x, whitening in zip(self._features, self._whitenings, strict=True)
        )

    def gains(self, tilt: Array) -> Array:
        """(chain,): what a tilt adds to each log weight."""
        return self._bilinear(self._features[0], tilt, self._features[1])

    def tilt_for(self, target: Array, gains: Array, damping: float = 1.0) -> Array:
        """The tilt that brings the moments near to `target`, once the logs have these `gains`.

        It minimises the convex log mean exp(gains + leftᵀ K right) - K · target, with a ridge,
        which `damping` scales.
        """
        first, second = self._whitenings
        target, logs = self._sandwich(first, target, second.T), self._log_weights + gains
        tilt, direction, last_norm = np.zeros(target.shape), np.zeros(target.shape), 1.0
        ridge = np.full(target.shape, _MIN_RIDGE + _RIDGE_PER_MOMENT * self._moments_per_chain)
        ridge[0] = ridge[:, 0] = _MEANS_RIDGE
        ridge *= damping
        for _ in range(_N_ITERATIONS):
            weights = np.exp(logs - logs.max())
            slope = target - moments_of(self._left, self._right, weights, self._threads)
            slope = slope - ridge * tilt
            if not (norm := np.square(slope).sum()):
                break
            direction, last_norm = slope + norm / last_norm * direction, norm
            changes = self._bilinear(self._left, direction, self._right)
            changes -= np.average(changes, weights=weights)
            variance = np.average(np.square(changes), weights=weights)
            step = (slope * direction).sum() / (variance + (ridge * np.square(direction)).sum())
            step /= 1 + abs(step) * np.sqrt(variance)  # the damped Newton step along the line
            tilt, logs = tilt + step * direction, logs + step * changes
        return self._sandwich(first.T, tilt, second)

    def _whitening(self, features: Array, weights: Array) -> Array:
        values, vectors = eigenpairs(moments_of(features, features, weights, self._threads))
        return vectors / np.sqrt(values.clip(min=0) + _EXTRA_VARIANCE)[:, None]

    def _bilinear(self, left: Array, matrix: Array, right: Array) -> Array:
        return (product(left, matrix, self._threads) * right).sum(axis=1, dtype=np.float64)

    def _sandwich(self, left: Array, middle: Array, right: Array) -> Array:
        return product(product(left, middle, self._threads), right, self._threads)
