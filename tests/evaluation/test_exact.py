import numpy as np
import pytest
from scipy.special import logsumexp

import distributed_mt as dmt
from tests import oracles


@pytest.mark.parametrize("shape", [(1, 1), (3, 9), (9, 3), (9, 9)])
@pytest.mark.parametrize("scale", [1.0, 400.0])
def test_exact_results_are_those_of_brute_force(shape, scale):
    model = oracles.random_rbm(*shape, scale=scale)
    z = dmt.log_partition(model)
    assert z.value == pytest.approx(oracles.log_partition(model), rel=1e-13)
    assert (z.lower, z.upper, z.reliable, z.method) == (z.value, z.value, True, "exact")
    ours = dmt.exact_expectations(model)
    for a, b in zip(vars(ours).values(), oracles.expectations(model), strict=True):
        np.testing.assert_allclose(a, b, atol=1e-11)


@pytest.mark.parametrize("shape", [(16, 40), (3, 2100)])
def test_many_chunks_and_wide_layers_add_up_on_any_number_of_threads(shape):
    model, visible = oracles.random_rbm(*shape, scale=0.01), oracles.patterns(shape[0])
    logs = -model.free_energy(visible)
    one, two = (dmt.log_partition(model, n_workers=n).value for n in (1, 2))
    assert one == two == pytest.approx(logsumexp(logs), rel=1e-13)
    pairs = oracles.statistics(model, visible, np.exp(logs - one))[0]
    np.testing.assert_allclose(dmt.exact_expectations(model).pairs, pairs, atol=1e-11)


@pytest.mark.slow
def test_25_units_are_enumerated_and_26_are_not():
    rng = np.random.default_rng(0)
    biases = rng.normal(size=26), rng.normal(size=25)
    z = dmt.log_partition(dmt.RBM(np.zeros((26, 25)), *biases))
    assert z.method == "exact"
    assert z.value == pytest.approx(np.logaddexp(0, np.concatenate(biases)).sum(), rel=1e-13)
    large = oracles.random_rbm(26, 26, scale=0.1)
    assert dmt.log_partition(large, n_steps=100).method == "ais"
    with pytest.raises(dmt.InputError, match="at most 25 units"):
        dmt.exact_expectations(large)


@pytest.mark.parametrize(
    "model",
    [
        oracles.random_rbm(4, 7, visible="spin"),
        oracles.random_rbm(7, 4, visible="spin"),
        oracles.random_potts(7, 3, 12, scale=0.3),
        oracles.random_potts(9, 3, 10),
        oracles.random_potts(2, 21, 3, scale=200),
    ],
    ids=repr,
)
def test_other_units_are_enumerated_by_either_layer(model):
    states, p, log_z = oracles.enumerated(model)
    assert dmt.log_partition(model).value == pytest.approx(log_z, rel=1e-13)
    np.testing.assert_allclose(-model.free_energy(states), oracles.log_weights(model, states))
    ours, v, h = (
        dmt.exact_expectations(model),
        oracles.inputs(model, states),
        model.hidden_features(states),
    )
    np.testing.assert_allclose(ours.visible, (p @ v).reshape(model.visible_bias.shape), atol=1e-11)
    np.testing.assert_allclose(ours.hidden, p @ h, atol=1e-11)
    np.testing.assert_allclose(ours.pairs, (v.T * p @ h).reshape(model.weights.shape), atol=1e-11)
