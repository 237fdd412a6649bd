from dataclasses import replace

import pytest

import distributed_mt as dmt
from distributed_mt.report import rows, write_report, writing
from tests import oracles

ROWS = oracles.prototype_rows(60, 8)


@pytest.fixture(scope="module")
def run():
    return dmt.train(ROWS, n_hidden=3, epochs=8, batch_size=10, betas=[1, 0.5, 0], progress=False)


@pytest.fixture
def report(tmp_path, undrawn):
    return lambda result, data=ROWS: write_report(
        result, data=data, out=tmp_path / "page.html", overwrite=True, progress=False
    )


def shifted(run):
    return replace(run, model=replace(run.model, visible_bias=run.model.visible_bias + 1))


def test_a_finished_model_that_misses_the_data_s_means_is_doubted(run, report):
    assert report(run).mixing == "good"
    assert report(shifted(run)).mixing == "doubtful"
    assert report(replace(shifted(run), status="running")).mixing == "unknown"


def test_samples_with_uneven_weights_are_still_checked_and_never_vouch(run, report, monkeypatch):
    cooled = rows.cooled

    def with_one_heavy_chain(*arguments, **options):
        particles = cooled(*arguments, **options)
        works = particles.works.copy()
        works[0] += 50
        return replace(particles, works=works)

    monkeypatch.setattr(rows, "cooled", with_one_heavy_chain)
    missed, matched = report(shifted(run)), report(run)
    assert missed.mixing == "doubtful"
    assert missed.headline == "The model's samples do not match the data"
    assert matched.mixing == "unknown"
    assert matched.headline == "The model could not be sampled reliably"


def test_a_model_that_was_not_compared_with_its_data_is_not_vouched_for(run, report, monkeypatch):
    def fail(*_, **__):
        raise dmt.InputError("there is no room for the chains")

    assert report(run, data=None).mixing == "unknown"
    monkeypatch.setattr(writing, "samples_of", fail)
    page = report(run)
    assert page.mixing == "unknown"
    assert "no room for the chains" in page.reasons[0]


def test_draws_that_miss_the_rows_given_are_not_called_mixed(run, report):
    options = {"n_chains": 24, "betas": [1, 0.5, 0], "warmup": 20, "n_draws": 200}
    draws = dmt.sample(run.model, progress=False, **options)
    assert report(draws, data=None).mixing == report(draws).mixing == "good"
    assert report(draws, data=0 * ROWS).headline == "The model's samples do not match the data"
