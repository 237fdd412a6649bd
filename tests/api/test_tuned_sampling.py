"""Ladders that tune themselves in warm-up, and what draws say of their own precision."""

import warnings

import arviz
import numpy as np
import pytest

import distributed_mt as dmt
from tests import oracles

ROUGH = oracles.random_rbm(60, 12, scale=0.7)


def on_or_off(n_visible, n_hidden):
    weights = np.full((n_visible, n_hidden), 1.0)
    return dmt.RBM(weights, -weights.sum(axis=1) / 2 + 1.2 / n_visible, -weights.sum(axis=0) / 2)


MASSES = [0.55, 0.25, 0.15, 0.05]


@pytest.mark.slow_except("RBM(100 visible, 16 hidden)")
@pytest.mark.parametrize(
    "model", [on_or_off(100, 16), oracles.planted_rbm(60, MASSES, 3.0)], ids=repr
)
def test_defaults_weigh_modes_that_gibbs_never_leaves(model):
    exact = dmt.exact_expectations(model).visible
    assert np.abs(dmt.sample(model).mean() - exact).max() < 0.03
    with pytest.warns(dmt.ReliabilityWarning, match="chains disagree"):
        stuck = dmt.sample(model, method="gibbs")
    assert np.abs(stuck.mean() - exact).max() > 0.1


def wide_and_sharp():
    """Two patterns, with 20% and 2% of their bits flipped. Heat hides the second."""
    signs = np.random.default_rng(0).choice([-1, 1], (2, 300))
    wide, sharp = signs * np.log([[0.8 / 0.2], [0.98 / 0.02]])
    lead = np.logaddexp(0, wide).sum() - np.logaddexp(0, sharp).sum()
    return dmt.RBM((sharp - wide)[:, None], wide, [np.log(0.7 / 0.3) + lead])


@pytest.mark.slow_except("RBM(300 visible, 1 hidden)")
@pytest.mark.parametrize(
    "model", [wide_and_sharp(), oracles.planted_rbm(120, MASSES, 3.0)], ids=repr
)
def test_chains_jump_to_modes_that_no_heat_leads_into(model):
    exact, log_z = dmt.exact_expectations(model).visible, dmt.log_partition(model).value
    draws = dmt.sample(model, n_chains=480, warmup=200, n_draws=400, keep="none")
    assert np.abs(draws.mean() - exact).max() < 0.03
    assert not draws.doubts
    for estimate in (draws.log_partition, dmt.log_partition(model, method="ais", tolerance=1)):
        assert estimate.reliable
        assert estimate.lower < log_z < estimate.upper


def test_without_jumps_such_modes_are_beyond_it_and_it_says_so(monkeypatch):
    monkeypatch.setattr("distributed_mt.adaptation.references.find_modes", lambda *_, **__: None)
    model = oracles.planted_rbm(200, MASSES, 3.0)
    with pytest.warns(dmt.ReliabilityWarning, match="ladders disagree"):
        dmt.sample(model, n_chains=240, n_draws=100)
    assert not dmt.log_partition(model, method="ais", n_steps=300).reliable


def test_jumps_go_on_to_the_same_bits_after_an_interrupt(tmp_path, ctrl_c_at):
    model, options = oracles.planted_rbm(60, MASSES, 3.0), {"n_chains": 60, "warmup": 40}
    with ctrl_c_at(55):
        dmt.sample(model, n_draws=40, out=tmp_path, checkpoint_every=0, **options)
    assert oracles.same_draws(dmt.resume(tmp_path), dmt.sample(model, n_draws=40, **options))


def test_a_summary_says_what_its_checks_could_not_have_seen():
    short = dmt.sample(ROUGH, n_chains=10, n_temperatures=10, beta_min=0.85, n_draws=10).summary()
    assert all(words in short for words in ("ends at β = 0.85", "single ladder", "under 50 draws"))
    assert "Caveat" not in dmt.sample(ROUGH, n_chains=60, n_draws=50, warmup=50).summary()
    with pytest.warns(dmt.ReliabilityWarning, match="no other chain"):
        dmt.sample(ROUGH, n_chains=1, n_draws=10)


def rejections(draws):
    gains = -np.diff(draws.betas) * -np.diff(draws.all_energies)
    return 1 - np.exp(np.minimum(gains, 0)).mean(axis=(0, 1))


def test_tuning_evens_the_rejection_rates_out():
    options = {"reference": "uniform", "n_chains": 240, "n_temperatures": 12, "keep": "all"}
    tuned, even = (dmt.sample(ROUGH, n_draws=200, tune=tune, **options) for tune in (True, False))
    assert np.ptp(rejections(tuned)) < 0.1 < 0.15 < np.ptp(rejections(even))


