import numba
import numpy as np
from scipy.special import expit

from distributed_mt.kernels.exponential import exp_minus_abs, exp_negative, sigmoid
from distributed_mt.kernels.simd import load, store


def on_array(function, values):
    @numba.njit
    def apply(values, out):
        for start in range(0, len(values), 8):
            store(out, start, function(load(values, start, 8)))

    out = np.empty_like(values)
    apply(values, out)
    return out


def test_the_float64_exponential_is_exact_to_rounding():
    x = -np.geomspace(1e-12, 699, 8000)
    np.testing.assert_allclose(on_array(exp_negative, x), np.exp(x), rtol=5e-16)
    edges = np.array([0, -0.0, -700, -701, -1e4, -1e300, -np.inf, -np.inf])
    assert on_array(exp_negative, edges).tolist() == [1, 1, 0, 0, 0, 0, 0, 0]


def test_the_float32_decay_keeps_its_relative_precision_in_the_tails():
    x = np.linspace(-40, 40, 8000, dtype=np.float32)
    error = np.abs(on_array(exp_minus_abs, x) / np.exp(-np.abs(x.astype(float))) - 1)
    assert (error < 3e-7 + 1e-7 * np.abs(x)).all()


def test_the_sigmoid_is_right_and_finite_for_any_input():
    x = np.append(np.linspace(-30, 30, 794), [0, 1e4, -1e4, 3e38, -3e38, 1e-30]).astype(np.float32)
    np.testing.assert_allclose(on_array(sigmoid, x), expit(x.astype(float)), atol=1.5e-7, rtol=0)
