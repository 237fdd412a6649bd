import arviz
import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.results.grouping import group_sizes, groups_of

pytestmark = pytest.mark.filterwarnings(
    "ignore::distributed_mt.ReliabilityWarning", "ignore:More chains"
)

MAGNET = dmt.Ising(np.full((12, 12), 0.25))  # Gibbs sampling all but never turns it over
SIGNS = {
    "halves": lambda count: np.arange(count) < count // 2,
    "alternating": lambda count: np.arange(count) % 2,
    "sixteens": lambda count: np.arange(count) // 16 % 2,
    "random": lambda count: np.random.default_rng(0).random(count) < 0.5,
    "stray": lambda count: np.arange(count) == 21,
    "alike": np.ones,
}


def started(pattern, count, n_draws=64, **options):
    init = np.outer(2 * SIGNS[pattern](count).astype(int) - 1, np.ones(12, int))
    return dmt.sample(
        MAGNET, method="gibbs", n_chains=count, init=init, n_draws=n_draws, warmup=5, seed=0,
        **options,
    )  # fmt: skip


def arviz_r_hat(draws):
    states = arviz.convert_to_dataset(draws.states.astype(float))
    return arviz.rhat(states, method="split")["x"].values


def error_by_chain(draws):
    return draws.states.mean(axis=1).std(axis=0, ddof=1) / len(draws.states) ** 0.5


@pytest.mark.parametrize("pattern", SIGNS)
@pytest.mark.parametrize("count", [32, 64, 600])
def test_r_hat_is_that_of_arviz_however_the_chains_started(pattern, count):
    draws = started(pattern, count)
    np.testing.assert_allclose(draws.r_hat(), arviz_r_hat(draws), rtol=1e-9)
    assert (draws.standard_error() >= error_by_chain(draws) - 1e-12).all()
    assert any("disagree" in doubt for doubt in draws.doubts) == (pattern != "alike")


def test_the_largest_r_hat_is_printed_and_a_few_stuck_units_among_many_are_a_doubt():
    couplings = np.zeros((1000, 1000))
    couplings[:4, :4] = 1.5
    draws = dmt.sample(dmt.Ising(couplings), method="gibbs", n_chains=16, n_draws=64, seed=0)
    assert np.quantile(draws.r_hat(), 0.99) < 1.1
    assert f"R-hat up to {draws.r_hat().max():.2f})" in draws.doubts[0]
    assert f"R-hat up to {draws.r_hat().max():.3f}" in draws.summary()


def test_r_hat_stays_close_when_the_middle_is_not_the_end_of_a_batch():
    draws = started("halves", 32, n_draws=301)
    np.testing.assert_allclose(draws.r_hat(), arviz_r_hat(draws), rtol=0.03)


@pytest.mark.parametrize("pattern", SIGNS)
def test_chains_that_are_too_many_to_keep_apart_still_show_their_disagreement(pattern):
    draws = started(pattern, 4096)
    assert draws.settings.n_groups == 1024
    # The variance within a chain comes from rare flips, and only 256 chains are watched for them.
    np.testing.assert_allclose(draws.r_hat(), arviz_r_hat(draws), rtol=0.25)
    np.testing.assert_allclose(draws.standard_error(), error_by_chain(draws), rtol=0.15)


def test_groups_depend_on_neither_the_worker_nor_the_clamp():
    clamp = np.full((3, 12), np.nan)
    settings = dmt.sample(
        MAGNET, method="gibbs", n_chains=6000, clamp=clamp, n_draws=1, warmup=0
    ).settings
    whole = groups_of(settings, range(6000))
    parts = [groups_of(settings, part) for part in (range(1001), range(1001, 6000))]
    assert np.array_equal(whole, np.concatenate(parts))
    assert np.array_equal(whole % 3, np.arange(6000) % 3)
    assert np.array_equal(np.bincount(whole, minlength=3072)[1::3], group_sizes(settings))


def test_pooled_chains_give_the_same_errors_after_a_resume(tmp_path):
    started("halves", 2048, n_draws=27, keep="none", out=tmp_path / "run")
    resumed, whole = dmt.resume(tmp_path / "run", n_draws=50), started("halves", 2048, n_draws=50)
    assert np.array_equal(resumed.r_hat(), whole.r_hat(), equal_nan=True)
    assert np.array_equal(resumed.standard_error(), whole.standard_error())
