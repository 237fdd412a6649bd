import numpy as np
import pytest
from scipy import sparse
from scipy.special import log_expit, logsumexp
from sklearn.neural_network import BernoulliRBM

import distributed_mt as dmt
from distributed_mt.sklearn import from_bernoulli_rbm
from distributed_mt.sklearn.pseudo_likelihood import pseudo_likelihoods
from tests import quadrature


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


@pytest.mark.parametrize("hidden", ["gaussian", "relu", "drelu"])
def test_it_is_exact_under_continuous_hidden_units(hidden):
    model = quadrature.small_rbm("binary", hidden)
    rows = quadrature.solved(model).states.astype(float)
    np.testing.assert_allclose(pseudo_likelihoods(model, rows), by_definition(model, rows))


@pytest.mark.parametrize("hidden", quadrature.HIDDEN)
def test_real_values_get_the_conditionals_of_the_joint_density(hidden):
    model = quadrature.small_rbm("gaussian", hidden)
    rows, _, energies, _, chances, _ = quadrature.solved(model)
    logs = -energies.reshape(int(len(rows) ** 0.5), -1)
    exact = sum(logs - logsumexp(logs, axis, keepdims=True) for axis in (0, 1)).ravel()
    exact -= np.log([np.diff(np.unique(column))[0] for column in rows.T]).sum()
    means = chances @ rows
    moments = means, np.sqrt(chances @ (rows - means) ** 2)
    some = np.random.default_rng(0).choice(len(rows), 200, p=chances)
    assert pseudo_likelihoods(model, rows[some], moments) == pytest.approx(exact[some], abs=1e-3)


def test_narrow_peaks_that_lie_far_apart_both_count_and_an_outlier_is_scored():
    # Half the mass is at each of 0 and 1, with a standard deviation of 1 / 40.
    model = dmt.RBM([[1600.0]], [0.0], [-800.0], visible="gaussian", visible_precision=[1600.0])
    values = np.array([0, 0.01, 0.5, 1, 3, 1e6])
    peaks = np.logaddexp(-800 * values**2, -800 * (values - 1) ** 2)
    scores = pseudo_likelihoods(model, values[:, None], (np.array([0.5]), np.array([0.5])))
    assert scores == pytest.approx(peaks + np.log(20 / np.sqrt(2 * np.pi)), rel=1e-4)


def test_many_real_values_are_scored_by_the_row_alone():
    rng, moments = np.random.default_rng(0), (np.zeros(90), np.ones(90))
    model = dmt.RBM(rng.normal(size=(90, 3)) / 9, np.zeros(90), np.zeros(3), visible="gaussian")
    rows = rng.normal(size=(30, 90)) * (rng.random((30, 90)) < 0.5)
    scores = pseudo_likelihoods(model, rows, moments)
    assert pseudo_likelihoods(model, sparse.csr_array(rows[::-3]), moments) == pytest.approx(
        scores[::-3]
    )
