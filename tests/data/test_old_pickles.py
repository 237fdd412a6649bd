"""The fixtures were pickled by the release whose runs are at version 3. Never write them again."""

import pickle

import numpy as np
import pytest

import distributed_mt as dmt
from tests.storage.test_stored_formats import FIXTURES, ROWS


@pytest.mark.parametrize(
    ("name", "values", "weights"),
    [
        ("binary", ROWS, np.arange(12) % 3),
        ("spin", 2 * ROWS - 1, None),
        ("symbols", np.array([list("ACG"), list("GGA")]), None),
    ],
)
def test_old_data_loads_whole(name, values, weights):
    data = pickle.loads((FIXTURES / "pickles" / f"{name}.pkl").read_bytes())
    expected = dmt.Data.from_array(values, weights=weights)
    assert (data.coding, data.fingerprint()) == (expected.coding, expected.fingerprint())
    np.testing.assert_array_equal(data, expected)
    np.testing.assert_array_equal(data.weights, weights)
