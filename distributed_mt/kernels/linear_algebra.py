"""Matrix products, Gram-Schmidt and Jacobi's eigenvalue method, with a fixed order of summation.

BLAS and LAPACK choose their order by processor and by thread count, which changes the last bits.
"""

from __future__ import annotations

import math

from numba import float32, float64, int64, types

from .jit import Array, inlined, kernel, reads, writes
from .simd import load, repeat, store, total

TILE_ROWS = 4
LANES = 16
"""A product is computed in tiles of `TILE_ROWS` × `LANES`. Rows are padded to whole `LANES`."""

_STRIDED = types.Array(float32, 2, "A", readonly=True)
_MIN_NEW_SHARE = 1e-5  # a smaller share of a row's length is rounding error
_MIN_LENGTH = 1e-12
_JACOBI_TOLERANCE = 1e-7
_MAX_JACOBI_SWEEPS = 30


@kernel(_STRIDED, reads(float32, 2), int64, int64, writes(float32, 2), preloaded=False)
def add_product(left: Array, right: Array, first_tile: int, last_tile: int, out: Array) -> None:
    """Add `left @ right` to some of the rows of `out`, counted in `TILE_ROWS`."""
    for column in range(0, out.shape[1], LANES):
        for row in range(TILE_ROWS * first_tile, TILE_ROWS * last_tile, TILE_ROWS):
            a, b = load(out, (row, column), LANES), load(out, (row + 1, column), LANES)
            c, d = load(out, (row + 2, column), LANES), load(out, (row + 3, column), LANES)
            for inner in range(len(right)):
                line = load(right, (inner, column), LANES)
                a, b = a + line * left[row, inner], b + line * left[row + 1, inner]
                c, d = c + line * left[row + 2, inner], d + line * left[row + 3, inner]
            for offset, sums in enumerate((a, b, c, d)):
                store(out, (row + offset, column), sums)


@inlined
def _dot(first: Array, second: Array) -> float:
    sums = repeat(0.0, float32, LANES)
    for at in range(0, len(first), LANES):
        sums += load(first, at, LANES) * load(second, at, LANES)
    return total(sums)


@inlined
def _subtract_projection(vector: Array, direction: Array, share: float) -> None:
    amount = _dot(vector, direction) * share
    for at in range(0, len(vector), LANES):
        store(vector, at, load(vector, at, LANES) - load(direction, at, LANES) * amount)


@kernel(writes(float32, 1), reads(float32, 2), reads(float32, 1), preloaded=False)
def subtract_projections(vector: Array, directions: Array, shares: Array) -> None:
    """Take from `vector` a share of its component along each of some orthonormal rows."""
    for index in range(len(directions)):
        _subtract_projection(vector, directions[index], shares[index])


@kernel(writes(float32, 2), writes(float32, 1), preloaded=False)
def orthonormalise(rows: Array, lengths: Array) -> None:
    """Apply modified Gram-Schmidt in place, and write the rows' original `lengths`.

    A row that depends on those before it becomes zero.
    """
    for index in range(len(rows)):
        row = rows[index]
        lengths[index] = math.sqrt(_dot(row, row))
        for _ in range(2):  # the second pass removes the rounding errors of the first
            for earlier in range(index):
                _subtract_projection(row, rows[earlier], float32(1))
        length = math.sqrt(_dot(row, row))
        factor = 1 / length if length > max(_MIN_NEW_SHARE * lengths[index], _MIN_LENGTH) else 0.0
        for at in range(0, len(row), LANES):
            store(row, at, load(row, at, LANES) * factor)


@inlined
def _rotate_rows(matrix: Array, p: int, q: int, cosine: float, sine: float) -> None:
    for at in range(0, matrix.shape[1], LANES):
        first, second = load(matrix, (p, at), LANES), load(matrix, (q, at), LANES)
        store(matrix, (p, at), first * cosine - second * sine)
        store(matrix, (q, at), first * sine + second * cosine)


@kernel(writes(float64, 2), writes(float64, 2), preloaded=False)
def diagonalise(matrix: Array, vectors: Array) -> None:
    """Turn a symmetric, positive semi-definite matrix into its eigenvalues by Jacobi rotations.

    The rows of `vectors`, which starts as the identity, become the eigenvectors.
    """
    size, negligible = len(matrix), 0.0
    for p in range(size):
        negligible = max(negligible, _JACOBI_TOLERANCE * abs(matrix[p, p]))
    for _ in range(_MAX_JACOBI_SWEEPS):
        is_diagonal = True
        for p in range(size):
            for q in range(p + 1, size):
                first, second, coupling = matrix[p, p], matrix[q, q], matrix[p, q]
                if not abs(coupling) > negligible:
                    continue
                is_diagonal = False
                ratio = (second - first) / (2 * coupling)
                tangent = math.copysign(1.0, ratio) / (abs(ratio) + math.sqrt(ratio * ratio + 1))
                cosine = 1 / math.sqrt(tangent * tangent + 1)
                _rotate_rows(matrix, p, q, cosine, tangent * cosine)
                _rotate_rows(vectors, p, q, cosine, tangent * cosine)
                matrix[p, p], matrix[q, q] = first - tangent * coupling, second + tangent * coupling
                matrix[p, q] = matrix[q, p] = 0.0
                for other in range(size):
                    matrix[other, p], matrix[other, q] = matrix[p, other], matrix[q, other]
        if is_diagonal:
            return
