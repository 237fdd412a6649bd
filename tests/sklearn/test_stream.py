import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_digits

import distributed_mt as dmt
from distributed_mt.sklearn import TemperedRBM

ROWS = (np.random.default_rng(0).random((500, 8)) < 0.3).astype(float)


def streamed(rbm, rows, size=10):
    for start in range(0, len(rows), size):
        rbm.partial_fit(rows[start : start + size])
    return rbm


def small(**options):
    return TemperedRBM(**{"n_components": 4, "momentum": 0.5, "random_state": 0} | options)


@pytest.mark.parametrize(("method", "size"), [("mtw", 20), ("pt", 37), ("pcd", 50)])
def test_a_stream_of_minibatches_learns_the_digits(method, size):
    images = np.random.default_rng(0).permutation(load_digits().data > 7)
    rbm = small(n_components=12, method=method)
    for rate in (0.1, 0.05, 0.01):
        streamed(rbm.set_params(learning_rate=rate), images[200:], size)
    rates = (images[200:].sum(axis=0) + 1) / (len(images[200:]) + 2)
    independent = np.log(np.where(images[:200], rates, 1 - rates)).sum(axis=1).mean()
    assert dmt.log_likelihood(rbm.model_, images[:200]).value > independent + 2
    np.testing.assert_allclose(rbm.model_.base_rates, images[200:].mean(axis=0))


def test_chains_and_momentum_carry_on_as_in_one_run_at_a_constant_rate():
    rows = np.tile(ROWS[0], (70, 1))  # all alike, so that the order of a pass cannot matter
    whole, parts = (small(beta_min=0.9).partial_fit(rows[:10]) for _ in range(2))
    streamed(whole, rows[:10]).partial_fit(rows[:20]).partial_fit(rows[:40])
    streamed(parts, rows)
    assert whole.model_.fingerprint() == parts.model_.fingerprint()


def test_rows_without_weight_might_as_well_be_absent():
    padded, plain = (streamed(small(), ROWS[:30]) for _ in range(2))
    padded.partial_fit(ROWS[:50], sample_weight=np.arange(50) < 20)
    plain.partial_fit(ROWS[:20], sample_weight=np.ones(20))
    assert padded.model_.fingerprint() == plain.model_.fingerprint()


def test_a_pickled_stream_goes_on_with_the_same_bits_and_a_clone_starts_again():
    rbm = streamed(small(), ROWS[:30])
    assert streamed(clone(rbm), ROWS[:30]).model_.fingerprint() == rbm.model_.fingerprint()
    copy = pickle.loads(pickle.dumps(rbm))
    ours, theirs = (streamed(each, ROWS[30:60]).model_ for each in (rbm, copy))
    assert ours.fingerprint() == theirs.fingerprint()


def test_it_goes_on_from_fit_and_fit_starts_again():
    rbm = small(n_iter=2).fit(ROWS)
    fitted, weights = rbm.model_.fingerprint(), rbm.components_
    assert 0 < abs(rbm.partial_fit(ROWS[:10]).components_ - weights).max() < 0.1
    assert rbm.fit(ROWS).model_.fingerprint() == fitted


def test_parameters_may_change_between_calls_but_not_the_models_size():
    rbm = streamed(small(), ROWS[:50])
    weights = rbm.components_
    rbm.set_params(learning_rate=1e-6, n_chains=6, method="pt").partial_fit(ROWS[:10])
    assert 0 < abs(rbm.components_ - weights).max() < 1e-5
    with pytest.raises(dmt.InputError, match="n_components=5, but the model has 4"):
        rbm.set_params(n_components=5).partial_fit(ROWS[:10])


def test_a_call_that_diverges_changes_nothing():
    rbm = small().partial_fit(ROWS[:10])
    before = rbm.model_.fingerprint()
    with pytest.raises(dmt.DivergenceError, match="as it was before"):
        rbm.set_params(learning_rate=1e30).partial_fit(ROWS[:10])
    assert rbm.model_.fingerprint() == before


def test_contrastive_divergence_has_a_chain_for_each_row_of_a_minibatch_as_in_fit():
    rbm = TemperedRBM(3, method="cd", batch_size=7, random_state=0)
    assert rbm.partial_fit(np.eye(14))._stream.settings.n_chains == 7
