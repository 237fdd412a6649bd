import numpy as np
import pytest

import distributed_mt as dmt
from tests import oracles
from tests.models import own

COUPLINGS = [0.9, -0.4, 0.7, 0.2, 1.1]
SMALL = {"n_chains": 12, "n_temperatures": 4, "n_draws": 20, "warmup": 5, "keep": "all"}


def as_ising():
    one_way = np.roll(np.diag(COUPLINGS), -1, axis=1)
    return dmt.Ising(one_way + one_way.T)


def test_draws_and_log_z_are_those_of_the_same_model_enumerated():
    model, (states, p, log_z) = own.ring(COUPLINGS), oracles.enumerated(as_ising())
    draws = dmt.sample(model, n_chains=60_000, n_temperatures=3, warmup=30, n_draws=1)
    assert oracles.follows(draws.states[:, 0], states, p)
    assert draws.lowest_energy == pytest.approx(-np.log(p.max()) - log_z)
    assert dmt.log_partition(model).value == pytest.approx(log_z)
    annealed = dmt.log_partition(model, method="ais", n_steps=200)
    assert annealed.lower < log_z < annealed.upper


def test_a_stored_run_opens_without_the_code_and_resumes_only_with_the_same_model(tmp_path):
    model = own.ring(COUPLINGS)
    stored = dmt.sample(model, out=tmp_path, **SMALL)
    assert oracles.same_draws(dmt.load(tmp_path), stored)
    with pytest.raises(dmt.InputError, match="code is never stored"):
        dmt.resume(tmp_path, n_draws=25)
    with pytest.raises(dmt.InputError, match="not the one"):
        dmt.resume(tmp_path, n_draws=25, model=own.ring(COUPLINGS, error=1.01))
    resumed = dmt.resume(tmp_path, n_draws=25, model=own.ring(COUPLINGS))
    assert oracles.same_draws(resumed, dmt.sample(model, **SMALL | {"n_draws": 25}))


def flip(state, beta, noise):
    state[0] = noise[0] < 0.5


def flat(state):
    return 0.0


def unseeded(state, beta, noise):
    for site in range(len(state)):
        state[site] = np.random.random() < 0.5


def greedy(state, beta, noise):
    state[0] = noise[len(state)] < 0.5


def spins(state, beta, noise):
    state[0] = -1


def forbidding(state):
    return np.inf


def untyped(state):
    return {"a": 1, 2: state}


@pytest.mark.parametrize(
    ("functions", "message"),
    [
        ((unseeded, flat), "never from np.random"),
        ((greedy, flat), "n_noise=9"),
        ((spins, flat), "set a unit to -1"),
        ((flip, forbidding), "finite energy"),
        ((flip, untyped), "cannot compile energy"),
        ((flat, flip), "cannot compile sweep"),
        ((flip, 3), "energy is a int"),
    ],
)
def test_mistakes_in_the_functions_are_found_before_any_run(functions, message):
    with pytest.raises(dmt.InputError, match=message):
        dmt.CustomModel(*functions, n_units=9)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"clamp": {0: 1}}, "among its parameters"), ({"reference": "fitted"}, "'uniform'")],
)
def test_options_that_the_sweep_cannot_follow_are_refused(options, message):
    with pytest.raises(dmt.InputError, match=message):
        dmt.sample(own.ring(COUPLINGS), **options)
