import pickle
import subprocess
import sys

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.layers import Binary, Categorical, Spin, layer_of, register

from .toys import Quinary, Ternary, WrongTernary

LAYERS = [Binary(3), Spin(3), Categorical(3, tuple("ACGT")), Ternary(3), Quinary(3)]
every_kind = pytest.mark.parametrize("layer", LAYERS, ids=lambda layer: layer.kind)


def inputs_and_parameters(layer):
    rng = np.random.default_rng(0)
    parameters = {name: rng.normal(0, 0.5, layer.shape) for name in layer.parameter_names}
    return rng.normal(size=layer.shape), parameters


def log_weights(layer, inputs, parameters):
    """The unnormalised log-probability of each value of each unit: (value, unit)."""
    statistics = layer.statistics(np.repeat(np.array(layer.values)[:, None], layer.n_units, 1))
    terms = statistics["bias"] * inputs + sum(statistics[k] * parameters[k] for k in parameters)
    return terms.reshape(len(terms), layer.n_units, -1).sum(axis=-1)


def worst_z_score(layer, count=40_000):
    inputs, parameters = inputs_and_parameters(layer)
    noise = np.random.default_rng(1).random((count, layer.n_units, layer.n_uniforms))
    draws = layer.draw(np.broadcast_to(inputs, (count, *layer.shape)), parameters, noise)
    shares = np.array([(draws == value).mean(axis=0) for value in layer.values])
    exact = np.exp(log_weights(layer, inputs, parameters) - layer.cumulant(inputs, parameters))
    return np.abs((shares - exact) / np.sqrt(exact * (1 - exact) / count)).max()


@every_kind
def test_the_cumulant_normalises_and_its_derivative_is_the_mean(layer):
    inputs, parameters = inputs_and_parameters(layer)
    total = np.logaddexp.reduce(log_weights(layer, inputs, parameters))
    np.testing.assert_allclose(layer.cumulant(inputs, parameters), total, atol=1e-12)
    steps = 1e-5 * np.eye(inputs.size).reshape(-1, *layer.shape)
    rise = layer.cumulant(inputs + steps, parameters) - layer.cumulant(inputs - steps, parameters)
    slopes = rise.sum(axis=1).reshape(layer.shape) / 2e-5
    np.testing.assert_allclose(layer.conditional_mean(inputs, parameters), slopes, atol=1e-8)


@every_kind
def test_draws_follow_the_distribution_that_the_cumulant_normalises(layer):
    assert worst_z_score(layer) < 4.5


def test_a_wrong_draw_does_not_follow_it():
    assert worst_z_score(WrongTernary(3)) > 4.5


@every_kind
def test_unpacking_undoes_packing_and_ignores_later_words(layer):
    layer = layer_of(layer.kind, 70, layer.alphabet)
    values = np.random.default_rng(0).choice(layer.values, (2, 5, 70))
    packed = layer.pack(values)
    assert (packed.dtype, packed.shape) == (np.uint64, (2, 5, layer.n_words))
    unpacked = layer.unpack(np.concatenate([packed, ~packed], axis=-1))
    assert unpacked.dtype == np.int8
    np.testing.assert_array_equal(unpacked, values)


@every_kind
def test_the_parameters_of_a_reference_give_its_distribution(layer):
    logits = layer.reference_logits(np.random.default_rng(0).random(layer.n_bits), 1e-3)
    logits = logits.astype(float)
    means = layer.conditional_mean(np.zeros(layer.shape), layer.reference_parameters(logits))
    rates = layer.summed_out(logits[None])[1][0]
    np.testing.assert_allclose(means, layer.expected_statistic(rates, 1.0), atol=1e-6)


def test_a_reference_that_the_parameters_cannot_give_is_refused():
    with pytest.raises(dmt.InputError, match="cannot express this reference"):
        Quinary(1).reference_parameters(np.array([0.0, 1, 0, 1, 0]))


def test_a_subclass_is_not_tuned_and_cannot_take_a_name_that_is_in_use():
    class Other(Spin):
        pass

    assert Spin.is_tuned
    assert not Other.is_tuned
    with pytest.raises(dmt.InputError, match="already called 'spin'"):
        register(Other)


def test_an_rbm_needs_only_its_first_fields_after_unpickling():
    model = dmt.RBM(np.ones((2, 1)), np.ones(2), np.ones(1), visible="spin")
    first_fields = {
        "weights", "visible_bias", "hidden_bias", "visible", "alphabet", "base_rates",
        "hidden_base_rates", "reference_rates", "image_shape", "columns", "trajectory",
    }  # fmt: skip
    for name in vars(model).keys() - first_fields:
        del vars(model)[name]
    copy = pickle.loads(pickle.dumps(model))
    assert copy.free_energy([1, 1]) == pytest.approx(-2 - np.log1p(np.exp(3)))


def test_data_does_not_load_numba():
    code = "import sys, distributed_mt.data; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
