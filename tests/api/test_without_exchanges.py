"""With `n_exchanges=0` no rejection is measured, so training must not be steered by any."""

import pytest

import distributed_mt as dmt
from tests import oracles

ROWS = oracles.prototype_rows(400, 60)
QUICK = {"epochs": 14, "batch_size": 20, "learning_rate": 0.3, "progress": False}


def test_a_tuned_ladder_stays_as_it_began():
    options = {"n_hidden": 8, "n_chains": 48, "beta_min": 0.1, "reference": "uniform", **QUICK}
    first = dmt.train(ROWS[:20], tune=True, **options | {"epochs": 1}).settings.betas
    assert dmt.train(ROWS, tune=True, n_exchanges=0, **options).settings.betas == first
    assert dmt.train(ROWS, tune=True, **options).settings.betas != first


def test_the_trajectory_is_not_the_default_and_is_refused_if_asked_for():
    options = {"n_hidden": 20, **QUICK, "epochs": 1}
    assert dmt.train(ROWS, **options).settings.tempering == "trajectory"
    assert dmt.train(ROWS, n_exchanges=0, **options).settings.tempering == "temperature"
    with pytest.raises(dmt.InputError, match="n_exchanges=0 attempts none"):
        dmt.train(ROWS, n_exchanges=0, tempering="trajectory", **options)
