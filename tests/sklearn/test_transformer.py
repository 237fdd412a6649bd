import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.datasets import load_digits
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import BernoulliRBM
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import distributed_mt as dmt
from distributed_mt.sklearn import TemperedRBM
from tests import oracles

clipping = pytest.mark.filterwarnings("ignore::sklearn.exceptions.DataConversionWarning")

ROWS = (np.random.default_rng(0).random((40, 6)) < 0.3).astype(float)
EXEMPT = dict.fromkeys(
    [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")],
    "Repeating rows changes the minibatches and their number, so the same objective is "
    "climbed along another random path. scikit-learn exempts its own stochastic estimators.",
)


def small(**options):
    return TemperedRBM(**{"n_components": 3, "n_iter": 2, "random_state": 0} | options)


@clipping
@estimator_checks.parametrize_with_checks(
    [small(), small(visible="gaussian", hidden="drelu", n_iter=1, method="pcd")],
    expected_failed_checks=lambda _: EXEMPT,
)
def test_it_passes_the_estimator_checks(estimator, check):
    check(estimator)


@clipping
@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
    ],
)
def test_it_passes_the_checks_of_names_and_output(check):
    check("TemperedRBM", small())


def test_it_has_the_parameters_and_defaults_of_bernoulli_rbm_and_no_default_of_its_own():
    given = {name: value for name, value in TemperedRBM().get_params().items() if value is not None}
    assert given | {"random_state": None} == BernoulliRBM().get_params()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "pt", "n_chains": 12, "n_temperatures": 4, "beta_min": 0.5, "n_sweeps": 2},
        {
            "reference": "uniform",
            "n_exchanges": 3,
            "momentum": 0.5,
            "weight_decay": 0.1,
            "l1": 0.01,
        },
    ],
)
def test_fit_gives_the_bits_of_train(options):
    run = dmt.train(
        ROWS, n_hidden=3, epochs=2, batch_size=10, learning_rate=0.1, seed=7, progress=False,
        **options,
    )  # fmt: skip
    for rows in (ROWS, sparse.csc_matrix(ROWS), ROWS.astype(bool)):
        fitted = small(random_state=7, **options).fit(rows)
        assert fitted.model_.fingerprint() == run.model.fingerprint()


def test_large_layers_are_fitted_on_temperatures_too():
    rows, options = oracles.prototype_rows(60), {"batch_size": 10, "learning_rate": 0.1}
    run = dmt.train(rows, n_hidden=17, epochs=2, seed=7, tempering="temperature", **options)
    fitted = TemperedRBM(17, n_iter=2, random_state=7, **options).fit(rows)
    assert fitted.model_.fingerprint() == run.model.fingerprint()


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_sample_weights_set_how_much_each_row_counts(method):
    kinds = np.random.default_rng(0).permutation(1200) % 3
    rbm = getattr(small(), method)(np.eye(3)[kinds], sample_weight=np.array([3, 1, 0])[kinds])
    means = dmt.sample(rbm.model_, n_draws=300, progress=False).mean()
    assert means == pytest.approx([0.75, 0.25, 0], abs=0.1)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_attributes_mean_what_they_do_in_bernoulli_rbm(dtype):
    rows = ROWS.astype(dtype)
    ours, theirs = small().fit(rows), BernoulliRBM(3)
    for name in ("components_", "intercept_hidden_", "intercept_visible_"):
        setattr(theirs, name, getattr(ours, name))
        assert getattr(ours, name).dtype == dtype
    np.testing.assert_allclose(ours.transform(rows), theirs.transform(rows), rtol=1e-6)
    assert ours.transform(sparse.csr_array(rows)).dtype == dtype
    with pytest.raises(ValueError, match="read-only"):
        ours.components_[0] = 0


def test_column_names_reach_the_model():
    frame = pd.DataFrame(ROWS, columns=["label", *"bcdef"])
    assert small().fit(frame).model_.columns == tuple(frame)
    assert small().partial_fit(frame).partial_fit(frame).model_.columns == tuple(frame)


