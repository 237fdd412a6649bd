"""Gaussian visible units, and continuous hidden ones."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import distributed_mt as dmt
from distributed_mt.sklearn import TemperedRBM
from distributed_mt.sklearn.stream import Stream
from tests import quadrature
from tests.sklearn.test_stream import streamed

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.DataConversionWarning")
PAIRINGS = [x for x in quadrature.PAIRINGS if x[0] in ("binary", "gaussian")]
ORIGIN, SCALE = np.array([1000, -3, 0, 0.5, 7, 0]), np.array([20, 0.01, 1, 300, 2, 0.25])
RNG = np.random.default_rng(0)
LABELS = RNG.integers(2, size=600)
STANDARD = 2 * LABELS[:, None] - 1 + 0.7 * RNG.normal(size=(600, 6))
ROWS = {"gaussian": ORIGIN + SCALE * STANDARD, "binary": (STANDARD > 0).astype(float)}
VALUES = ROWS["gaussian"]


def small(**options):
    common = {"n_components": 4, "n_iter": 1, "visible": "gaussian", "random_state": 0}
    return TemperedRBM(**common | options)


def holding(model):
    rbm = small(visible=model.visible, n_iter=0).fit(np.eye(model.n_visible))
    rbm._stream = Stream(model, 1)
    return rbm


@pytest.mark.parametrize(("visible", "hidden"), [("gaussian", "binary"), ("binary", "drelu")])
def test_fit_gives_the_bits_of_train(visible, hidden):
    rows, options = ROWS[visible][:40], {"visible": visible, "hidden": hidden, "l1_squared": 0.3}
    run = dmt.train(
        rows, n_hidden=4, epochs=1, batch_size=10, seed=0, tempering="temperature", progress=False,
        **options,
    )  # fmt: skip
    for given in (rows, sparse.csr_array(rows)):
        fitted = small(learning_rate=None, **options).fit(given)
        assert fitted.model_.fingerprint() == run.model.fingerprint()


@pytest.mark.parametrize(("visible", "hidden"), PAIRINGS)
def test_fit_and_a_stream_both_beat_independent_units(visible, hidden):
    rows, rbm = ROWS[visible], small(visible=visible, hidden=hidden)
    independent = -np.log(2 * np.pi * np.e * rows.var(axis=0)).sum() / 2
    independent = 6 * np.log(0.5) if visible == "binary" else independent
    for trained in (clone(rbm).fit(rows[100:]), streamed(rbm, rows[100:], 125)):
        assert (trained.model_.visible, trained.model_.hidden) == (visible, hidden)
        assert trained.score(rows[:100]) > independent + 1


@pytest.mark.parametrize(("visible", "hidden"), PAIRINGS)
def test_transform_gives_the_hidden_means(visible, hidden):
    model = quadrature.small_rbm(visible, hidden)
    rows = (
        np.eye(4)
        if visible == "binary"
        else quadrature.ORIGIN + quadrature.SCALE * STANDARD[:9, :2]
    )
    rows = rows.astype(np.float32)
    inputs = rows @ model.weights
    means = np.transpose([quadrature.hidden_unit(model, at, inputs[:, at])[1] for at in range(3)])
    for given in (rows, rows.astype(float), sparse.csr_array(rows)):
        features = holding(model).transform(given)
        assert features.dtype == given.dtype
        np.testing.assert_allclose(features, means, rtol=1e-5)


@pytest.mark.parametrize(
    ("visible", "hidden"), [("gaussian", "binary"), ("gaussian", "drelu"), ("binary", "relu")]
)
def test_gibbs_steps_lead_to_the_model(visible, hidden):
    model = quadrature.small_rbm(visible, hidden)
    start = np.zeros(4) if visible == "binary" else quadrature.ORIGIN
    rbm, rows = holding(model), np.tile(start, (2000, 1))
    assert not quadrature.fits(model, rbm.gibbs(rows))
    for _ in range(40):
        rows = rbm.gibbs(rows)
    assert quadrature.fits(model, rows)
    assert rbm.gibbs(rows[0]).dtype == (bool if visible == "binary" else float)


def test_a_stream_learns_the_same_in_any_units_even_from_a_single_row():
    def scores(origin, scale):
        rows = origin + scale * STANDARD
        rbm = streamed(small().partial_fit(rows[:1]), rows[1:], 100)
        np.testing.assert_allclose(rbm._stream.moments, [rows.mean(0), rows.std(0)], atol=1e-4)
        return rbm.score(rows) + np.log(scale).sum()

    standard = scores(0, np.ones(6))
    assert standard > -np.log(2 * np.pi * np.e * STANDARD.var(axis=0)).sum() / 2 + 1
    assert scores(ORIGIN, SCALE) == pytest.approx(standard, abs=0.1)


@pytest.mark.parametrize("reference", ["fitted", "uniform"])
def test_a_column_that_was_constant_may_begin_to_vary(reference):
    rows = VALUES.copy()
    rows[:50, 3] = 0
    rbm = streamed(small(hidden="relu", reference=reference), rows, 50)
    assert rbm.score(rows[50:]) > -np.log(2 * np.pi * np.e * rows.var(axis=0)).sum() / 2
    assert rbm._stream.state.reference.visible[1] == pytest.approx(rows.std(axis=0), rel=0.2)


def test_a_few_more_rows_barely_move_a_fitted_model_and_a_pickle_goes_on_alike():
    rbm = small(hidden="drelu").fit(VALUES)
    before = rbm.score(VALUES)
    rbm.set_params(learning_rate=1e-6).partial_fit(VALUES[:1]).partial_fit(VALUES[1:3])
    assert 0 < abs(rbm.score(VALUES) - before) < 0.02
    copy = pickle.loads(pickle.dumps(rbm.set_params(learning_rate=None)))
    ours, theirs = (each.partial_fit(VALUES[:20]).model_.fingerprint() for each in (rbm, copy))
    assert ours == theirs


def test_the_penalty_shrinks_a_streams_weights():
    free, penalised = (streamed(small(l1_squared=x), VALUES[:200], 100) for x in (None, 5))
    assert abs(penalised.components_ * SCALE).sum() < abs(free.components_ * SCALE).sum() / 2


def test_the_fitted_units_hold_until_the_next_fit():
    rbm = small().fit(VALUES[:20])
    features = rbm.transform(VALUES)
    for name, kind, own in [("hidden", "relu", "binary hidden"), ("visible", None, "gaussian vis")]:
        with pytest.raises(dmt.InputError, match=f"{name}={kind!r}, but the model has {own}"):
            rbm.set_params(**{"hidden": None, name: kind}).partial_fit(VALUES[:20])
        np.testing.assert_array_equal(rbm.transform(VALUES), features)
    with pytest.raises(dmt.InputError, match=r"visible='spin'.*gaussian"):
        rbm.set_params(visible="spin").fit(VALUES)


def test_a_pipeline_needs_no_scaler_and_keeps_the_names():
    frame = pd.DataFrame(VALUES[:300], columns=list("abcdef"))
    pipeline = make_pipeline(small(), LogisticRegression()).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"temperedrbm__hidden": ["binary", "relu"]}, cv=2)
    assert min(search.fit(frame, LABELS[:300]).cv_results_["mean_test_score"]) > 0.95
    rbm = search.best_estimator_[0].partial_fit(frame[:10])
    assert rbm.model_.columns == tuple(frame)
    assert list(rbm.transform(frame)) == [f"temperedrbm{at}" for at in range(4)]
