import io
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

import distributed_mt as dmt
from distributed_mt import report
from distributed_mt.report.rows import samples_of
from tests import oracles


@pytest.fixture(scope="module")
def draws():
    model = oracles.random_ising(12, scale=0.3)
    model = replace(model, image_shape=(3, 4))
    return dmt.sample(model, n_chains=12, n_temperatures=6, n_draws=80, warmup=0, progress=False)


def titled(figure, title):
    (axes,) = (axes for axes in figure.axes if axes.get_title("left").startswith(title))
    return axes


def heights(axes):
    return [bar.get_height() for bar in axes.patches]


def test_the_plots_of_a_ladder_hold_its_diagnostics(draws):
    mixing, ladder, swaps = draws.diagnostics, report.plot_ladder(draws), report.plot_swaps(draws)
    assert isinstance(ladder, Figure)
    assert ladder.canvas.manager is None  # pyplot does not know of it
    assert titled(ladder, "The ladder").lines[0].get_ydata().tolist() == draws.betas.tolist()
    assert heights(titled(ladder, "Exchanges")) == mixing.acceptance_by_temperature.tolist()
    assert (
        titled(swaps, "Swap matrix").images[0].get_array().tolist() == mixing.swap_matrix.tolist()
    )
    neighbours = 2 * np.trace(mixing.swap_matrix, 1) / mixing.swap_matrix.sum()
    assert heights(titled(swaps, "Jump sizes"))[0] == pytest.approx(neighbours)
    assert heights(report.plot_weights(draws).axes[0]) == mixing.weight_by_temperature.tolist()
    assert report.plot_paths(draws).axes[0].lines[0].get_ydata().tolist() in mixing.paths.T.tolist()
    widths = [bar.get_width() for bar in report.plot_timing(draws).axes[0].patches]
    assert sum(widths) == pytest.approx(draws.timing.total)


def test_traces_and_images_are_the_cold_draws(draws):
    traces = report.plot_traces(draws)
    highest = draws.energies[draws.energies.mean(axis=1).argmax()]
    assert traces.axes[0].lines[-1].get_ydata().tolist() == highest.tolist()
    lowest = draws.states[draws.states.mean(axis=(1, 2)).argmin()]
    np.testing.assert_allclose(traces.axes[2].lines[0].get_ydata(), lowest.mean(axis=1))
    sheet = titled(report.plot_samples(draws), "Samples").images[0].get_array()
    assert (2 * sheet[1:4, 1:5] - 1).ravel().tolist() == draws.states[0, 0].tolist()


def test_moments_are_in_the_units_own_terms(draws):
    rows = draws.states.reshape(-1, 12)
    figure = report.plot_samples(draws, data=rows)
    theirs, ours = titled(figure, "Pair covariances").lines[1].get_data()
    np.testing.assert_allclose(ours, theirs, atol=1e-5)
    assert theirs.max() == pytest.approx(np.triu(np.cov(rows.T, ddof=0), 1).max(), abs=1e-5)
    assert titled(figure, "Means").lines[1].get_ydata().max() == pytest.approx(draws.mean().max())


def test_learning_curves_come_from_a_folder_too(tmp_path):
    rows = oracles.prototype_rows(40, 6)
    run = dmt.train(rows, n_hidden=2, epochs=3, validation=rows[:9], out=tmp_path, progress=False)
    curves = titled(report.plot_learning(tmp_path), "Pseudo-likelihood").lines
    for line, name in zip(curves, ("", "validation_"), strict=True):
        assert line.get_ydata().tolist() == run.metrics[f"{name}pseudo_likelihood"].to_pylist()


def test_a_model_s_samples_weigh_its_modes_rightly():
    model = oracles.random_rbm(10, 3, scale=2.0)
    samples = samples_of(model)
    exact = dmt.exact_expectations(model).visible
    assert samples.n_effective > 250
    np.testing.assert_allclose([samples.rates, samples.bits.mean(axis=0)], [exact] * 2, atol=0.06)


@pytest.mark.parametrize("alphabet", ["A$-", ["$a$", "$\\frac{$", "<b>"]])
def test_symbols_are_drawn_as_they_are_in_logos_and_in_heat_maps(alphabet):
    figure = report.plot_filters(oracles.random_potts(4, 3, 1, alphabet=alphabet))
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    axes = figure.axes[0]
    if isinstance(alphabet, str):
        assert len(axes.collections[0].get_paths()) > 8
    else:
        assert [label.get_text() for label in axes.get_yticklabels()] == alphabet


def test_a_plot_that_does_not_apply_says_why(draws):
    for plot, source, reason in (
        (report.plot_learning, draws, "sampling learns nothing"),
        (report.plot_filters, draws, "no hidden units"),
        (report.plot_samples, draws.model, "give the result of sample"),
        (report.plot_ladder, draws.model, "only a model"),
        (report.plot_paths, [], r"\[\] is not a run"),
    ):
        with pytest.raises(dmt.InputError, match=reason):
            plot(source)
