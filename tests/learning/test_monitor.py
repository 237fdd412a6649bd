import numpy as np
import pytest
from scipy.special import log_softmax

from distributed_mt import Data
from distributed_mt.kernels.threads import Threads
from distributed_mt.learning.monitor import Probe
from distributed_mt.models.rbm_target import RBMTarget
from distributed_mt.models.reference import Reference
from tests import oracles


def target_of(model):
    return RBMTarget.from_model(model, Reference.uniform(model.coding, model.n_hidden))


@pytest.mark.parametrize("n_trained", [None, 4900])
def test_the_probe_estimates_the_exact_pseudo_likelihood(n_trained):
    model, rows = oracles.random_rbm(70, 5, scale=0.3), oracles.prototype_rows(4900, 70)
    energies = model.free_energy(rows)
    rises = [model.free_energy(rows ^ flip) - energies for flip in np.eye(70, dtype=bool)]
    fit, _ = Probe(Data.from_array(rows), 0, n_trained).measure(target_of(model), Threads())
    assert fit.free_energy == pytest.approx(energies.mean(), abs=0.2 if n_trained else 1e-4)
    exact = -np.logaddexp(0, -np.array(rises)).sum(axis=0).mean()
    assert fit.pseudo_likelihood == pytest.approx(exact, rel=0.03 if n_trained else 0.02)


def test_a_categorical_unit_is_predicted_among_all_its_states():
    model, row = oracles.random_potts(10, 4, 70), np.arange(10) % 4
    exact = 0.0
    for unit in range(10):
        changed = np.tile(row, (4, 1))
        changed[:, unit] = range(4)
        exact += log_softmax(-model.free_energy(changed))[row[unit]]
    data = Data.from_array(np.tile(row, (100, 1)), alphabet=model.alphabet)
    fit, _ = Probe(data, 0).measure(target_of(model), Threads(2))
    assert fit.pseudo_likelihood == pytest.approx(exact, abs=1e-3)


def test_the_hidden_rates_are_the_mean_features_on_any_number_of_threads():
    model, rows = oracles.random_rbm(300, 70, scale=0.1), oracles.prototype_rows(900, 300)
    probe, target = Probe(Data.from_array(rows), 0), target_of(model)
    rates = probe.hidden_rates(target, Threads())
    np.testing.assert_allclose(rates, model.hidden_features(rows).mean(axis=0), atol=1e-5)
    np.testing.assert_array_equal(rates, probe.measure(target, Threads(2))[1])
