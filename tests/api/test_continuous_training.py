"""Training with continuous units, the L1² penalty and the preset."""

from functools import cache

import numpy as np
import pytest
from scipy.stats import multivariate_normal

import distributed_mt as dmt
from distributed_mt.engine import driver, ensemble
from tests import oracles
from tests.engine.crowd import Crowd
from tests.quadrature import HIDDEN, PAIRINGS, exact_draws, small_rbm

SOME = [("categorical", "drelu"), ("gaussian", "binary"), ("gaussian", "relu")]
some_pairings = pytest.mark.parametrize("kinds", SOME, ids="-".join)
both_paths = pytest.mark.parametrize("tempering", ["trajectory", "temperature"])


def train(data, **options):
    return dmt.train(data, **{"n_hidden": 3, "progress": False, **options})


def rows_of(kinds, count=600):
    return dmt.Data.from_array(exact_draws(small_rbm(*kinds), count), visible=kinds[0])


@cache
def clusters():
    """Two round clusters in units that are far from standard, and their true log density."""
    rng, scales, means = np.random.default_rng(0), np.array([100, 0.01, 1]), [[0, 0, 0], [5, 5, 0]]
    values = rng.normal(size=(2000, 3)) + rng.choice(means, 2000, p=[0.7, 0.3])
    densities = [multivariate_normal(mean).pdf(values) for mean in means]
    return 1000 * scales + values * scales, np.log(np.dot([0.7, 0.3], densities)).mean()


@pytest.mark.slow_except("gaussian-binary", "categorical-drelu")
@pytest.mark.parametrize("kinds", PAIRINGS, ids="-".join)
def test_training_finds_the_model_that_made_the_rows_and_knows_its_likelihood(kinds):
    truth, rows = small_rbm(*kinds), rows_of(kinds, 2000)
    run = train(rows, hidden=kinds[1], epochs=20)
    best, found = (dmt.log_likelihood(x, rows, progress=False).value for x in (truth, run.model))
    assert (run.model.visible, run.model.hidden) == kinds
    assert found == pytest.approx(best, abs=0.05)
    assert run.metrics["likelihood"][-1].as_py() == pytest.approx(found, abs=0.1)


