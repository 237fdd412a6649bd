import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.models import propagation
from distributed_mt.models.propagation import upwards
from tests import oracles

GREYS = np.random.default_rng(0).random((300, 700), np.float32)
WIDE = oracles.random_rbm(700, 90, scale=0.3)


def chances(model, rows):
    return np.asarray(upwards(model, dmt.Data.from_array(rows)))


def test_the_chances_are_those_of_float64_to_rounding_error():
    np.testing.assert_allclose(chances(WIDE, GREYS), WIDE.hidden_features(GREYS), rtol=5e-5)


def test_small_chances_keep_their_precision_and_none_is_subnormal():
    fields = np.array([-1e4, -39, -20, -1e-3, 0, 3, 20, 1e4])
    model = dmt.RBM(np.zeros((1, 8)), [0], fields)
    result = chances(model, [[1]])[0]
    np.testing.assert_allclose(result[1:], model.hidden_features([1])[1:], rtol=2e-6)
    assert np.finfo(np.float32).tiny < result[0] < 1e-17


def test_the_order_of_its_sum_cannot_change_a_bit_of_a_field(monkeypatch):
    fields, sigmoid = [], propagation._sigmoid
    monkeypatch.setattr(propagation, "_sigmoid", lambda x: fields.append(x) or sigmoid(x))
    rows, order = GREYS[:100], np.random.default_rng(1).permutation(700)
    chances(WIDE, rows)
    chances(dmt.RBM(WIDE.weights[order], WIDE.visible_bias, WIDE.hidden_bias), rows[:, order])
    assert np.array_equal(*fields)
    assert not np.array_equal(rows @ WIDE.weights, rows[:, order] @ WIDE.weights[order])


@pytest.mark.parametrize("kind", ["binary", "spin", "categorical"])
def test_every_kind_of_unit_goes_up_with_its_row_s_weight(kind):
    model = oracles.SMALL_MODELS[kind]()
    states, weights, _ = oracles.enumerated(model)
    data = dmt.Data.from_array(states, visible=kind, alphabet=model.alphabet, weights=weights)
    above = upwards(model, data)
    np.testing.assert_allclose(np.asarray(above), model.hidden_features(data), rtol=1e-6)
    assert (above.visible, above.weights.tolist()) == ("binary", weights.tolist())
