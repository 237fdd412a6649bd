"""The Newton step along the leading principal directions."""

from dataclasses import replace

import numpy as np

import distributed_mt as dmt
from distributed_mt.adaptation import newton
from distributed_mt.kernels.threads import Threads
from distributed_mt.learning.principal_directions import Directions
from distributed_mt.learning.start import parameters_of, with_parameters
from distributed_mt.models.trajectory import without_weights
from tests.adaptation.test_population import annealer_for

N_UNITS, N_HIDDEN = 100, 8


def two_modes(weight):
    weights = np.full((N_UNITS, N_HIDDEN), weight)
    return dmt.RBM(weights, -weights.sum(axis=1) / 2, -weights.sum(axis=0) / 2)


def uniform_direction(n_units, scale):
    return Directions(np.full((1, n_units), n_units**-0.5, "f4"), np.array([scale, 1], "f4"))


def rows_in_two_modes():
    rng = np.random.default_rng(0)
    sides = rng.random((newton.N_ROWS, 1)) < 0.3
    return sides ^ (rng.random((newton.N_ROWS, N_UNITS)) < 0.15)


def test_steps_move_the_modes_apart_and_give_them_the_data_s_weights():
    model, rows = two_modes(0.25), rows_in_two_modes()
    directions = uniform_direction(N_UNITS, 0.05), uniform_direction(N_HIDDEN, 0.4)
    annealer, scores = annealer_for(model), []
    *_, found = annealer.along([two_modes(0.0), model], newton.N_ROWS)
    for _ in range(12):
        scores.append(dmt.log_likelihood(model, rows, progress=False).value)
        changes = newton.newton_step(found, directions, model.coding.pack(rows), Threads())
        model = with_parameters(model, tuple(map(np.add, parameters_of(model), changes)))
        *_, found = annealer.towards(found, model)
    truth = N_UNITS * (0.15 * np.log(0.15) + 0.85 * np.log(0.85)) - 0.61
    assert scores[0] + 4 < truth < scores[-1] + 0.3
    assert abs(dmt.exact_expectations(model).visible.mean() - rows.mean()) < 0.04


def test_there_is_none_where_the_gradient_is_hardly_shortened():
    model, rows = two_modes(0.25), rows_in_two_modes()
    directions = uniform_direction(N_UNITS, 0.5), uniform_direction(N_HIDDEN, 0.4)
    found = replace(annealer_for(model).start(without_weights(model), 64), model=model)
    assert newton.newton_step(found, directions, model.coding.pack(rows), Threads()) is None