@pytest.mark.filterwarnings("error::sklearn.exceptions.DataConversionWarning")
@pytest.mark.parametrize("kind", [np.array, sparse.csr_array])
def test_values_outside_the_range_are_clipped_with_a_warning_and_not_in_place(kind):
    rows, clean = kind(ROWS * 16), small().fit(ROWS)
    with pytest.warns(DataConversionWarning, match="to 16.*visible=.gaussian.*MinMaxScaler"):
        assert small().fit(rows).model_.fingerprint() == clean.model_.fingerprint()
    with pytest.warns(DataConversionWarning):
        np.testing.assert_allclose(clean.transform(rows), clean.transform(ROWS))
    assert rows.max() == 16
    np.testing.assert_allclose(clean.transform(kind(ROWS * (1 + 1e-12))), clean.transform(ROWS))


def test_gibbs_draws_from_the_models_transition_and_anew_each_time():
    rbm = small(n_components=1, learning_rate=1, n_iter=10).fit(np.repeat(ROWS[:, :1], 6, axis=1))
    start, bias = np.ones((20_000, 6)), rbm.intercept_visible_
    on = rbm.transform(start[:1])[0, 0]
    expected = on * expit(bias + rbm.components_[0]) + (1 - on) * expit(bias)
    assert rbm.gibbs(start).mean(axis=0) == pytest.approx(expected, abs=0.015)
    assert (rbm.gibbs(start) != rbm.gibbs(start)).any()
    assert (rbm.gibbs(start[0]).shape, rbm.gibbs(start[0]).dtype) == ((6,), bool)


def test_no_passes_leave_the_starting_model():
    assert 0 < abs(small(n_iter=0).fit(ROWS).components_).max() < 0.5


@pytest.mark.parametrize("option", ["n_components", "n_iter", "learning_rate", "method"])
def test_a_bad_parameter_is_named_as_the_user_wrote_it(option):
    rbm = small(**{option: -1})
    with pytest.raises(dmt.InputError, match=f"{option}=-1"):
        rbm.fit(ROWS)
    with pytest.raises(NotFittedError):
        rbm.transform(ROWS)


def test_its_features_classify_digits_as_well_as_those_of_bernoulli_rbm():
    images, labels = load_digits(return_X_y=True)

    def accuracy(kind):
        rbm = kind(64, n_iter=10, random_state=0)
        pipeline = make_pipeline(rbm, LogisticRegression(C=100, solver="newton-cg"))
        return pipeline.fit(images[::2] / 16, labels[::2]).score(images[1::2] / 16, labels[1::2])

    assert accuracy(TemperedRBM) > max(0.88, accuracy(BernoulliRBM) - 0.01)


def test_a_search_finds_the_rate_that_learns_with_labels_or_without():
    images, labels = load_digits(n_class=3, return_X_y=True)
    rbm, rates = small(n_components=8, n_iter=4), [1e-6, 0.1]
    search = GridSearchCV(rbm, {"learning_rate": rates}, cv=2).fit(images > 8)
    assert search.best_estimator_.learning_rate == 0.1
    pipeline = make_pipeline(rbm, LogisticRegression())
    search = GridSearchCV(pipeline, {"temperedrbm__learning_rate": rates}, cv=2)
    assert search.fit(images > 8, labels).best_estimator_[0].learning_rate == 0.1


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_parameter_of_the_wrong_type_is_refused_and_the_fitted_model_stays(method):
    rbm = TemperedRBM(2, n_iter=0).fit(np.eye(4))
    model, good = rbm.model_, rbm.get_params()
    for name in set(good) - ({"n_iter"} if method == "partial_fit" else set()):
        with pytest.raises(ValueError, match=name):
            getattr(rbm.set_params(**{**good, name: ["no"]}), method)(np.eye(4))
        assert rbm.model_ is model
