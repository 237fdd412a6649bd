import numpy as np
import pytest
from scipy.optimize import brentq

from distributed_mt.kernels.ascent import Centring
from distributed_mt.kernels.gauge import fix_gauge


def shrunk(x, threshold):
    return np.sign(x) * np.maximum(np.abs(x) - threshold, 0)


@pytest.mark.parametrize("threshold", [0.0, 0.5])
def test_the_gauge_step_is_the_nearest_shrunk_point_that_sums_to_zero(threshold):
    panels = np.zeros((1, 64, 64), np.float32)
    panels[0, :15] = before = np.random.default_rng(0).normal(0.3, 1, (15, 64))
    centres, (by_row, by_column) = (
        np.linspace(0, 1, 128, dtype=np.float32),
        np.zeros((2, 1, 64), np.float32),
    )
    fix_gauge(panels, 0, 1, 3, 5, threshold, Centring(centres, by_row, by_column))
    np.testing.assert_allclose(by_row[0, :15], (panels[0, :15] - before) @ centres[64:], atol=1e-4)
    np.testing.assert_allclose(by_column[0], centres[:15] @ (panels[0, :15] - before), atol=1e-5)
    after = panels[0, :15].reshape(5, -1)
    np.testing.assert_allclose(after.sum(axis=0), 0, atol=1e-6)
    for ours, x in zip(after.T, before.reshape(5, -1).T, strict=True):
        shift = brentq(lambda shift, x=x: shrunk(x - shift, threshold).sum(), -9, 9)
        np.testing.assert_allclose(ours, shrunk(x - shift, threshold), atol=1e-6 + threshold / 16)
    assert ((after == 0).mean() > 0.3) == bool(threshold)
    assert not panels[0, 15:].any()
