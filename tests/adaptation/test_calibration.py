"""The last step of training on the trajectory."""

from dataclasses import replace

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.adaptation.calibration import calibrated
from distributed_mt.kernels.threads import Threads
from distributed_mt.models.trajectory import without_weights
from tests import oracles
from tests.adaptation.test_newton import rows_in_two_modes, two_modes, uniform_direction
from tests.adaptation.test_population import KINDS, annealer_for, visible_of


def means_of(model):
    states, chances, _ = oracles.enumerated(model)
    return chances @ model.coding.to_bits(states)


def calibration_of(kind, max_populations):
    """A model, the same after calibration, and its errors along two directions before and after."""
    model, rng = oracles.SMALL_MODELS[kind](), np.random.default_rng(0)
    shift = 0.3 * rng.normal(size=model.visible_bias.shape)
    rates = means_of(replace(model, visible_bias=model.visible_bias + shift))
    model = replace(
        model, base_rates=model.coding.means(rates), trajectory=[without_weights(model)]
    )
    directions = np.stack([rates - means_of(model), rng.normal(size=len(rates))]).astype("f4")
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    rows = model.coding.pack(oracles.enumerated(model)[0]).repeat(16, axis=0)
    after = calibrated(model, directions, rows, max_populations, annealer_for(model), Threads())
    return model, after, [np.abs(directions @ (means_of(x) - rates)).max() for x in (model, after)]


@pytest.mark.parametrize("kind", KINDS)
def test_the_model_gets_the_data_s_means_along_the_directions_and_keeps_its_weights(kind):
    model, after, errors = calibration_of(kind, 8)
    assert errors[1] < 0.02 < errors[0] / 2
    np.testing.assert_allclose(after.weights, model.weights, atol=1e-6)
    assert after.trajectory == model.trajectory


def test_modes_that_lie_too_close_together_still_get_the_data_s_shares():
    model, rows = two_modes(0.25), rows_in_two_modes()
    model = replace(model, base_rates=rows.mean(axis=0), trajectory=[two_modes(0.0)])
    direction, packed = uniform_direction(rows.shape[1], 1).vectors, model.coding.pack(rows)
    after = calibrated(model, direction, packed, 8, annealer_for(model), Threads())
    *_, found = annealer_for(after).along([*after.trajectory, after], 20_000)
    assert (visible_of(found).mean(axis=1) > 0.5).mean() == pytest.approx(0.3, abs=0.025)
    assert visible_of(found).mean() > rows.mean() + 0.04  # equal means would need other shares


def test_a_run_too_short_to_afford_it_is_left_alone():
    model, after, _ = calibration_of("binary", 2)
    assert after is model


@pytest.mark.slow
def test_training_ends_with_the_data_s_means_even_at_a_noisy_rate():
    rows, errors = oracles.prototype_rows(400, 40), []

    def note(epoch):
        errors.append(np.abs(dmt.exact_expectations(epoch.model).visible - rows.mean(axis=0)).max())

    options = {"n_hidden": 8, "batch_size": 20, "n_chains": 40, "schedule": "constant"}
    run = dmt.train(
        rows, epochs=40, tempering="trajectory", callback=note, progress=False, **options
    )
    assert errors[-1] < np.median(errors[20:]) / 2
    assert np.abs(dmt.exact_expectations(run.model).visible - rows.mean(axis=0)).max() == errors[-1]
