import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.adaptation.separation import is_clustered
from distributed_mt.kernels.threads import Threads


def judged(rows):
    return is_clustered(dmt.Data.from_array(rows), Threads())


@pytest.mark.parametrize("n_patterns", [2, 3, 10])
def test_noisy_copies_of_distant_patterns_are_clustered(n_patterns):
    rng = np.random.default_rng(0)
    patterns = rng.random((n_patterns, 200)) < 0.5
    assert judged(patterns[rng.integers(n_patterns, size=600)] ^ (rng.random((600, 200)) < 0.05))


@pytest.mark.parametrize("strength", [0, 0.3], ids=["independent", "correlated"])
def test_rows_that_vary_along_a_normal_factor_are_not(strength):
    rng = np.random.default_rng(0)
    assert not judged(strength * rng.normal(size=(600, 1)) + rng.normal(size=(600, 200)) > 0)


@pytest.mark.parametrize("rows", [np.zeros((50, 30)), np.ones((1, 30)), np.eye(2)], ids=np.shape)
def test_degenerate_data_is_not(rows):
    assert not judged(rows)
