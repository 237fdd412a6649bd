import warnings
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

import distributed_mt as dmt
from distributed_mt.report.page import reasons_for
from distributed_mt.results import verdict as verdicts
from tests import oracles

MAGNET = dmt.Ising(0.6 * (1 - np.eye(10)))  # single flips never change its sign
ROWS = oracles.prototype_rows(60, 8)


def trained(**options):
    return dmt.train(ROWS, n_hidden=3, epochs=8, batch_size=10, progress=False, **options)


def verdict_on(result):
    return verdicts.judge(result._evidence)


def with_counts(draws, **counts):
    return replace(draws, diagnostics=replace(draws.diagnostics, **counts))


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
    assert (verdict.mixing, bool(draws.doubts)) == (mixing, mixing in ("poor", "doubtful"))
    assert words in " ".join(reasons_for(verdict, str))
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
    assert words in " ".join(reasons_for(verdict, str))


def test_early_success_does_not_hide_late_failure():
    ladder, transitions = trained(betas=[1, 0.5, 0]), trained(method="tt", beta_min=0)
    assert verdict_on(with_metric(ladder, "returns", [900] * 6 + [0, 0])).mixing == "poor"
    assert verdict_on(with_metric(transitions, "acceptance", [0.9] * 6 + [0, 0])).mixing == "poor"


@pytest.mark.parametrize(("ends", "mixing"), [([0.6, 0.5], "good"), ([0.88, 0.5], "unknown")])
def test_a_tuned_ladder_proves_mixing_only_if_it_stayed_hot(ends, mixing):
    run = with_metric(trained(), "beta_min", [0.99] * 6 + ends)
    assert verdict_on(replace(run, settings=run.settings.on_ladder((1, 0.5)))).mixing == mixing


def test_a_run_s_summary_shows_its_doubts():
    good, stuck = trained(betas=[1, 0.5, 0]), trained(betas=[1, 0], n_exchanges=0)
    assert not good.doubts
    assert "Doubt" not in good.summary()
    assert f"Doubt:   {stuck.doubts[0]}" in stuck.summary()
    assert "too few" in with_metric(good, "returns", [900] * 6 + [0, 1]).summary()


@pytest.fixture(scope="module")
def mixed():
    return dmt.sample(MAGNET, n_chains=32, n_temperatures=8, warmup=64, n_draws=600, progress=False)


@pytest.mark.parametrize("returns", [1, 9])
def test_a_handful_of_returns_is_a_doubt_everywhere(mixed, returns):
    assert mixed.log_partition.reliable
    draws = with_counts(mixed, returns=returns)
    (doubt,) = draws.doubts
    assert "too few to weigh modes" in doubt
    assert doubt in draws.summary()
    assert not draws.log_partition.reliable


def test_returns_do_not_hide_a_gap_that_no_swap_crosses(mixed):
    swaps = mixed.diagnostics.swaps.copy()
    swaps[3, 4] = swaps[4, 3] = 0
    assert not with_counts(mixed, swaps=swaps).doubts  # longer swaps still cross it
    swaps[:4, 4:] = swaps[4:, :4] = 0
    (doubt,) = with_counts(mixed, swaps=swaps).doubts
    assert f"between β = {mixed.betas[3]:.3g} and β = {mixed.betas[4]:.3g} in 0% of" in doubt


def test_many_ladders_may_give_few_draws_but_each_needs_a_return():
    options = {"n_chains": 8000, "n_temperatures": 8, "n_draws": 2, "progress": False}
    draws = dmt.sample(MAGNET, warmup=200, **options)
    assert 10 < draws.diagnostics.returns < 1000
    assert np.abs(draws.mean()).max() < 0.1
    assert not draws.doubts
    with pytest.warns(dmt.ReliabilityWarning, match="too few to weigh modes"):
        early = dmt.sample(MAGNET, warmup=0, init=np.ones(10), **options | {"n_draws": 8})
    assert early.diagnostics.returns > 10
    assert early.mean().min() > 0.3


def test_imputation_is_reliable_only_with_enough_returns():
    row = [[np.nan] * 9 + [1]]
    with warnings.catch_warnings(action="error"):
        assert dmt.impute(MAGNET, row, progress=False).reliable
    with pytest.warns(dmt.ReliabilityWarning, match="too few to weigh modes"):
        assert not dmt.impute(MAGNET, row, n_draws=12, progress=False).reliable


def test_r_hat_up_to_is_the_largest():
    model = oracles.random_rbm(300, 2, scale=0.1)
    draws = dmt.sample(model, method="gibbs", n_chains=2, n_draws=16, warmup=0, progress=False)
    r_hats = np.sort(draws.r_hat()[~np.isnan(draws.r_hat())])
    assert r_hats[-1] > r_hats[-2] + 0.002
    assert f"R-hat up to {r_hats[-1]:.3f}" in draws.summary()


def test_a_new_check_is_one_function(mixed, monkeypatch):
    def check_modes(evidence):
        yield verdicts.Finding("poor", f"a mode was lost {evidence.period}", "A mode was lost")

    monkeypatch.setattr(verdicts, "CHECKS", (*verdicts.CHECKS, check_modes))
    draws = replace(mixed)
    assert draws.doubts == ["a mode was lost after warm-up"]
    assert verdict_on(draws).headline == "A mode was lost"
    assert not draws.log_partition.reliable
