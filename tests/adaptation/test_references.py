import numpy as np
from scipy.special import expit

import distributed_mt as dmt
from distributed_mt.adaptation.references import reference_for
from distributed_mt.kernels.threads import Threads
from tests import oracles


def rates(model, data=None):
    reference = reference_for("fitted", model, data, 0, Threads())
    return expit(reference.visible), expit(reference.hidden)


def test_base_rates_come_from_the_data_else_from_training_else_from_the_model():
    bare = oracles.random_rbm(4, 3)
    stored = oracles.random_rbm(4, 3, base_rates=np.full(4, 0.2), hidden_base_rates=np.full(3, 0.7))
    data = dmt.Data.from_array([[1, 0, 0, 1], [1, 1, 0, 0]])
    for ours, theirs, tolerance in (
        (rates(stored, data), ([1, 0.5, 0, 0.5], bare.hidden_features(data).mean(axis=0)), 0.02),
        (rates(stored), (0.2, 0.7), 0.02),
        (rates(bare), oracles.expectations(bare)[:2], 0.1),
    ):
        for layer in (0, 1):
            np.testing.assert_allclose(ours[layer], theirs[layer], atol=tolerance)
            assert ((ours[layer] > 0) & (ours[layer] < 1)).all()
