"""A ladder that follows the model."""

import numpy as np
import pytest

import distributed_mt as dmt
from tests import oracles

CLUSTERED = oracles.prototype_rows(400, 60)
QUICK = {"n_hidden": 8, "epochs": 14, "batch_size": 20, "learning_rate": 0.3}


def test_the_ladder_heats_up_as_clusters_form_and_not_on_data_without_them():
    first, *_, last = dmt.train(CLUSTERED, **QUICK).metrics.to_pylist()
    assert first["n_temperatures"] < 10 <= last["n_temperatures"]
    assert last["beta_min"] < 0.5
    plain = dmt.train(np.random.default_rng(0).random((400, 60)) < 0.3, **QUICK)
    assert plain.settings.n_temperatures == 2
    assert plain.diagnostics.effective_chains > 70


def test_what_is_given_stays():
    assert set(
        dmt.train(CLUSTERED, n_temperatures=4, **QUICK).metrics["n_temperatures"].to_pylist()
    ) == {4}
    assert dmt.train(CLUSTERED, betas=[1, 0.9], **QUICK).settings.betas == (1, 0.9)
    spaced = dmt.train(CLUSTERED, beta_min=0.1, tune=True, **QUICK).settings.betas
    assert spaced[-1] == 0.1
    assert np.ptp(np.diff(spaced)) > 0.005


@pytest.mark.slow_except("270")
@pytest.mark.parametrize("step", [127, 270])
def test_a_tuned_run_with_every_memory_goes_on_to_the_same_bits(tmp_path, ctrl_c_at, step):
    options = {**QUICK, "optimiser": "adam", "learning_rate": 0.03, "momentum": 0.5}
    with ctrl_c_at(step):
        dmt.train(CLUSTERED, out=tmp_path, checkpoint_every=0, **options)
    resumed, whole = (
        dmt.resume(tmp_path, data=CLUSTERED),
        dmt.train(CLUSTERED, n_workers=1, **options),
    )
    assert oracles.same_run(resumed, whole)
    assert dmt.load(tmp_path).settings == whole.settings


@pytest.mark.slow
def test_defaults_learn_the_weights_of_distant_clusters_and_pcd_does_not():
    rng, masses = np.random.default_rng(0), [0.4, 0.3, 0.15, 0.1, 0.05]
    patterns = rng.random((5, 200)) < 0.5
    rows = patterns[rng.choice(5, 5000, p=masses)] ^ (rng.random((5000, 200)) < 0.05)
    flips = (rows[4000:, None] != patterns).sum(axis=2)
    truth = np.log((masses * 0.05**flips * 0.95 ** (200 - flips)).sum(axis=1)).mean()
    tempered, plain = (
        dmt.train(rows[:4000], n_hidden=14, n_chains=100, epochs=100, method=method).model
        for method in ("mtw", "pcd")
    )
    assert dmt.log_likelihood(tempered, rows[4000:]).value > truth - 3
    assert dmt.log_likelihood(plain, rows[4000:]).value < truth - 3
    exact = dmt.exact_expectations(tempered).visible
    assert np.abs(dmt.sample(tempered).mean() - exact).max() < 0.03