def test_the_number_of_temperatures_grows_with_the_barrier_and_divides_the_chains():
    models = (oracles.random_rbm(60, 12, scale=scale) for scale in (0.01, 0.3, 1.5))
    runs = [dmt.sample(model, n_chains=120, n_draws=1, reference="uniform") for model in models]
    counts = [len(draws.betas) for draws in runs]
    assert 2 == counts[0] < counts[1] < counts[2]
    assert [len(draws.states) for draws in runs] == [120 / count for count in counts]


def test_given_betas_are_honoured_and_tuning_ends_with_the_warm_up():
    assert dmt.sample(ROUGH, betas=[1, 0.2, 0.1], n_draws=1).betas.tolist() == [1, 0.2, 0.1]
    short, long = (dmt.sample(ROUGH, n_chains=60, warmup=100, n_draws=n) for n in (5, 400))
    assert short.settings.betas == long.settings.betas
    rest = dmt.sample(ROUGH, init=short.final_state, warmup=0, n_draws=395)
    np.testing.assert_array_equal(rest.states, long.states[:, 5:])


@pytest.mark.slow_except("90")
@pytest.mark.parametrize("step", [5, 30, 90, 140])
def test_a_run_that_is_interrupted_while_it_tunes_goes_on_to_the_same_bits(
    tmp_path, ctrl_c_at, step
):
    options = {"n_chains": 60, "warmup": 100, "n_draws": 90}
    model = oracles.random_ising(30, scale=0.2)
    with ctrl_c_at(step):
        dmt.sample(model, out=tmp_path, checkpoint_every=0, **options)
    resumed, whole = dmt.resume(tmp_path), dmt.sample(model, **options)
    assert whole.settings.n_temperatures != 20
    assert oracles.same_draws(resumed, whole)
    assert oracles.same_draws(dmt.load(tmp_path), whole)
    np.testing.assert_array_equal(resumed.lowest_state, whole.lowest_state)


@pytest.mark.slow_except("4")
@pytest.mark.parametrize("n_ladders", [1, 4, 40])
def test_standard_errors_are_the_size_of_the_true_errors(n_ladders):
    model = oracles.random_rbm(30, 8, scale=0.6, visible="spin")
    exact, errors, claimed = dmt.exact_expectations(model).visible, [], []
    options = {"betas": [1, 0.7, 0.4, 0.2], "n_chains": 4 * n_ladders, "warmup": 50}
    for seed in range(12):
        draws = dmt.sample(model, n_draws=600, seed=seed, keep="none", **options)
        errors.append(draws.mean() - exact)
        claimed.append(draws.standard_error())
    assert 0.6 < np.sqrt(np.square(errors).mean() / np.square(claimed).mean()) < 1.3


def test_r_hat_and_ess_agree_with_arviz():
    model = dmt.RBM(np.full((30, 4), 0.55), np.full(30, -1.1), np.full(4, -8.25))
    draws = dmt.sample(model, method="gibbs", n_chains=16, n_draws=128, warmup=100)
    moving = draws.states.std(axis=(0, 1)) > 0.2
    states = arviz.convert_to_dataset(draws.states[:, :, moving].astype(float))
    theirs = arviz.rhat(states, method="split")["x"].values
    assert theirs.max() > 1.05
    np.testing.assert_allclose(draws.r_hat()[moving], theirs, rtol=0.015)
    assert 0.4 < np.median(draws.ess()[moving] / arviz.ess(states, method="mean")["x"].values) < 1.5


def test_a_run_that_mixes_raises_no_doubt():
    with warnings.catch_warnings(action="error"):
        draws = dmt.sample(ROUGH, n_chains=240)
    assert not draws.doubts
    assert np.nanmax(draws.r_hat()) < 1.05


@pytest.mark.parametrize("kind", oracles.SMALL_MODELS)
@pytest.mark.parametrize("clamp", [None, {1: 1}], ids=str)
def test_a_ladder_that_reaches_zero_gives_log_z(kind, clamp):
    model = oracles.SMALL_MODELS[kind]()
    z = dmt.sample(model, n_chains=120, warmup=100, n_draws=500, clamp=clamp).log_partition
    assert z.reliable
    assert z.lower < oracles.enumerated(model, clamp)[2] < z.upper < z.lower + 0.1


def test_other_ladders_give_none_and_a_broken_one_is_not_called_reliable():
    assert dmt.sample(ROUGH, beta_min=0.5, n_draws=5).log_partition is None
    assert not dmt.sample(
        oracles.random_rbm(100, 80), betas=[1, 0], n_draws=50
    ).log_partition.reliable
