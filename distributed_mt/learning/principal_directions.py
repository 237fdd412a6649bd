"""The principal directions of a layer whose variance on the data exceeds a threshold, tau.

They are found by subspace iteration with Rayleigh-Ritz steps, on a sample of rows. No covariance
matrix is formed, and no bit depends on the processor or on the number of threads.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..kernels import bits, philox
from ..kernels.jit import Array
from ..kernels.linear_algebra import LANES, TILE_ROWS, orthonormalise
from ..kernels.matrices import accumulate_product, eigenpairs, product
from ..kernels.memory import aligned
from ..kernels.threads import Threads

MAX_VARIANCE = 0.8
"""The tau of training: steps are shortened along directions whose variance is above it."""

MAX_DIRECTIONS = 32
ROWS_FOR_HIDDEN = 1000

_MIN_SPARE_VECTORS = 8  # a subspace this much wider than the answer converges quickly
_MIN_ITERATIONS = 2
_MAX_ITERATIONS = 16
_TOLERANCE = 0.1  # of a vector's residual, relative to its variance or to tau
_BLOCK_ROWS = 64

_Blocks = Callable[[], Iterator[Array]]
"""Yields the centred rows, as float32 blocks of shape (row, padded unit)."""


@dataclass(frozen=True, eq=False)
class Directions:
    """The factors by which a layer's gradient is scaled, direction by direction.

    Attributes:
        vectors: (direction, unit), float32, orthonormal, by falling variance. There may be none.
        scales: (direction + 1,), float32: tau / variance for each vector, and then the factor for
            all other directions. That is 1 unless more than `MAX_DIRECTIONS` exceed tau, when it
            is tau / the largest variance left out.
    """

    vectors: Array
    scales: Array

    @classmethod
    def none(cls, n_units: int) -> Directions:
        """The directions that scale nothing."""
        return cls(np.zeros((0, n_units), np.float32), np.ones(1, np.float32))


def visible_directions(
    rows: Array, n_bits: int, tau: float, seed: int, threads: Threads
) -> Directions:
    """The directions of the bits of some packed rows.

    Rows count equally, so draw them by their weights. A few thousand are enough.
    """
    n_padded = bits.WORD * bits.words(n_bits)

    def unpacked() -> Iterator[Array]:
        for start in range(0, len(rows), _BLOCK_ROWS):
            yield bits.unpack(rows[start : start + _BLOCK_ROWS], n_padded)

    counts = sum(block.sum(axis=0, dtype=np.int64) for block in unpacked())
    means = np.asarray(counts / len(rows), np.float32)

    def blocks() -> Iterator[Array]:
        return (block - means for block in unpacked())

    return _search(blocks, Directions.none(n_bits), tau, seed, threads)


def are_due(step: int) -> bool:
    """Whether to find the hidden units' directions again. They turn fastest at first."""
    return step % (8 if step < 256 else 32) == 0


def directions_of(
    means: Array, tau: float, previous: Directions, seed: int, threads: Threads
) -> Directions:
    """The directions of some float32 rows, (row, padded unit), which are centred in place.

    The `previous` directions only shorten the search, which also finds any that are new.
    """
    means -= means.mean(axis=0, dtype=np.float64).astype(np.float32)
    means[:, previous.vectors.shape[1] :] = 0

    def blocks() -> Iterator[Array]:
        size = 4 * _BLOCK_ROWS
        return (means[start : start + size] for start in range(0, len(means), size))

    return _search(blocks, previous, tau, seed, threads)


def _search(
    blocks: _Blocks, start: Directions, tau: float, seed: int, threads: Threads
) -> Directions:
    """Iterate on the `start` and some random vectors, and add more while too few are spare."""
    vectors, n_units = start.vectors, start.vectors.shape[1]
    seed = philox.derived_seed(seed, philox.DIRECTIONS)
    while True:
        n_known = len(vectors)
        width = LANES * -(-(n_known + _MIN_SPARE_VECTORS) // LANES)
        streams = philox.streams(range(n_known, width))
        basis = aligned((width, bits.WORD * bits.words(n_units)), np.float32, zeroed=True)
        basis[:n_known, :n_units] = vectors
        basis[n_known:, :n_units] = philox.uniforms(seed, philox.WEIGHTS, 0, streams, n_units) - 0.5
        basis, variances = _iterate(blocks, basis, tau, threads)
        count = min(int((variances > tau).sum()), MAX_DIRECTIONS)
        vectors = basis[:count, :n_units].copy()
        if count + _MIN_SPARE_VECTORS <= width:
            return Directions(vectors, float(tau) / variances[: count + 1].clip(min=float(tau)))


def _iterate(blocks: _Blocks, basis: Array, tau: float, threads: Threads) -> tuple[Array, Array]:
    """Turn the rows of `basis` into the leading directions. Returns them and their variances."""
    lengths = np.empty(len(basis), np.float32)
    orthonormalise(basis, lengths)
    for iteration in range(1, _MAX_ITERATIONS + 1):
        columns = np.ascontiguousarray(basis.T)
        images = _times_covariance(blocks, columns, threads)
        ritz_values, rotation = eigenpairs(product(images, columns, threads))
        basis = product(rotation, images, threads)
        orthonormalise(basis, lengths)
        # A direction that is still missing shows as a large residual of one of the spare vectors.
        residuals = np.square(lengths) - np.square(ritz_values)
        allowed = np.square(_TOLERANCE * ritz_values.clip(min=tau))
        if iteration >= _MIN_ITERATIONS and (residuals <= allowed).all():
            break
    order = np.argsort(-lengths, kind="stable")
    return basis[order], lengths[order]


def _times_covariance(blocks: _Blocks, columns: Array, threads: Threads) -> Array:
    """The covariance times each of the (unit, vector) `columns`, as (vector, unit)."""
    images, n_rows = aligned(columns.shape[::-1], np.float32, zeroed=True), 0
    for block in blocks():
        n_rows += len(block)
        if len(block) % TILE_ROWS:
            block = np.pad(block, ((0, -len(block) % TILE_ROWS), (0, 0)))
        accumulate_product(product(block, columns, threads).T, block, images, threads)
    images /= np.float32(n_rows)
    return images
