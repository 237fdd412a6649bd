"""The few linear functions of each layer of an RBM that tell its modes apart.

They are the leading singular vectors of the correlations between the two layers, found by subspace
iteration. A mode is a state in which many units of both layers hold each other in place.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ..kernels import bits, philox
from ..kernels.jit import Array
from ..kernels.linear_algebra import LANES, orthonormalise
from ..kernels.matrices import accumulate_product, eigenpairs, product
from ..kernels.threads import Threads

MAX_ORDER_PARAMETERS = 2 * LANES - 1

_MIN_SINGULAR_VALUE = 1.5
_EXTRA_VARIANCE = 0.02  # so that a bit which hardly varies is not magnified
_N_ITERATIONS = 8
_BLOCK_ROWS = 256


@dataclass(frozen=True, eq=False)
class OrderParameters:
    """One layer's, as `(bits - means) @ vectors`, after a first one that is always 1.

    Attributes:
        words: Where the layer lies in a packed state.
        means: (padded bit,).
        vectors: (padded bit, padded order parameter). The first column and the padding are zero.
    """

    words: slice
    means: Array
    vectors: Array

    @classmethod
    def along(cls, directions: Array, words: slice, means: Array) -> OrderParameters:
        """One for each of the `directions`, (direction, bit). `means` may lack their padding."""
        means = np.pad(means, (0, -len(means) % bits.WORD)).astype(np.float32)
        padding = (0, len(means) - directions.shape[1]), (1, -(len(directions) + 1) % LANES)
        return cls(words, means, np.ascontiguousarray(np.pad(directions.T, padding)))

    def at(self, states: Array, threads: Threads) -> Array:
        """(chain, padded order parameter)."""
        return self.of_centred(_centred(states[:, self.words], self.means), threads)

    def of_centred(self, blocks: Iterable[Array], threads: Threads) -> Array:
        """The same, from blocks of (chain, padded bit) that have had the `means` subtracted."""
        values = np.concatenate([product(block, self.vectors, threads) for block in blocks])
        values[:, 0] = 1
        return values


def tilt_terms(
    lower: OrderParameters,
    upper: OrderParameters,
    tilt: Array,
    shape: tuple[int, int],
    threads: Threads,
) -> tuple[Array, Array, Array]:
    """What the weights and the two biases gain, for the log density to gain uᵀ `tilt` g."""
    by_bit, (n_bits, n_hidden) = product(lower.vectors, tilt, threads), shape
    weights = product(by_bit, upper.vectors.T, threads)
    visible = by_bit[:, 0] - (weights * upper.means).sum(axis=1)
    hidden = (upper.vectors * tilt[0]).sum(axis=1) - (weights.T * lower.means).sum(axis=1)
    return weights[:n_bits, :n_hidden], visible[:n_bits], hidden[:n_hidden]


def order_parameters(
    states: Array, n_visible_bits: int, seed: int, threads: Threads
) -> tuple[OrderParameters, OrderParameters]:
    """Those of the visible and of the hidden layer, from whole states in all the modes."""
    split = bits.words(n_visible_bits)
    layers = slice(0, split), slice(split, None)
    means = [bit_means(states[:, words]) for words in layers]
    scales = [1 / np.sqrt(x * (1 - x) + _EXTRA_VARIANCE) for x in means]
    correlations = np.zeros((len(means[0]), len(means[1])), np.float32)
    blocks = (_centred(states[:, words], x) for words, x in zip(layers, means, strict=True))
    for visible, hidden in zip(*blocks, strict=True):
        accumulate_product((visible * scales[0]).T, hidden * scales[1], correlations, threads)
    vectors = _singular_vectors(correlations / np.float32(len(states)), seed, threads)
    lower, upper = (
        OrderParameters.along(rows * scale, words, centre)
        for words, centre, rows, scale in zip(layers, means, vectors, scales, strict=True)
    )
    return lower, upper


def _singular_vectors(matrix: Array, seed: int, threads: Threads) -> tuple[Array, Array]:
    """The left and the right ones whose singular values are large, as rows."""
    streams = philox.streams(range(MAX_ORDER_PARAMETERS + 1))
    right = philox.uniforms(seed, philox.WEIGHTS, 0, streams, matrix.shape[1]) - 0.5
    transposed, lengths = np.ascontiguousarray(matrix.T), np.empty(len(right), np.float32)
    for _ in range(_N_ITERATIONS):
        orthonormalise(left := product(right, transposed, threads), lengths)
        orthonormalise(right := product(left, matrix, threads), lengths)
    images = product(right, transposed, threads)
    squares, rotation = eigenpairs(product(images, images.T, threads))
    count = min(MAX_ORDER_PARAMETERS, int((squares > _MIN_SINGULAR_VALUE**2).sum()))
    orthonormalise(left := product(rotation, images, threads), lengths)
    return left[:count], product(rotation, right, threads)[:count]


def bit_means(packed: Array) -> Array:
    """(padded bit,)."""
    zeros = np.zeros(bits.WORD * packed.shape[1], np.float32)
    counts = sum((block.sum(axis=0) for block in _centred(packed, zeros)), zeros)
    return counts / np.float32(len(packed))


def _centred(packed: Array, means: Array) -> Iterator[Array]:
    for start in range(0, len(packed), _BLOCK_ROWS):
        yield bits.unpack(packed[start : start + _BLOCK_ROWS], len(means)) - means
