import numpy as np
import pandas as pd
import pytest
from sklearn.neural_network import BernoulliRBM

import distributed_mt as dmt
from distributed_mt.sklearn import TemperedRBM, from_bernoulli_rbm


def test_an_imported_model_has_the_same_free_energy_features_and_names():
    rows = pd.DataFrame(np.random.default_rng(0).random((50, 5)) < 0.3, columns=list("abcde"))
    theirs = BernoulliRBM(3, learning_rate=0.5, random_state=0).fit(rows)
    model, values = from_bernoulli_rbm(theirs), rows.to_numpy(float)
    np.testing.assert_allclose(model.free_energy(values), theirs._free_energy(values), rtol=1e-12)
    np.testing.assert_allclose(model.hidden_features(values), theirs.transform(rows), rtol=1e-12)
    assert model.columns == tuple("abcde")


@pytest.mark.parametrize(
    ("estimator", "message"), [(BernoulliRBM(), "not fitted"), (TemperedRBM(), "model_")]
)
def test_anything_but_a_fitted_bernoulli_rbm_is_refused(estimator, message):
    with pytest.raises(dmt.InputError, match=message):
        from_bernoulli_rbm(estimator)
