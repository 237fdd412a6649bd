"""Reports, plots and summaries of runs on the trajectory."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import distributed_mt as dmt
from distributed_mt import report
from distributed_mt.report import rows, sections
from tests import oracles
from tests.report.test_comparison import shifted
from tests.report.test_plots import titled

ROWS = oracles.prototype_rows(200, 30)
OF_HEAT = re.compile(r"β|beta|temperature|\bhot|\bcold\b|\bcool", re.IGNORECASE)


@pytest.fixture(scope="module")
def run():
    return dmt.train(
        ROWS, n_hidden=6, epochs=30, batch_size=50, validation=ROWS[:40], tempering="trajectory",
        progress=False,
    )  # fmt: skip


@pytest.fixture(scope="module")
def draws(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("draws")
    dmt.sample(run.model, n_chains=200, warmup=30, n_draws=120, out=folder, progress=False)
    return dmt.load(folder)


@pytest.fixture
def page_on(tmp_path, undrawn):
    return lambda result: report.write_report(
        result, data=ROWS, out=tmp_path / "page.html", overwrite=True, progress=False
    )


def test_the_likelihood_of_each_epoch_is_shown(run, page_on):
    curves, last = (
        titled(report.plot_learning(run), "Likelihood").lines,
        run.metrics.to_pylist()[-1],
    )
    text = Path(page_on(run).out).read_text("utf-8")
    for line, name in zip(curves, ("likelihood", "validation_likelihood"), strict=True):
        assert line.get_ydata().tolist() == run.metrics[name].to_pylist()
        assert f"{last[name]:.2f}" in text
        assert f"{last[name]:.2f}" in run.summary()


def test_the_ladder_s_plots_show_the_rungs(run, draws):
    laid = titled(report.plot_ladder(run), "Rungs").lines[0].get_ydata()
    assert laid.tolist() == run.metrics["n_rungs"].to_pylist()
    sizes = titled(report.plot_ladder(draws), "The trajectory").lines[0].get_ydata()
    assert (len(sizes), sizes[-1]) == (laid[-1] + 1, 0)
    with pytest.raises(dmt.InputError, match="only with the reservoir"):
        report.plot_swaps(run)


@pytest.mark.parametrize("name", ["run", "draws"])
def test_nothing_speaks_of_heat(name, request, page_on):
    from matplotlib.figure import Figure
    from matplotlib.text import Text

    result = request.getfixturevalue(name)
    page = page_on(result)
    assert (page.mixing, set(page.missing) - {"swaps", "paths"}) == ("good", set())
    # The option keep="cold" has one name on both paths.
    texts = [Path(page.out).read_text("utf-8").replace(">cold<", ""), result.summary()]
    for section in sections.sections_of(result, "no samples", "no data"):
        for panel in section.panels:
            panel.draw(axes := Figure().add_subplot())
            texts += [panel.description, *(text.get_text() for text in axes.findobj(Text))]
    assert "rung (0 is the model)" in texts
    assert not OF_HEAT.findall(" ".join(texts))


def test_samples_are_drawn_along_the_trajectory_and_weigh_the_modes_rightly(run):
    samples = rows.samples_of(run, data=rows.rows_of(dmt.Data.from_array(ROWS)))
    exact = dmt.exact_expectations(run.model).visible
    assert "along the model's trajectory" in samples.origin
    assert not samples.has_uneven_weights
    np.testing.assert_allclose([samples.rates, samples.bits.mean(axis=0)], [exact] * 2, atol=0.05)


def test_populations_that_disagree_on_log_z_are_still_checked_and_never_vouch(
    run, page_on, monkeypatch
):
    annealed = rows.along_trajectory

    def with_one_heavy_population(*arguments, **options):
        first, *others = annealed(*arguments, **options)
        return [replace(first, log_z=first.log_z + 20), *others]

    monkeypatch.setattr(rows, "along_trajectory", with_one_heavy_population)
    missed, matched = page_on(shifted(run)), page_on(run)
    assert missed.mixing == "doubtful"
    assert missed.headline == "The model's samples do not match the data"
    assert matched.mixing == "unknown"
    assert matched.headline == "The model could not be sampled reliably"


@pytest.mark.parametrize(
    ("metric", "value", "mixing"),
    [("missed_share", 0.3, "poor"), ("log_partition_drift", -4.0, "doubtful")],
)
def test_the_page_and_the_summary_have_the_run_s_doubts(run, page_on, metric, value, mixing):
    place, values = run.metrics.column_names.index(metric), pa.array([value] * run.kept_epoch)
    doubted = replace(run, metrics=run.metrics.set_column(place, metric, values))
    (doubt,), page = doubted.doubts, page_on(doubted)
    assert page.mixing == mixing
    assert page.reasons[0].lower() == f"{doubt.lower()}."
    assert doubt in doubted.summary()