@pytest.mark.slow
@both_paths
def test_clusters_of_real_values_are_learnt_in_their_own_units(tempering):
    rows, truth = clusters()
    run = train(rows, visible="gaussian", n_hidden=8, epochs=60, tempering=tempering)
    assert dmt.log_likelihood(run.model, rows).value == pytest.approx(truth, abs=0.1)
    draws = dmt.sample(run.model, n_chains=400, n_draws=200, warmup=100, progress=False)
    assert (draws.states[..., 0] > 100_250).mean() == pytest.approx(0.3, abs=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("hidden", HIDDEN)
def test_constant_and_tied_columns_keep_a_variance(hidden):
    values = np.random.default_rng(0).normal(size=(400, 2))
    rows = np.column_stack([values, 3 * values[:, 0], np.full(400, 7.0)])
    model = train(rows, visible="gaussian", hidden=hidden, n_hidden=6, epochs=100).model
    spreads = np.array([*rows.std(axis=0)[:3], 0.1 * values.std(axis=0).min()])
    assert (model.visible_precision**-0.5 > 0.049 * spreads).all()
    draws = dmt.sample(model, n_chains=400, n_draws=50, warmup=300, progress=False)
    states = draws.states.reshape(-1, 4)
    assert np.abs(states[:, 3] - 7).max() < 0.1
    assert np.corrcoef(states.T)[0, 2] > 0.6


@pytest.mark.parametrize("offset", [1e7, 1.7e9])
def test_a_column_that_float32_cannot_follow_is_named(offset):
    rows = 10 * np.random.default_rng(0).normal(size=(100, 3)) + [1e5, offset, 0]
    with pytest.warns(dmt.ReliabilityWarning, match=r"1 of the columns \(1\).*subtract"):
        train(rows, visible="gaussian", epochs=1)


@pytest.mark.slow_except("temperature-gaussian-relu", "trajectory-categorical-drelu")
@some_pairings
@both_paths
def test_threads_workers_and_a_resume_give_the_same_bits(kinds, tempering, monkeypatch, tmp_path):
    rows, options = rows_of(kinds), {"hidden": kinds[1], "epochs": 4, "tempering": tempering}
    options |= {"l1_squared": 0.01, "n_chains": 40}
    expected = train(rows, n_workers=1, **options)

    def interrupt(epoch):
        if epoch.number == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(rows, out=tmp_path, callback=interrupt, n_workers=3, **options)
    runs = [dmt.resume(tmp_path, data=rows, progress=False)]
    monkeypatch.setattr(driver, "open_runtime", lambda _: Crowd(4, 2))
    runs.append(train(rows, layout="temperatures", **options))
    monkeypatch.setattr(ensemble, "MAX_CHAINS_SENT_WHOLE", 0)
    runs.append(train(rows, layout="ladders", **options))
    assert {run.model.fingerprint() for run in runs} == {expected.model.fingerprint()}


@pytest.mark.slow_except("pcd")
@pytest.mark.parametrize("method", ["pcd", "cd", "pt", "mt"])
def test_the_other_methods_learn_too(method):
    kinds = "binary", "drelu"
    rows = rows_of(kinds, 2000)
    run = train(rows, hidden="drelu", method=method, epochs=20)
    best, found = (dmt.log_likelihood(x, rows).value for x in (small_rbm(*kinds), run.model))
    assert found == pytest.approx(best, abs=0.05)


@pytest.mark.slow_except("preconditioned")
@pytest.mark.parametrize("optimiser", ["sgd", "adam", "preconditioned"])
def test_every_optimiser_ends_where_the_squared_l1_penalty_balances_the_gradient(optimiser):
    rows, strength = oracles.prototype_rows(n_units=8).astype(float), 0.01
    model = train(
        rows, n_hidden=1, optimiser=optimiser, l1_squared=strength, epochs=1000, batch_size=120,
        learning_rate=0.03 if optimiser == "adam" else 1.0, method="pcd", n_chains=1000,
    ).model  # fmt: skip
    gradient = rows.T @ model.hidden_features(rows) / len(rows) - oracles.expectations(model)[2]
    pull = strength / 8 * np.abs(model.weights).sum(axis=0) * np.sign(model.weights)
    is_used = np.abs(model.weights) > 0.1
    assert np.abs(pull[is_used]).min() > 0.01
    np.testing.assert_allclose(gradient[is_used], pull[is_used], atol=0.004)


def test_adam_warns_that_l1_does_little():
    with pytest.warns(UserWarning, match="l1_squared"):
        train(oracles.prototype_rows(n_units=8), optimiser="adam", l1=1e-3, epochs=1)


def test_a_stack_takes_real_values_below_and_continuous_units_on_top():
    rows = clusters()[0][:500]
    dbn = dmt.train_dbn(
        rows, visible="gaussian", n_hidden=[6, 3], epochs=30, progress=False,
        layer_options=[{}, {"hidden": "drelu"}],
    )  # fmt: skip
    assert [x.hidden for x in dbn.layers] == ["binary", "drelu"]
    samples = np.asarray(dbn.sample(n_draws=50, n_chains=100, progress=False))
    assert (np.abs(samples.mean(axis=0) - rows.mean(axis=0)) < 0.3 * rows.std(axis=0)).all()


def test_training_goes_on_from_a_model_and_takes_its_units():
    kinds = "gaussian", "drelu"
    truth, rows = small_rbm(*kinds), rows_of(kinds)
    model = train(rows, init=truth, epochs=1, learning_rate=1e-6).model
    assert model.hidden == "drelu"
    assert np.ptp(model.free_energy(rows) - truth.free_energy(rows)) < 0.02


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hidden": "relu", "method": "fpcd"}, "only for discrete units"),
        ({"hidden": "softmax"}, "drelu"),
        ({"preset": "protein"}, "for aligned sequences"),
        ({"l1_squared": -1}, "l1_squared"),
    ],
    ids=str,
)
def test_what_does_not_fit_is_refused(options, message):
    with pytest.raises(dmt.InputError, match=message):
        train(oracles.prototype_rows(n_units=8), **options)
