"""The hidden units' kernels, against their layers' NumPy formulas and against SciPy."""

import numpy as np
import pytest
from scipy import stats

from distributed_mt.kernels import philox, units
from distributed_mt.layers import HIDDEN_KINDS, KINDS
from distributed_mt.models.dense_rbm import hidden_units
from tests.quadrature import hidden_unit, small_rbm, solved


def drawn(kind, parameters, count=40_000):
    inputs, streams = np.zeros((count, 64), np.float32), philox.streams(range(count))
    out = inputs.copy()
    units.draw(hidden_units(kind, parameters), inputs, units.Noise(0, 0, 0, streams), out)
    return out[:, : len(parameters["bias"])]


@pytest.mark.parametrize("kind", HIDDEN_KINDS)
def test_the_layers_formulas_match_quadrature(kind):
    model = small_rbm("binary", kind)
    layer, parameters = model.hidden_layer, model._parameters_of("hidden")
    inputs = solved(model).features @ model.weights
    formulas = layer.cumulant, layer.conditional_mean, layer.conditional_variance
    for formula, exact in zip(formulas, hidden_unit(model, 1, inputs[:, 1]), strict=True):
        np.testing.assert_allclose(formula(inputs, parameters)[:, 1], exact, atol=1e-9)


@pytest.mark.parametrize("kind", HIDDEN_KINDS)
def test_the_kernels_match_those_formulas_far_into_the_tails(kind):
    layer, sizes = KINDS[kind](1), np.geomspace(1e-3, 1e4, 200)
    given = {"bias": 0.3, "precision": 2.0, "negative_bias": 1.5, "negative_precision": 0.5}
    parameters = {name: np.array([given[name]]) for name in layer.parameter_names}
    inputs = np.concatenate([sizes, -sizes]).astype(np.float32)[:, None]
    padded, hidden = inputs.repeat(64, axis=1), hidden_units(kind, parameters)
    cumulants, moments = np.empty(len(inputs)), np.empty((len(inputs), 4, 64), np.float32)
    units.sum_cumulants(hidden, padded, cumulants)
    units.moments(hidden, padded, moments)
    inputs = inputs.astype(np.float64)
    mean, variance = (
        x(inputs, parameters)[:, 0] for x in (layer.conditional_mean, layer.conditional_variance)
    )
    np.testing.assert_allclose(cumulants, layer.cumulant(inputs, parameters)[:, 0], 2e-6, 2e-6)
    np.testing.assert_allclose(moments[:, 0, 0], mean, 1e-5, 1e-12 if kind == "relu" else 1e-6)
    np.testing.assert_allclose(moments[:, 1, 0], variance + mean**2, 1e-5, 1e-6)


def test_truncated_normals_are_right_far_into_both_tails():
    centres = np.array([-1e4, -300, -30, -6, -1, -0.01, 0, 0.01, 0.7, 3, 8, 100])
    draws = drawn("relu", {"bias": centres, "precision": np.ones(len(centres))})
    for centre, column in zip(centres, draws.T.astype(np.float64), strict=True):
        beyond = np.exp(stats.norm.logsf(column - centre) - stats.norm.logsf(-centre))
        assert stats.kstest(beyond, "uniform").pvalue > 1e-3
        assert stats.kstest(beyond**1.05, "uniform").pvalue < 1e-3
        assert stats.binomtest((beyond < 1e-3).sum(), len(beyond), 1e-3).pvalue > 1e-3


@pytest.mark.parametrize("kind", ["gaussian", "relu", "drelu"])
def test_the_kernel_draws_what_its_numpy_twin_draws(kind):
    model = small_rbm("binary", kind)
    layer, parameters = model.hidden_layer, model._parameters_of("hidden")
    noise = np.random.default_rng(0).random((40_000, 3, layer.n_uniforms))
    twin = layer.draw(np.zeros((40_000, 3)), parameters, noise)
    assert stats.ks_2samp(drawn(kind, parameters), twin).pvalue.min() > 1e-3
