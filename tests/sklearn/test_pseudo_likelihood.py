import numpy as np
import pytest
from scipy import sparse
from scipy.special import log_expit
from sklearn.neural_network import BernoulliRBM

import distributed_mt as dmt
from distributed_mt.sklearn import from_bernoulli_rbm
from distributed_mt.sklearn.pseudo_likelihood import pseudo_likelihoods


def by_definition(model, rows):
    flips = np.eye(model.n_visible)
    rises = [model.free_energy(abs(flip - rows)) - model.free_energy(rows) for flip in flips]
    return log_expit(rises).sum(axis=0)


def model_and_rows(n_units):
    rng = np.random.default_rng(0)
    model = dmt.RBM(rng.normal(size=(n_units, 5)), rng.normal(size=n_units), rng.normal(size=5))
    return model, (rng.random((400, n_units)) < 0.4).astype(float)


def test_it_is_exact_for_few_units():
    model, rows = model_and_rows(64)
    np.testing.assert_allclose(pseudo_likelihoods(model, rows), by_definition(model, rows))


def test_for_many_units_it_is_an_estimate_that_depends_on_the_row_alone():
    model, rows = model_and_rows(150)
    scores = pseudo_likelihoods(model, rows)
    assert scores.mean() == pytest.approx(by_definition(model, rows).mean(), rel=0.01)
    np.testing.assert_allclose(
        pseudo_likelihoods(model, sparse.csr_array(rows[::-3])), scores[::-3]
    )


def test_it_is_the_mean_of_bernoulli_rbms_random_scores_for_grey_values_too():
    rows = np.random.default_rng(0).random((4, 6)) ** 3
    theirs = BernoulliRBM(3, learning_rate=0.5, batch_size=4, random_state=0).fit(rows)
    means = theirs.score_samples(np.repeat(rows, 20_000, axis=0)).reshape(4, -1).mean(axis=1)
    assert pseudo_likelihoods(from_bernoulli_rbm(theirs), rows) == pytest.approx(means, rel=0.02)
