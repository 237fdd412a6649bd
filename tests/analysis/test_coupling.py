"""Couplings and contacts, against sums over the hidden units' own energy."""

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.analysis.coupling import ranked_pairs
from tests import quadrature


def some_rows(model, weights=None):
    solution = quadrature.solved(model)
    chosen = np.random.default_rng(0).choice(len(solution.states), 12, p=solution.chances)
    rows = dmt.Data.from_array(
        solution.states[chosen], visible=model.visible, alphabet=model.alphabet, weights=weights
    )
    return rows, solution.features[chosen]


def mean_curvature(model, features, weights):
    """Second differences of log p(v) in what the weights multiply, (feature, feature)."""
    matrix = model.weights.reshape(-1, model.n_hidden)
    sizes = 1e-3 * (quadrature.SCALE if model.visible == "gaussian" else np.ones(len(matrix)))

    def log_p(shift):
        inputs = ((features + shift) @ matrix).T
        total = sum(quadrature.hidden_unit(model, k, x)[0] for k, x in enumerate(inputs))
        return np.average(total, weights=weights) / model.temperature

    steps = np.diag(sizes)
    changes = [
        [log_p(a + b) - log_p(a - b) - log_p(b - a) + log_p(-a - b) for b in steps] for a in steps
    ]
    return np.array(changes) / (4 * np.outer(sizes, sizes))


@pytest.mark.parametrize("hidden", quadrature.HIDDEN)
@pytest.mark.parametrize("visible", quadrature.VISIBLE)
def test_couplings_are_the_weighted_mean_curvature_of_the_log_probability(visible, hidden):
    model, weights = quadrature.small_rbm(visible, hidden, 0.5), np.arange(1.0, 13)
    if visible == "gaussian":
        model = quadrature.small_rbm(visible, hidden)
        states = quadrature.ORIGIN + quadrature.SCALE * np.random.default_rng(0).normal(
            size=(12, 2)
        )
        rows = dmt.Data.from_array(states, visible=visible, weights=weights)
        features = np.asarray(rows, np.float64)
    else:
        rows, features = some_rows(model, weights)
    expected = mean_curvature(model, features, weights)
    if visible == "categorical":
        expected = expected.reshape(2, 3, 2, 3).swapaxes(1, 2)
        for axis in (2, 3):
            expected = expected - expected.mean(axis=axis, keepdims=True)
    expected[np.diag_indices(model.n_visible)] = 0
    np.testing.assert_allclose(dmt.analysis.couplings(model, rows), expected, rtol=1e-4, atol=1e-6)


def test_gaussian_hidden_units_are_exactly_the_pairwise_model_of_their_couplings():
    model = quadrature.small_rbm("categorical", "gaussian")
    logs = -quadrature.solved(model).free_energies.reshape(3, 3)
    pairwise = logs - logs.mean(axis=0) - logs.mean(axis=1, keepdims=True) + logs.mean()
    np.testing.assert_allclose(dmt.analysis.couplings(model, [[0, 0]])[0, 1], pairwise)


def planted(pairs, n_sites=9):
    rng = np.random.default_rng(1)
    weights = 0.05 * rng.normal(size=(n_sites, 4, len(pairs)))
    for unit, pair in enumerate(pairs):
        weights[pair, 1 + unit, unit] += 2 - 0.5 * unit
    model = dmt.RBM(weights, np.zeros((n_sites, 4)), np.zeros(len(pairs)), alphabet="-ACD")
    return model, rng.integers(4, size=(30, n_sites))


@pytest.mark.parametrize("gaps", [True, False])
def test_contacts_are_the_couplings_norms_less_their_average_product(gaps):
    model, rows = planted([[0, 7], [2, 4]])
    first = 0 if gaps else 1
    norms = np.sqrt((dmt.analysis.couplings(model, rows)[..., first:, first:] ** 2).sum((2, 3)))
    expected = norms - np.outer(norms.mean(0), norms.mean(0)) / norms.mean()
    np.fill_diagonal(expected, 0)
    np.testing.assert_allclose(dmt.analysis.contacts(model, rows, gaps=gaps), expected, atol=1e-12)


def test_planted_pairs_rank_first_unless_they_are_too_close():
    scores = dmt.analysis.contacts(*planted([[0, 7], [2, 4]]))
    assert np.transpose(ranked_pairs(scores, 1))[:2].tolist() == [[0, 7], [2, 4]]
    first, second = ranked_pairs(scores, 5)
    assert (second - first).min() == 5
    assert len(first) == 10


def test_contacts_of_real_values_do_not_depend_on_their_units_of_measure():
    rng = np.random.default_rng(2)
    weights, rows, scale = (
        rng.normal(size=(4, 2)),
        rng.normal(size=(20, 4)),
        np.array([1, 8, 64, 2]),
    )
    plain = dmt.RBM(weights, np.zeros(4), np.zeros(2), visible="gaussian")
    scaled = dmt.RBM(
        weights / scale[:, None], np.zeros(4), np.zeros(2), visible="gaussian",
        visible_precision=1 / scale**2,
    )  # fmt: skip
    np.testing.assert_allclose(
        dmt.analysis.contacts(scaled, rows * scale), dmt.analysis.contacts(plain, rows)
    )


def test_a_model_without_weights_has_no_contacts():
    model = dmt.RBM(np.zeros((3, 2)), np.zeros(3), np.zeros(2))
    assert not dmt.analysis.contacts(model, [[0, 1, 1]]).any()


def test_other_kinds_of_model_are_refused():
    with pytest.raises(dmt.InputError, match="only on an RBM"):
        dmt.analysis.contacts(dmt.Ising(np.zeros((2, 2))), [[1, 1]])
