"""The pictures of analyses, and reports on continuous units."""

import io
from dataclasses import replace

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt import report
from distributed_mt.data.focus import Focus
from distributed_mt.report.rows import rows_of, samples_of
from distributed_mt.report.sections import sections_of
from tests import oracles, quadrature
from tests.report.test_plots import titled

GIBBS = {"method": "gibbs", "n_chains": 20, "n_draws": 5, "warmup": 0, "progress": False}


def protein(n_sites):
    """Unit 1 couples the third site to the last but one, and unit 2 looks only for gaps."""
    weights = 0.01 * np.random.default_rng(0).normal(size=(n_sites, 5, 3))
    weights[[2, -2], 0, 1], weights[:2, -1, 2] = 2, 3
    focus = Focus("wild/101-999", "A" * n_sites, range(n_sites))
    return dmt.RBM(weights, weights[..., 0], np.zeros(3), alphabet="ACDE-", focus=focus)


def ticks(axis):
    return {x.get_position()[0]: x.get_text() for x in axis.get_ticklabels()}


def test_logos_are_of_the_chosen_or_the_strongest_units_in_residue_numbers():
    (axes,) = report.plot_filters(protein(12), top=1).axes
    assert axes.get_title("left").startswith("Hidden unit 1")
    assert ticks(axes.xaxis) == {4: "105", 9: "110"}
    titles = [x.get_title("left")[:13] for x in report.plot_filters(protein(12), units=[2, 0]).axes]
    assert titles == ["Hidden unit 2", "Hidden unit 0"]


def test_the_logo_of_a_long_sequence_has_its_strongest_sites():
    labels = ticks(report.plot_filters(protein(150), top=1).axes[0].xaxis).values()
    assert len(labels) == 50
    assert {"103", "249"} <= set(labels)


def test_inputs_are_a_histogram_over_the_data():
    model, rows = protein(12), np.random.default_rng(0).integers(5, size=(200, 12))
    shares, edges, _ = report.plot_inputs(model, data=rows, units=[1]).axes[0].patches[0].get_data()
    expected = np.histogram(dmt.analysis.hidden_inputs(model, rows)[:, 1], edges)[0]
    np.testing.assert_allclose(200 * shares, expected)
    assert expected.sum() == 200


def test_the_contact_map_marks_the_best_pairs_by_whether_they_are_known():
    known = np.zeros((12, 12))
    known[10, 2] = 1
    figure = report.plot_contacts(protein(12), data=["ACDEACDEACDE"], top=2, known=known)
    figure.savefig(io.BytesIO(), format="png", dpi=20)
    _, right, wrong = titled(figure, "The best 2 pairs: 50% are known").lines
    assert right.get_xydata().tolist() == [[2, 10], [10, 2]]
    assert len(wrong.get_xydata()) == 2


@pytest.mark.parametrize(
    ("plot", "options", "message"),
    [
        (report.plot_filters, {"units": [3]}, "from 0 to 2"),
        (report.plot_filters, {"units": [0], "top": 1}, "only one of them"),
        (report.plot_inputs, {}, "pass data="),
        (report.plot_contacts, {"data": ["A" * 12], "known": np.eye(3)}, "12 × 12"),
        (report.plot_comparison, {}, "not a comparison"),
    ],
)
def test_a_wrong_request_for_a_picture_is_refused(plot, options, message):
    with pytest.raises(dmt.InputError, match=message):
        plot(protein(12), **options)


def test_only_sequences_get_contacts_in_their_report():
    def names(model):
        draws = dmt.sample(model, **GIBBS)
        return {x.name for x in sections_of(draws, samples_of(draws), "none") if x.panels}

    assert names(protein(12)) - names(oracles.random_rbm(12, 3)) == {"contacts"}


@pytest.mark.parametrize(("visible", "hidden"), [("gaussian", "binary"), ("categorical", "drelu")])
def test_a_continuous_model_s_samples_have_its_means(visible, hidden):
    model = quadrature.small_rbm(visible, hidden)
    solution, means = quadrature.solved(model), model.coding.means(samples_of(model).rates)
    expected = solution.chances @ solution.features
    spreads = np.sqrt(solution.chances @ np.square(solution.features - expected))
    assert (np.abs(means.ravel() - expected) < 0.2 * spreads).all()


@pytest.fixture(scope="module")
def measured():
    rng = np.random.default_rng(0)
    levels = rng.normal(size=(200, 2)) + rng.choice([-1, 1], (200, 1))
    values = np.column_stack([quadrature.ORIGIN + quadrature.SCALE * levels, np.full(200, 7)])
    data = dmt.Data.from_array(values, visible="gaussian", columns=["$\\frac{$", "b", "c"])
    return data, dmt.train(data, n_hidden=2, epochs=10, batch_size=20, progress=False)


def test_real_values_are_drawn_in_their_own_units_under_their_own_names(measured):
    data, run = measured
    figure = report.plot_samples(run, data=data)
    figure.savefig(io.BytesIO(), format="png", dpi=20)
    for shares, edges, _ in (x.get_data() for x in titled(figure, "$\\frac{$").patches):
        assert shares @ (edges[1:] + edges[:-1]) / 2 == pytest.approx(100, abs=2)
    assert rows_of(data).bits.max() == np.asarray(data).max()


def test_real_means_are_judged_in_standard_deviations(measured, tmp_path, undrawn):
    data, run = measured
    options = {"out": tmp_path / "page.html", "overwrite": True, "progress": False}
    page = report.write_report(run, data=data, **options)
    assert (page.mixing, set(page.missing)) == ("good", {"swaps", "paths"})
    moved = dmt.Data.from_array(np.asarray(data) + np.array([0, 0.02, 0]), visible="gaussian")
    page = report.write_report(run, data=moved, **options)
    assert page.mixing == "doubtful"
    assert "standard deviations" in page.reasons[0]


def test_images_of_real_values_span_black_to_white():
    model = replace(quadrature.small_rbm("gaussian", "binary"), image_shape=(1, 2))
    sheet = titled(report.plot_samples(dmt.sample(model, **GIBBS)), "Samples").images[0].get_array()
    assert (sheet.min(), sheet.max()) == (0, 1)
