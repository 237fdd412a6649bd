"""Draws against data, by plain NumPy and SciPy."""

from dataclasses import asdict

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import ks_2samp

import distributed_mt as dmt
from distributed_mt.analysis import compare, comparing
from distributed_mt.analysis.neighbours import nearest
from tests import oracles, quadrature


def rows_of(visible, seed, count=300, n_units=70):
    """Noisy copies of three prototypes."""
    rng = np.random.default_rng(seed)
    levels = np.random.default_rng(0).normal(size=(3, n_units))[rng.integers(3, size=count)]
    levels = levels + rng.normal(size=levels.shape)
    values = {
        "binary": (levels > 0.5).astype(int),
        "spin": np.sign(levels).astype(int),
        "categorical": np.digitize(levels, [-1.5, -0.5, 0.5, 1.5]),
        "gaussian": 1000 + levels * np.geomspace(0.1, 100, n_units),
    }[visible]
    return dmt.Data.from_array(values, visible=visible)


@pytest.mark.parametrize("visible", quadrature.VISIBLE)
def test_every_statistic_is_that_of_its_plain_formula(visible):
    data, draws = rows_of(visible, 1), rows_of(visible, 2)
    ours, theirs = np.asarray(data, float), np.asarray(draws, float)
    found = compare(data, draws)
    features, units, metric = (ours, theirs), np.arange(70), "hamming"
    activities = [x.sum(axis=1) for x in features]
    if visible == "categorical":
        features = [np.eye(5)[x.astype(int)].reshape(300, -1) for x in features]
        units, consensus = units.repeat(5), features[0].sum(axis=0).reshape(70, 5).argmax(axis=1)
        activities = [(x != consensus).sum(axis=1) for x in (ours, theirs)]
    np.testing.assert_allclose(found.means[1].ravel(), features[1].mean(axis=0), atol=1e-9)
    if visible == "gaussian":
        ours, theirs = features = [(x - ours.mean(axis=0)) / ours.std(axis=0) for x in features]
        activities, metric = [x.mean(axis=1) for x in features], "euclidean"
    moments = np.corrcoef if visible == "gaussian" else lambda x: np.cov(x, ddof=0)
    pairs = [moments(x.T)[units[:, None] < units] for x in features]
    means, across = [x.mean(axis=0) for x in features], cdist(ours, theirs, metric)
    shares = []
    for rows, to_others in ((ours, across.min(axis=1)), (theirs, across.min(axis=0))):
        to_own = np.sort(cdist(rows, rows, metric))[:, 1]
        shares.append((to_own < to_others).mean() + (to_own == to_others).mean() / 2)
    expected = {
        "means_pearson": np.nan if visible == "gaussian" else np.corrcoef(means)[0, 1],
        "means_error": np.sqrt(np.square(means[0] - means[1]).mean()),
        "pairs_pearson": np.corrcoef(pairs)[0, 1],
        "pairs_slope": pairs[0] @ pairs[1] / (pairs[0] @ pairs[0]),
        "activity_distance": ks_2samp(*activities, method="asymp").statistic,
        "adversarial_accuracy": np.mean(shares),
        "accuracy_on_data": shares[0],
        "accuracy_on_draws": shares[1],
        "copies": 0,
    }
    assert asdict(found.draws) == pytest.approx(expected, abs=1e-5, nan_ok=True)
    np.testing.assert_allclose(np.sort(found.pairs[1]), np.sort(pairs[1]), atol=1e-5)
    assert found.draws.adversarial_accuracy == pytest.approx(0.5, abs=0.07)
    assert found.split.adversarial_accuracy == pytest.approx(0.5, abs=0.1)
    assert 0.3 < found.split.pairs_pearson < found.draws.pairs_pearson


@pytest.mark.parametrize("visible", ["binary", "gaussian"])
def test_copies_score_low_and_independent_units_high(visible):
    data = rows_of(visible, 1)
    copied = compare(data, data[::-1]).draws
    assert (copied.adversarial_accuracy, copied.copies) == (0, 1)
    assert compare(data, data[:20], max_rows=10).draws.copies == 1
    independent = compare(data, np.random.default_rng(0).permuted(np.asarray(data), axis=0)).draws
    assert independent.adversarial_accuracy > 0.6
    assert independent.means_error < 1e-6
    assert abs(independent.pairs_slope) < 0.05


@pytest.mark.parametrize("n_states", [2, 21])
def test_nearest_neighbours_are_found_across_tiles_and_words(n_states):
    rng = np.random.default_rng(0)
    rows, others = (rng.integers(n_states, size=(n, 130), dtype=np.int8) for n in (600, 257))
    assert (nearest(rows, others) == np.rint(130 * cdist(rows, others, "hamming").min(1))).all()
    assert (nearest(rows) == np.rint(130 * np.sort(cdist(rows, rows, "hamming"))[:, 1])).all()


def test_a_row_counts_by_its_weight_and_is_never_its_own_neighbour():
    data, draws, counts = rows_of("binary", 1, 900), rows_of("binary", 2), np.arange(900) % 3
    weighted = compare(data.with_weights(counts), draws)
    repeated = compare(data[np.arange(900).repeat(counts)], draws)
    np.testing.assert_allclose(weighted.pairs, repeated.pairs, atol=1e-6)
    np.testing.assert_allclose(weighted.means, repeated.means)
    assert weighted.distances.data_to_data.min() > 0


def test_only_the_most_variable_units_are_paired_if_there_are_many(monkeypatch):
    monkeypatch.setattr(comparing, "_MAX_PAIRED", 2)
    rows = np.array([[0, 1, 0, 1], [0, 0, 1, 0], [0, 1, 0, 1], [1, 0, 0, 0]])
    assert compare(rows, rows).pairs[0].tolist() == [0.25]


def test_draws_may_be_a_result_or_its_folder_and_data_may_be_grey(tmp_path):
    options = {"method": "gibbs", "n_chains": 8, "n_draws": 9, "warmup": 0, "progress": False}
    draws = dmt.sample(oracles.random_rbm(6, 2, scale=0.1), out=tmp_path, **options)
    grey = np.random.default_rng(0).random((40, 6))
    expected = compare(grey, draws.states.reshape(-1, 6))
    assert compare(grey, draws).draws == compare(grey, tmp_path).draws == expected.draws
    assert "72 draws with 40 rows" in expected.summary()


def test_rows_that_never_vary_leave_correlations_undefined():
    table = compare(np.ones((5, 1)), np.ones((5, 1))).table().to_pydict()
    assert np.isnan(table["draws"][table["statistic"].index("pairs_pearson")])


@pytest.mark.parametrize(
    ("draws", "message"),
    [
        (np.ones((9, 4)), "3 columns, and draws has 4"),
        (np.ones((2, 3)), "too few rows"),
        (np.full((9, 3), np.nan), "missing"),
        (dmt.Data.from_array(np.ones((9, 3)), columns=list("cba")), "name their columns"),
    ],
)
def test_draws_unlike_the_data_are_refused(draws, message):
    with pytest.raises(dmt.InputError, match=message):
        compare(dmt.Data.from_array(np.ones((9, 3)), columns=list("abc")), draws)


def test_a_few_rows_of_uneven_weight_are_not_their_own_neighbours():
    rng = np.random.default_rng(0)
    rows, others = rng.random((2, 380, 60)) < 0.5
    found = dmt.analysis.compare(
        dmt.Data.from_array(rows).with_weights(rng.random(380) ** 3), others
    )
    for agreement in (found.split, found.draws):
        assert agreement.adversarial_accuracy == pytest.approx(0.5, abs=0.1)
