import pickle
import subprocess
import sys

import numpy as np
import pytest
from numba import njit

import distributed_mt as dmt
from distributed_mt.models.user_code import compiled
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
    return state.no_such_thing


def copying(state, beta, noise):
    return (noise < 0.5).astype(np.int8)


def silent(state):
    state.sum()


def helped(state):
    return flat(state)


def dividing(state, beta, noise):
    state[0] = noise[0] < 1 / beta


@pytest.mark.parametrize(
    ("functions", "message"),
    [
        ((unseeded, flat), "never from np.random"),
        ((greedy, flat), "n_noise=9"),
        ((spins, flat), "set a unit to -1"),
        ((flip, forbidding), "finite energy"),
        ((flip, untyped), "cannot compile energy"),
        ((flat, flip), r"sweep takes \(state\), but"),
        ((flip, own.energy), r"and 0 parameters.*parameters=\("),
        ((copying, flat), "in place"),
        ((flip, silent), "energy returns nothing"),
        ((flip, helped), "if flat is .* @numba.njit"),
        ((dividing, flat), "sweep raised ZeroDivisionError"),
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


STRENGTH = 1.0


@njit("float64(int64)")
def times_strength(count):
    return STRENGTH + times_strength(count - 1) if count else 0.0


def scaled(state):
    return STRENGTH + times_strength(state.sum())


def test_a_model_keeps_the_globals_that_it_was_made_with_even_in_compiled_helpers(monkeypatch):
    models = []
    for strength in (1.0, 5.0):
        monkeypatch.setitem(globals(), "STRENGTH", strength)
        models.append(dmt.CustomModel(flip, scaled, n_units=2))
    monkeypatch.setitem(globals(), "STRENGTH", 9.0)
    assert [model._free_energy_formula()(np.ones((1, 2)))[0] for model in models] == [3, 15]
    shipped = pickle.loads(pickle.dumps(models[1]._user_code))
    assert compiled(shipped, check_bounds=False).energy_of_one(np.ones(2, np.int8)) == 15


def test_a_module_beside_the_script_is_copied_with_functions_from_a_subfolder(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "beside.py").write_text("SIZE = 7")
    (tmp_path / "lib/own.py").write_text("import beside\ndef size(): return beside.SIZE")
    (tmp_path / "driver.py").write_text(
        "import sys, lib.own\nfrom distributed_mt.models.snapshot import snapshot_of\n"
        "sys.stdout.buffer.write(snapshot_of(lib.own.size))"
    )
    result = subprocess.run(
        [sys.executable, tmp_path / "driver.py"], capture_output=True, check=True
    )
    assert pickle.loads(result.stdout)[0]() == 7


def test_impute_is_refused_in_its_own_name():
    with pytest.raises(dmt.InputError, match=r"^impute does not apply"):
        dmt.impute(own.ring(COUPLINGS), [1, 1, 1, 1, np.nan])
