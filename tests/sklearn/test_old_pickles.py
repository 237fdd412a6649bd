"""The fixtures were pickled by the release whose runs are at version 3. Never write them again."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone

from tests.storage.test_stored_formats import FIXTURES, ROWS

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
# What that release itself made of two more calls.
PINNED = {"fitted": "59783b5583bee666", "streamed": "f02e4e1ef2152f33"}


@pytest.mark.parametrize("name", PINNED)
def test_an_old_estimator_loads_and_goes_on_to_the_same_bits(name):
    loaded = pickle.loads((FIXTURES / "pickles" / f"{name}.pkl").read_bytes())
    again = pickle.loads(pickle.dumps(loaded))
    assert clone(loaded).get_params()["hidden"] is None
    for estimator in (loaded, again):
        fields = ROWS @ estimator.components_.T + estimator.intercept_hidden_
        np.testing.assert_allclose(estimator.transform(ROWS), 1 / (1 + np.exp(-fields)))
        estimator.partial_fit(ROWS).partial_fit(ROWS)
        assert estimator.model_.fingerprint()[:16] == PINNED[name]


def test_an_old_estimator_loads_before_the_package_is_imported():
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).model_)"
    stored = (FIXTURES / "pickles" / "streamed.pkl").read_bytes()
    printed = subprocess.check_output([sys.executable, "-c", script], input=stored)
    assert printed.strip() == b"RBM(4 visible, 2 hidden)"
