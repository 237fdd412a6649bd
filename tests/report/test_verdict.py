from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

import distributed_mt as dmt
from distributed_mt.report.rows import rows_of, samples_of
from distributed_mt.report.verdict import verdict_on
from tests import oracles

MAGNET = dmt.Ising(0.6 * (1 - np.eye(10)))  # single flips never change its sign
ROWS = oracles.prototype_rows(60, 8)


def trained(**options):
    return dmt.train(ROWS, n_hidden=3, epochs=8, batch_size=10, progress=False, **options)


def with_metric(run, name, values):
    place = run.metrics.column_names.index(name)
    return replace(run, metrics=run.metrics.set_column(place, name, pa.array(values)))


@pytest.mark.parametrize(
    ("options", "mixing", "words"),
    [
        ({"n_temperatures": 8}, "good", "β = 0, where a chain forgets"),
        ({"n_temperatures": 8, "n_draws": 12}, "doubtful", "too few to weigh modes"),
        ({"betas": [1, 0.9]}, "poor", "ladders disagree"),
        ({"betas": [1, 0.9], "init": np.ones(10)}, "unknown", "so short a ladder"),
        ({"betas": [1, 0.8], "init": np.ones(10)}, "unknown", "nothing tested whether"),
        ({"betas": [1, 0], "n_exchanges": 0}, "poor", "No chain travelled"),
        ({"method": "gibbs"}, "poor", "chains disagree"),
        ({"method": "gibbs", "init": np.ones(10)}, "unknown", "all stuck in the same mode"),
    ],
)
def test_draws_from_a_magnet_are_called_good_only_if_they_change_sign(options, mixing, words):
    draws = dmt.sample(MAGNET, n_chains=32, warmup=64, progress=False, **{"n_draws": 600} | options)
    verdict = verdict_on(draws)
    assert (verdict.mixing, bool(draws.doubts)) == (mixing, mixing == "poor")
    assert words in " ".join(verdict.reasons)
    shares_up = (draws.states.sum(axis=2) > 0).mean(axis=1)
    assert mixing != "good" or (np.abs(shares_up - 0.5) < 0.25).all()


@pytest.mark.parametrize(
    ("options", "mixing", "words"),
    [
        ({"betas": [1, 0.5, 0]}, "good", "in the last 2 epochs"),
        ({"betas": [1, 0.99]}, "unknown", "ends at β = 0.99"),
        ({"betas": [1, 0], "n_exchanges": 0}, "poor", "No exchanges were attempted"),
        ({"method": "pcd"}, "unknown", "not tempered"),
        ({"method": "cd"}, "unknown", "restart from the data"),
        ({"method": "fpcd"}, "unknown", "Fast weights"),
        ({"method": "tt"}, "unknown", "up to β = 0.9 and back"),
        ({"method": "tt", "beta_min": 0}, "good", "were accepted"),
    ],
)
def test_each_method_of_training_is_told_what_it_can_know(options, mixing, words):
    verdict = verdict_on(trained(**options))
    assert verdict.mixing == mixing
    assert words in " ".join(verdict.reasons)


def test_early_success_does_not_hide_late_failure():
    ladder, transitions = trained(betas=[1, 0.5, 0]), trained(method="tt", beta_min=0)
    assert verdict_on(with_metric(ladder, "returns", [900] * 6 + [0, 0])).mixing == "poor"
    assert verdict_on(with_metric(transitions, "acceptance", [0.9] * 6 + [0, 0])).mixing == "poor"


@pytest.mark.parametrize(("ends", "mixing"), [([0.6, 0.5], "good"), ([0.88, 0.5], "unknown")])
def test_a_tuned_ladder_proves_mixing_only_if_it_stayed_hot(ends, mixing):
    run = with_metric(trained(), "beta_min", [0.99] * 6 + ends)
    assert verdict_on(replace(run, settings=run.settings.on_ladder((1, 0.5)))).mixing == mixing


def test_a_finished_model_that_misses_the_data_s_means_is_doubted():
    run, data = trained(betas=[1, 0.5, 0]), rows_of(dmt.Data.from_array(ROWS))
    assert verdict_on(run, samples_of(run), data).mixing == "good"
    run = replace(run, model=replace(run.model, visible_bias=run.model.visible_bias + 1))
    assert verdict_on(run, samples_of(run), data).mixing == "doubtful"
    assert verdict_on(replace(run, status="running"), samples_of(run), data).mixing == "good"
