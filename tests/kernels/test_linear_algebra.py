import numpy as np

from distributed_mt.kernels.linear_algebra import add_product, diagonalise, orthonormalise


def test_a_product_has_the_bits_of_adding_its_terms_in_order():
    rng = np.random.default_rng(0)
    left, right = rng.random((37, 8), np.float32).T, rng.random((37, 48), np.float32)
    ours, expected = np.ones((2, 8, 48), np.float32)
    add_product(left, right, 0, 2, ours)
    for column, row in zip(left.T, right, strict=True):
        expected += np.outer(column, row)
    np.testing.assert_array_equal(ours, expected)


def test_gram_schmidt_separates_close_rows_and_zeroes_dependent_ones():
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=64) + 1e-3 * rng.normal(size=(6, 64))).astype(np.float32)
    rows[3] = rows[0] + rows[1]
    ours, lengths = rows.copy(), np.empty(6, np.float32)
    orthonormalise(ours, lengths)
    np.testing.assert_allclose(lengths, np.linalg.norm(rows, axis=1), rtol=1e-5)
    np.testing.assert_allclose(ours @ ours.T, np.diag([1, 1, 1, 0, 1, 1]), atol=1e-6)
    np.testing.assert_allclose(rows @ ours.T @ ours, rows, atol=1e-5)


def test_jacobi_rotations_find_the_eigenpairs_of_a_singular_matrix():
    factor = np.random.default_rng(0).normal(size=(32, 20))
    matrix = factor @ factor.T
    ours, vectors = matrix.copy(), np.eye(32)
    diagonalise(ours, vectors)
    np.testing.assert_allclose(np.sort(ours.diagonal()), np.linalg.eigvalsh(matrix), atol=1e-4)
    np.testing.assert_allclose(vectors.T * ours.diagonal() @ vectors, matrix, atol=1e-4)
