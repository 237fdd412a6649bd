import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.models.rbm_target import RBMTarget
from tests import oracles


def holds_the_truth(model, **options):
    z = dmt.log_partition(model, method="ais", **options)
    assert z.reliable
    assert z.upper - z.lower < 0.4
    return z.lower < dmt.log_partition(model).value < z.upper


@pytest.mark.parametrize("seed", range(3))
def test_the_interval_holds_the_exact_value(seed):
    assert holds_the_truth(oracles.random_rbm(60, 12, seed, scale=0.6), n_steps=2000, seed=seed)


def test_the_weights_are_unbiased_even_over_a_few_steps():
    assert holds_the_truth(oracles.random_rbm(6, 4), n_steps=3, n_chains=100_000)


def test_that_check_rejects_slightly_wrong_energies(monkeypatch):
    sweep = RBMTarget.sweep
    monkeypatch.setattr(RBMTarget, "sweep", lambda *a, **k: sweep(*a, **k) + 0.03)
    assert not holds_the_truth(oracles.random_rbm(6, 4), n_steps=3, n_chains=100_000)


def test_too_few_steps_are_called_unreliable():
    with pytest.warns(dmt.ReliabilityWarning, match="n_steps=8"):
        z = dmt.log_partition(oracles.random_rbm(100, 80), n_steps=2)
    assert not z.reliable
    assert "NOT RELIABLE" in str(z)


def test_likelihoods_of_all_states_sum_to_one():
    model = oracles.random_rbm(3, 4)
    logs = [dmt.log_likelihood(model, [row]).value for row in oracles.patterns(3)]
    assert np.exp(logs).sum() == pytest.approx(1)


def test_grey_values_are_scored_as_seeded_draws_and_the_result_says_so():
    model, grey = oracles.random_rbm(3, 4), np.full((20_000, 3), 0.5)
    first, again, other = (dmt.log_likelihood(model, grey, seed=seed) for seed in (0, 0, 1))
    assert first.value == again.value != other.value
    binary = dmt.log_likelihood(model, oracles.patterns(3))
    assert first.value == pytest.approx(binary.value, abs=0.04)
    assert "Bernoulli draws" in first.note
    assert "Bernoulli" not in binary.note


def test_the_published_mnist_model_gets_its_published_figures(shared_data):
    model = dmt.load(shared_data / "models" / "mnist_cd25_500.npz")
    assert dmt.log_partition(model).value == pytest.approx(451.28, abs=0.5)
    test = dmt.log_likelihood(model, shared_data / "mnist" / "t10k-images-idx3-ubyte.gz")
    assert test.value == pytest.approx(-86.35, abs=0.5)
    assert test.reliable
    assert test.lower < test.value < test.upper
