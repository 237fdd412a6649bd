"""Products and eigenvectors of float32 matrices, with the same bits on any number of threads."""

from __future__ import annotations

import numpy as np

from .jit import Array
from .linear_algebra import TILE_ROWS, add_product, diagonalise
from .memory import aligned
from .threads import Threads


def product(left: Array, right: Array, threads: Threads) -> Array:
    """`left @ right`, which must have whole `TILE_ROWS` of rows and whole `LANES` of columns."""
    out = aligned((len(left), right.shape[1]), np.float32, zeroed=True)
    accumulate_product(left, right, out, threads)
    return out


def accumulate_product(left: Array, right: Array, out: Array, threads: Threads) -> None:
    """Add their `product` to `out`."""
    left, right = np.asarray(left, np.float32), np.ascontiguousarray(right, np.float32)
    threads.split(
        len(left) // TILE_ROWS,
        lambda _, part: add_product(left, right, part.start, part.stop, out),
        cost=TILE_ROWS * right.size,
    )


def eigenpairs(matrix: Array) -> tuple[Array, Array]:
    """A small symmetric matrix's eigenvalues, largest first, and its eigenvectors as rows."""
    matrix, vectors = (matrix + matrix.T).astype(np.float64, order="C") / 2, np.eye(len(matrix))
    diagonalise(matrix, vectors)
    order = np.argsort(-matrix.diagonal(), kind="stable")
    return matrix.diagonal()[order], vectors[order].astype(np.float32)


def deterministic_dot(vector: Array, matrix: Array) -> Array:
    """`vector @ matrix` in float64, added row by row."""
    return (vector.astype(np.float64)[:, None] * matrix).sum(axis=0)
