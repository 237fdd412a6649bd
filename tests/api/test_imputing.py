"""The defaults of `impute`, against enumeration, on rows that leave several modes open."""

from dataclasses import replace

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.api import imputing
from tests import oracles

ROWS = oracles.prototype_rows(600, 60)
N_HIDDEN = 8


@pytest.fixture(scope="module")
def model():
    return dmt.train(ROWS, n_hidden=N_HIDDEN, epochs=30, tempering="trajectory").model


def conditionals(model, rows):
    """By summing over the hidden layer."""
    hidden, missing = oracles.patterns(N_HIDDEN), np.isnan(rows)
    fields = hidden @ model.weights.T + model.visible_bias
    logs = np.nan_to_num(rows) @ fields.T + missing @ np.logaddexp(0, fields).T
    chances = np.exp(logs + hidden @ model.hidden_bias)
    means = chances @ (1 / (1 + np.exp(-fields))) / chances.sum(axis=1, keepdims=True)
    return np.where(missing, means, rows)


@pytest.mark.parametrize("path", ["trajectory", "temperature"])
def test_the_default_ladders_give_the_conditionals_within_their_errors(model, path, monkeypatch):
    runs = []
    monkeypatch.setattr(
        imputing, "sample", lambda *x, **y: runs.append(dmt.sample(*x, **y)) or runs[-1]
    )
    rows = np.where(np.arange(60) < 2, ROWS[:24], np.nan)
    result = dmt.impute(model if path == "trajectory" else replace(model, trajectory=()), rows)
    settings = runs[0].settings
    assert (settings.tempering, settings.n_ladders) == (path, 2 * len(rows))
    assert settings.n_temperatures == (len(model.trajectory) + 1 if path == "trajectory" else 8)

    errors = (result.probabilities - conditionals(model, rows))[result.missing]
    size = np.sqrt(np.mean(errors**2))
    assert result.reliable
    assert size < 0.04
    assert 0.6 < np.sqrt(np.mean(result.standard_errors[result.missing] ** 2)) / size < 1.7
    assert not result.standard_errors[~result.missing].any()
    unconditional = result.probabilities - dmt.exact_expectations(model).visible
    assert np.sqrt(np.mean(unconditional[result.missing] ** 2)) > 0.1


def test_the_errors_of_spins_are_those_of_their_probabilities():
    model = dmt.Ising(np.zeros((40, 40)))
    result = dmt.impute(model, np.full((1, 40), np.nan), method="gibbs", n_draws=200)
    assert result.standard_errors.mean() == pytest.approx(0.5 / np.sqrt(400), rel=0.3)
