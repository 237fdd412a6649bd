from dataclasses import replace

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.kernels.gradient import ONE
from distributed_mt.kernels.threads import Threads
from distributed_mt.layers import layer_of
from distributed_mt.learning.optimiser import Optimiser, OptimiserState
from distributed_mt.learning.preconditioner import Preconditioner
from distributed_mt.learning.principal_directions import Directions
from distributed_mt.models.parameters import Panels, padded_units

from .test_principal_directions import as_matrix

RATE = 0.5


@pytest.fixture(scope="module")
def settings():
    default = dmt.train([[0], [1]], n_hidden=1, epochs=1).settings
    return replace(default, optimiser="sgd", learning_rate=RATE, momentum=0.0, average=0)


def random_directions(rng, count, n_units, others=1.0):
    vectors = np.linalg.qr(rng.normal(size=(n_units, count)))[0].T
    scales = others * np.append(rng.uniform(0.01, 0.9, count), 1)
    return Directions(vectors.astype(np.float32), scales.astype(np.float32))


def random_gradients(rng, n_visible, n_hidden):
    return [rng.uniform(-0.5, 0.5, shape) for shape in ((n_visible, n_hidden), n_visible, n_hidden)]


def as_sums(gradients):
    real = Panels.from_arrays(*gradients)
    pairs, units = ((values * ONE).astype(np.int32) for values in (real.pairs, real.units))
    return Panels(real.n_visible, real.n_hidden, pairs, units)


@pytest.mark.parametrize("centred", [False, True])
@pytest.mark.parametrize(
    ("counts", "others"), [((3, 5), 1.0), ((0, 2), 1.0), ((2, 0), 1.0), ((32, 32), 0.6)], ids=str
)
def test_the_optimiser_then_takes_the_preconditioned_step(settings, centred, counts, others):
    rng = np.random.default_rng(0)
    visible = random_directions(rng, counts[0], 70, others)
    hidden = random_directions(rng, counts[1], 130, others)
    pairs, g_v, g_h = gradients = random_gradients(rng, 70, 130)
    c_v, c_h = rng.random(70) * centred, rng.random(130) * centred
    sums, settings = as_sums(gradients), replace(settings, centred=centred)
    Preconditioner(visible, hidden, Threads()).apply(sums, padded_units(c_v, c_h, 0.0))
    assert np.count_nonzero(sums.pairs) == 70 * 130  # so the padding is still zero
    assert np.count_nonzero(sums.units) == 70 + 130

    state = OptimiserState(tuple(np.zeros_like(values) for values in gradients))
    optimiser = Optimiser(state, settings, layer_of("binary", 70), c_v, Threads())
    optimiser.step(sums, np.rint(np.pad(c_h, (0, 62)) * ONE).astype(np.int64), 0, 2.0**22)

    p_v, p_h = as_matrix(visible), as_matrix(hidden)
    weights = p_v @ (pairs - np.outer(g_v, c_h) - np.outer(c_v, g_h)) @ p_h
    expected = weights, p_v @ g_v - weights @ c_h, p_h @ g_h - c_v @ weights
    for ours, step in zip(optimiser.state().parameters, expected, strict=True):
        np.testing.assert_allclose(ours, settings.rate_in(0) * step, atol=1e-5)


def test_no_directions_change_no_bit():
    rng = np.random.default_rng(0)
    sums = as_sums(random_gradients(rng, 70, 130))
    sums.pairs[0, :70] += 1  # which float32 cannot hold
    pairs, units = sums.pairs.copy(), sums.units.copy()
    centres = padded_units(rng.random(70), rng.random(130), 0.0)
    Preconditioner(Directions.none(70), Directions.none(130), Threads()).apply(sums, centres)
    np.testing.assert_array_equal(sums.pairs, pairs)
    np.testing.assert_array_equal(sums.units, units)


def test_the_number_of_threads_changes_no_bit():
    rng = np.random.default_rng(0)
    directions = random_directions(rng, 20, 700), random_directions(rng, 20, 300)
    gradients = random_gradients(rng, 700, 300)
    centres = padded_units(rng.random(700), rng.random(300), 0.0)
    alone, together = as_sums(gradients), as_sums(gradients)
    Preconditioner(*directions, Threads(1)).apply(alone, centres)
    Preconditioner(*directions, Threads(3)).apply(together, centres)
    np.testing.assert_array_equal(alone.pairs, together.pairs)
    np.testing.assert_array_equal(alone.units, together.units)


@pytest.mark.parametrize("sign", [-1, 1])
def test_sums_too_large_for_int32_saturate(sign):
    vector = np.append(-10.0, np.ones(100)) / np.sqrt(200)
    visible = Directions(vector[None].astype(np.float32), np.array([0.01, 1], np.float32))
    sums = as_sums([np.full((101, 1), sign), np.full(101, sign), np.zeros(1)])
    Preconditioner(visible, Directions.none(1), Threads()).apply(sums, np.zeros(192, np.float32))
    expected = as_matrix(visible) @ np.full(101, sign)
    assert abs(expected[0]) > 5
    for ours in (sums.pairs[0, :101, 0], sums.units[:101]):
        np.testing.assert_allclose(ours / ONE, expected.clip(-2, 2), atol=1e-5)
