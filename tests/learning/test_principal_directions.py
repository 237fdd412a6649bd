import tracemalloc

import numpy as np
import pytest
from scipy.special import expit

from distributed_mt.kernels import bits
from distributed_mt.kernels.threads import Threads
from distributed_mt.learning.principal_directions import (
    MAX_DIRECTIONS,
    Directions,
    directions_of,
    visible_directions,
)
from distributed_mt.models.parameters import Panels

TAU = 0.8


def clustered(n_rows, n_bits, n_clusters, seed=0):
    rng = np.random.default_rng(seed)
    patterns = rng.random((n_clusters, n_bits), np.float32) < 0.5
    noise = rng.random((n_rows, n_bits), np.float32) < 0.05
    return patterns[rng.integers(n_clusters, size=n_rows)] ^ noise


def model_and_means(rows, n_hidden, size, seed=1):
    rng = np.random.default_rng(seed)
    weights = rng.normal(0, size, (rows.shape[1], n_hidden))
    biases = rng.normal(size=n_hidden) - rows.mean(axis=0) @ weights
    parameters = Panels.from_arrays(weights, np.ones(rows.shape[1]), biases)
    return parameters, expit(rows @ weights + biases)


def as_matrix(directions, power=1.0):
    vectors, scales = directions.vectors.astype(float), directions.scales.astype(float) ** power
    return scales[-1] * np.eye(vectors.shape[1]) + vectors.T * (scales[:-1] - scales[-1]) @ vectors


def assert_agrees_with_eigh(directions, values):
    variances, vectors = np.linalg.eigh(np.cov(values.T, bias=True))
    assert directions.vectors.dtype == directions.scales.dtype == np.float32
    assert len(directions.vectors) == (variances > TAU).sum()
    expected = vectors * (TAU / variances.clip(min=TAU)) @ vectors.T
    assert np.linalg.norm(as_matrix(directions) - expected, 2) < 0.03


@pytest.mark.parametrize(("n_bits", "n_clusters"), [(11, 2), (150, 1), (150, 4), (300, 22)])
def test_visible_directions_are_those_of_eigh(n_bits, n_clusters):
    rows = clustered(701, n_bits, n_clusters)
    ours = visible_directions(bits.pack(rows), n_bits, TAU, 0, Threads())
    assert len(ours.vectors) == n_clusters - 1
    assert_agrees_with_eigh(ours, rows)


def hidden_directions(parameters, rows, tau, previous, seed, threads):
    previous = previous or Directions.none(parameters.n_hidden)
    return directions_of(parameters.hidden_means(rows, threads), tau, previous, seed, threads)


@pytest.mark.parametrize("size", [0.0, 0.2, 1.0])
def test_hidden_directions_are_those_of_eigh(size):
    rows = clustered(501, 150, 5)
    parameters, means = model_and_means(rows, 200, size)
    ours = hidden_directions(parameters, bits.pack(rows), TAU, None, 0, Threads())
    assert len(ours.vectors) == (4 if size else 0)
    assert_agrees_with_eigh(ours, means)


@pytest.mark.parametrize(("before", "after"), [(3, 20), (20, 3), (6, 6)])
def test_a_warm_start_from_unrelated_directions_misses_none(before, after):
    ours = None
    for seed, n_clusters in enumerate((before, after)):
        rows = clustered(600, 150, n_clusters, seed)
        parameters, means = model_and_means(rows, 400, 0.5, seed)
        ours = hidden_directions(parameters, bits.pack(rows), TAU, ours, 0, Threads())
    assert_agrees_with_eigh(ours, means)


def test_no_direction_stays_stiff_when_there_are_too_many_to_keep():
    rows = clustered(900, 600, 60)
    ours = visible_directions(bits.pack(rows), 600, TAU, 0, Threads())
    assert len(ours.vectors) == MAX_DIRECTIONS
    assert ours.scales[-1] < 0.5
    scaled = np.cov((rows @ as_matrix(ours, 0.5)).T, bias=True)
    assert np.linalg.eigvalsh(scaled)[-1] == pytest.approx(TAU, rel=0.2)


@pytest.mark.parametrize("n_rows", [1, 2, 3])
def test_a_few_rows_have_one_direction_fewer(n_rows):
    rows = np.random.default_rng(0).random((n_rows, 100)) < 0.5
    ours = visible_directions(bits.pack(rows), 100, TAU, 0, Threads())
    assert len(ours.vectors) == n_rows - 1
    assert_agrees_with_eigh(ours, rows)


def test_the_number_of_threads_changes_no_bit():
    rows = clustered(301, 4000, 12)
    packed, (parameters, _) = bits.pack(rows), model_and_means(rows, 1000, 0.05)
    for find in (
        lambda threads: visible_directions(packed, 4000, TAU, 0, threads),
        lambda threads: hidden_directions(parameters, packed, TAU, None, 0, threads),
    ):
        alone, together = find(Threads(1)), find(Threads(3))
        np.testing.assert_array_equal(alone.vectors, together.vectors)
        np.testing.assert_array_equal(alone.scales, together.scales)


def test_wide_rows_take_less_memory_than_they_would_as_floats():
    patterns = np.random.default_rng(0).random((2, 65_000)) < 0.5
    packed = bits.pack(patterns)[np.arange(512) % 2]
    visible_directions(packed[:4, :1], 64, TAU, 0, Threads())  # compiling takes memory too
    tracemalloc.start()
    try:
        ours = visible_directions(packed, 65_000, TAU, 0, Threads())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 80e6
    variance = (patterns[0] != patterns[1]).sum() / 4
    np.testing.assert_allclose(ours.scales, [TAU / variance, 1], rtol=1e-3)
