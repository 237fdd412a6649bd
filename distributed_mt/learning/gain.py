"""Keeps an RBM whose two layers are both continuous normalisable while it learns.

Far from the data, a sweep multiplies the visible units by W Wᵀ, where W is the weights in units of
both layers' spreads. Z is finite if every singular value of W, which is a *gain*, is below 1.
"""

from __future__ import annotations

import numpy as np

from ..kernels import philox
from ..kernels.jit import Array
from ..kernels.linear_algebra import LANES, orthonormalise
from ..kernels.matrices import eigenpairs, product
from ..kernels.threads import Threads

MAX_GAIN = 0.995
_N_DIRECTIONS = 2 * LANES
_NUDGE = 1e-3  # lets the directions turn to any that has come to lead


def excess_gain(
    weights: Array, directions: Array | None, threads: Threads
) -> tuple[Array | None, Array]:
    """What to take from `weights` so that no gain is above `MAX_GAIN`, by subspace iteration.

    Args:
        weights: (padded visible, padded hidden), float32.
        directions: Those that the last call returned.

    Returns:
        That excess if there is any, and the leading hidden directions.
    """
    streams = philox.streams(range(_N_DIRECTIONS))
    noise = (philox.uniforms(0, philox.WEIGHTS, 0, streams, weights.shape[1]) - 0.5).astype("f")
    basis = noise if directions is None else directions + np.float32(_NUDGE) * noise
    basis = product(product(weights, basis.T, threads).T, weights, threads)
    orthonormalise(basis, np.empty(len(basis), np.float32))
    images = product(weights, basis.T, threads)
    squares, rotation = eigenpairs(product(images.T, images, threads))
    basis, shares = product(rotation, basis, threads), 1 - MAX_GAIN / np.sqrt(squares.clip(1e-12))
    if shares[0] <= 0:
        return None, basis
    rest = np.float32(max(shares[-1], 0))  # for all the directions that are not followed
    images = product(images, rotation.T, threads) * (shares.clip(0) - rest)
    return product(images, basis, threads) + rest * weights, basis
