import numpy as np
import pytest
from scipy import sparse

import distributed_mt as dmt
from tests import oracles

SMALL = {"n_chains": 40, "n_temperatures": 4, "n_draws": 30, "warmup": 10}


def test_the_energy_is_as_documented():
    model = dmt.Ising([[0.5, 2], [2, 0]], [1, -3])
    assert model.energy([1, -1]) == -0.25 + 2 - 4
    assert model.energy([[1, 1], [-1, -1]]).tolist() == [-0.25, -4.25]


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.coo_matrix, sparse.lil_matrix])
def test_sparse_and_dense_couplings_are_one_model(kind, tmp_path):
    full = oracles.random_ising(70).couplings
    dense = dmt.Ising(np.where(np.abs(full) > 0.6, full, 0), 0.1)
    thin = dmt.Ising(kind(dense.couplings), 0.1)
    assert oracles.same_draws(dmt.sample(dense, **SMALL), dmt.sample(thin, **SMALL))
    for model in (dense, thin):
        model.save(tmp_path / "model.npz")
        opened = dmt.load(tmp_path / "model.npz")
        assert opened.fingerprint() == dense.fingerprint()
        assert sparse.issparse(opened.couplings) == (model is thin)


def test_an_archive_of_bare_couplings_opens(tmp_path):
    np.savez(tmp_path / "glass.npz", couplings=[[0, 1], [1, 0]])
    assert dmt.log_partition(tmp_path / "glass.npz").value == pytest.approx(np.log(4 * np.cosh(1)))


def test_the_lowest_state_of_a_glass_is_its_ground_state_whatever_is_kept():
    model = oracles.random_ising(14, scale=1)
    states, p, _ = oracles.enumerated(model)
    draws = dmt.sample(model, keep="none", n_draws=1, warmup=300)
    np.testing.assert_array_equal(draws.lowest_state, states[p.argmax()])
    assert draws.lowest_energy == pytest.approx(
        -oracles.log_weights(model, states).max(), abs=1e-12
    )


def test_the_lowest_state_is_the_lowest_of_every_chain_and_step_and_survives_a_resume(tmp_path):
    model = oracles.random_ising(60, scale=0.1)
    options = {**SMALL, "warmup": 0, "keep": "all"}
    whole = dmt.sample(model, **options)
    assert whole.lowest_energy == pytest.approx(whole.all_energies.min(), abs=1e-5)
    dmt.sample(model, out=tmp_path, **options | {"n_draws": 29})
    np.testing.assert_array_equal(dmt.resume(tmp_path, n_draws=30).lowest_state, whole.lowest_state)


def test_each_clamp_has_its_own_lowest_state():
    model = oracles.random_ising(6, scale=1)
    draws = dmt.sample(model, clamp=[[sign] + [np.nan] * 5 for sign in (1, -1)], **SMALL)
    for lowest, sign in zip(draws.lowest_state, (1, -1), strict=True):
        states, p, _ = oracles.enumerated(model, {0: sign})
        np.testing.assert_array_equal(lowest, states[p.argmax()])


def test_a_large_ring_has_the_exact_correlation_between_neighbours():
    ring = sparse.eye_array(1001, k=1) + sparse.eye_array(1001, k=-1000)
    states = dmt.sample(dmt.Ising(0.7 * (ring + ring.T)), method="gibbs", n_draws=20).states
    assert (states * np.roll(states, 1, axis=2)).mean() == pytest.approx(np.tanh(0.7), abs=0.005)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[0, 1], [0, 0]],), r"\[0, 1\] is 1.*couplings \+ couplings.T"),
        ((sparse.csr_array([[0, 0], [2, 0]]),), r"\[1, 0\] is 2"),
        ((np.zeros((2, 3)),), "square"),
        ((sparse.csr_array([[np.nan]]),), "NaN"),
        ((np.zeros((2, 2)), [1, 2, 3]), "2 spins"),
    ],
)
def test_a_bad_model_is_refused(arguments, message):
    with pytest.raises(dmt.InputError, match=message):
        dmt.Ising(*arguments)


def test_what_needs_an_rbm_or_rules_one_out_says_so():
    with pytest.raises(dmt.InputError, match="only on an RBM"):
        dmt.train([[1, -1]], init=oracles.random_ising(2))
    with pytest.raises(dmt.InputError, match="not tracked for an RBM"):
        _ = dmt.sample(oracles.random_rbm(2, 2), **SMALL).lowest_state
