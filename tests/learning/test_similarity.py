import numpy as np
import pytest

import distributed_mt as dmt


@pytest.mark.parametrize(("n_units", "identity"), [(10, 0.8), (10, 1), (5, 0.6), (300, 0.7)])
def test_weights_are_one_over_the_neighbours_counted_plainly(n_units, identity):
    rng = np.random.default_rng(0)
    rows = rng.integers(4, size=(3, n_units))[rng.integers(3, size=150)]
    rows = np.where(rng.random(rows.shape) < 0.2, rng.integers(4, size=rows.shape), rows)
    alike = (rows[:, None] == rows).sum(axis=2) >= round(identity * n_units)
    data = dmt.read_data(rows, visible="categorical")
    assert len(set(alike.sum(axis=1))) > 2
    np.testing.assert_array_equal(dmt.similarity_weights(data, identity=identity), 1 / alike.sum(1))


def test_rows_of_no_weight_are_nobody_s_neighbours():
    data = dmt.Data.from_array([[1, -1], [1, -1], [1, -1], [-1, -1]], weights=[2, 0, 1, 0])
    assert dmt.similarity_weights(data).tolist() == [1, 0, 0.5, 0]


def test_grey_rows_and_a_percentage_are_refused():
    with pytest.raises(dmt.InputError, match="round them"):
        dmt.similarity_weights([[0.5, 1]])
    with pytest.raises(dmt.InputError, match=r"reweight=0\.8"):
        dmt.train([[0, 1]], reweight=80)
