"""Trajectories that are built from data, for models that have none."""

import functools

import numpy as np
import pytest
from sklearn.cluster import KMeans

import distributed_mt as dmt
from distributed_mt.adaptation.moment_matching import MomentMatcher, moments_of
from distributed_mt.kernels.threads import Threads
from tests import oracles

QUIET = {"progress": False}
SHORT = {"n_chains": 200, "warmup": 200, "n_draws": 900, **QUIET}
KINDS = ["binary", "spin", "categorical"]


def test_the_tilt_moves_a_sample_s_moments_most_of_the_way_to_their_target():
    rng, weights = np.random.default_rng(0), np.ones(8192)
    left, right = np.pad(rng.normal(size=(2, 8192, 3)), ((0, 0), (0, 0), (1, 12))).astype("f4")
    left[:, 0] = right[:, 0] = 1
    before = moments_of(left, right, weights, Threads())
    target = moments_of(left, right, np.exp(0.3 * left[:, 1] * (1 + right[:, 2])), Threads())
    matcher = MomentMatcher(left, right, weights, Threads())
    gains = matcher.gains(matcher.tilt_for(target, np.zeros(8192)))
    after = moments_of(left, right, np.exp(gains), Threads())
    assert np.abs(after - target).max() < 0.15 * np.abs(before - target).max()


@functools.cache
def foreign(kind):
    """A model of three patterns with no trajectory, and rows that hold them in other shares."""
    rows = oracles.prototype_rows(600, 80).astype(int)
    rows = {"binary": rows, "spin": 2 * rows - 1, "categorical": rows + rows[:, ::-1]}[kind]
    trained = dmt.train(
        rows, visible=kind, n_hidden=10, epochs=40, tempering="trajectory", **QUIET
    ).model
    model = dmt.RBM(
        trained.weights, trained.visible_bias, trained.hidden_bias,
        visible=kind, alphabet=trained.alphabet,
    )  # fmt: skip
    nearest = np.argsort((rows != rows[0]).sum(axis=1))
    return model, np.vstack([rows, *[rows[nearest[:150]]] * 4])


@pytest.mark.slow_except("spin")
@pytest.mark.parametrize("kind", KINDS)
def test_draws_and_log_z_are_the_model_s_and_not_the_data_s(kind):
    model, rows = foreign(kind)
    exact, log_z = dmt.exact_expectations(model).visible, dmt.log_partition(model, **QUIET).value
    assert np.abs(oracles.inputs(model, rows).mean(axis=0) - exact.ravel()).max() > 0.2
    draws = dmt.sample(model, data=rows, tempering="trajectory", **SHORT)
    assert not draws.doubts
    assert np.abs(draws.mean() - exact).max() < 4 * draws.standard_error().max() < 0.15
    assert draws.model.fingerprint() == model.fingerprint()
    annealed = dmt.log_partition(
        model, data=rows, tempering="trajectory", method="ais", n_steps=1500, **QUIET
    )
    assert "along the trajectory" in annealed.note
    for found in (annealed, draws.log_partition):
        assert found.lower < log_z < found.upper < found.lower + 1.5


def test_a_tilt_that_runs_away_is_given_up_for_the_straight_way(monkeypatch):
    model, rows = foreign("binary")
    monkeypatch.setattr(MomentMatcher, "tilt_for", lambda _, target, *__: 1e7 * target)
    draws = dmt.sample(model, data=rows, tempering="trajectory", **SHORT | {"n_draws": 10})
    assert max(np.abs(x.weights).max() for x in draws.model.trajectory) < model.weights.max()


def test_a_built_trajectory_has_the_same_bits_on_any_threads_and_through_a_resume(tmp_path):
    model, rows = foreign("binary")
    options = {"data": rows, "tempering": "trajectory", **SHORT, "n_draws": 100, "warmup": 20}
    dmt.sample(model, out=tmp_path, n_workers=1, **options | {"n_draws": 60})
    whole = dmt.sample(model, n_workers=3, **options)
    assert oracles.same_draws(dmt.resume(tmp_path, n_draws=100, **QUIET), whole)


def test_temperatures_are_kept_where_they_do_well_or_are_asked_for():
    model = oracles.random_rbm(30, 30, scale=0.2)
    rows = np.random.default_rng(0).random((50, 30)) < 0.5
    for options in ({}, {"beta_min": 0.5}, {"method": "gibbs"}):
        draws = dmt.sample(model, data=rows, **options, **SHORT)
        assert draws.settings.tempering == "temperature"
    assert "trajectory" not in dmt.log_partition(model, data=rows, **QUIET).note


def test_chains_from_the_data_show_a_mode_that_the_ladder_does_not_lead_to():
    model = oracles.planted_rbm(200, [0.5, 0.5], 6.0)
    options = {"beta_min": 0.95, "n_temperatures": 4, **SHORT, "n_chains": 80}
    with pytest.warns(dmt.ReliabilityWarning, match="disagree"):
        dmt.sample(model, data=model.weights.T > 0, **options)


def narrow_mode():
    """Four fifths of the model's mass are at one pattern, and only 3% of the rows."""
    rng = np.random.default_rng(5)
    pattern, rows = rng.integers(0, 2, 60), rng.integers(0, 2, (300, 60))
    signs, rows[:9] = 2 * pattern - 1, pattern
    hidden_bias = np.full(17, 41.6 / 17 - 15 - signs.sum() / 4)
    return dmt.RBM(np.tile(signs[:, None] / 2, 17), np.zeros(60), hidden_bias), rows


@pytest.mark.slow_except("0")
@pytest.mark.parametrize("seed", range(3))
def test_a_heavy_mode_of_few_rows_is_weighed_though_the_path_does_not_lead_to_it(seed):
    model, rows = narrow_mode()
    options = {"data": rows, "tempering": "trajectory", "seed": seed, **QUIET}
    found = dmt.log_partition(model, method="ais", n_steps=200, **options)
    assert found.value == pytest.approx(dmt.log_partition(model).value, abs=0.5)
    assert not found.reliable
    assert dmt.sample(model, n_draws=100, warmup=100, **options).doubts


def test_data_must_fit_the_model():
    model, rows = foreign("binary")
    with pytest.raises(dmt.InputError, match="79"):
        dmt.sample(model, data=rows[:, 1:])


@pytest.mark.slow
def test_a_large_model_of_genomes_gets_its_shares_and_its_log_z(shared_data):
    with np.load(shared_data / "models/genomes_185.npz") as arrays:
        model = dmt.RBM(**arrays)
    path = shared_data / "genomes/805_SNP_1000G_real.hapt.gz"
    rows = np.asarray(dmt.read_data(path, drop_columns=[0, 1])).astype(np.float32)
    draws = dmt.sample(model, data=rows, **QUIET)
    clusters = KMeans(3, n_init=3, random_state=0).fit(rows)
    shares = np.bincount(clusters.predict(draws.states.reshape(-1, 805).astype(np.float32)))
    by_size = np.argsort(np.bincount(clusters.labels_))
    np.testing.assert_allclose(shares[by_size] / shares.sum(), [0.22, 0.30, 0.47], atol=0.06)
    assert not draws.doubts
    assert draws.log_partition.value == pytest.approx(811.3, abs=0.3)
