"""Spins, categorical units, Ising models and clamps, against enumeration from their definitions."""

from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest

import distributed_mt as dmt
from tests import oracles

SMALL = {"n_chains": 12, "n_temperatures": 4, "n_draws": 20, "warmup": 5}


@pytest.fixture(params=oracles.SMALL_MODELS)
def model(request):
    return oracles.SMALL_MODELS[request.param]()


def some_clamp(model):
    return {0: model.coding.values[-1], 2: model.coding.values[0]}


def as_row(model, clamp):
    return [clamp.get(unit, np.nan) for unit in range(model.n_visible)]


def sharper(model):
    name = "couplings" if isinstance(model, dmt.Ising) else "weights"
    return replace(model, **{name: 1.15 * getattr(model, name)})


@pytest.mark.slow_except(
    "binary-False-fitted", "spin-True-uniform", "categorical-True-fitted", "ising-False-uniform"
)
@pytest.mark.parametrize("reference", ["uniform", "fitted"])
@pytest.mark.parametrize("clamped", [False, True])
def test_draws_follow_the_exact_distribution_and_not_a_sharper_one(model, reference, clamped):
    clamp = some_clamp(model) if clamped else None
    options = {"n_chains": 90_000, "n_temperatures": 3, "warmup": 20, "n_draws": 1}
    draws = dmt.sample(model, clamp=clamp, reference=reference, **options).states[:, 0]
    assert oracles.follows(draws, *oracles.enumerated(model, clamp)[:2])
    assert not oracles.follows(draws, *oracles.enumerated(sharper(model), clamp)[:2])


@pytest.mark.parametrize("clamped", [False, True])
def test_log_z_is_exact_and_annealing_finds_it(model, clamped):
    clamp = some_clamp(model) if clamped else None
    truth = oracles.enumerated(model, clamp)[2]
    assert dmt.log_partition(model, clamp=clamp).value == pytest.approx(truth, abs=1e-10)
    annealed = dmt.log_partition(model, clamp=clamp, method="ais", n_steps=200, n_chains=1000)
    assert annealed.lower < truth < annealed.upper < annealed.lower + 0.1


def test_with_every_unit_clamped_log_z_is_that_state_s_weight(model):
    state = oracles.enumerated(model)[0][7]
    expected = oracles.log_weights(model, state[None])[0]
    assert dmt.log_partition(model, clamp=state).value == pytest.approx(expected)
    assert (dmt.sample(model, clamp=state, **SMALL).states == state).all()


def test_the_likelihood_is_the_weighted_mean_of_the_exact_log_probabilities(model):
    states, p, _ = oracles.enumerated(model)
    assert dmt.log_likelihood(model, states).value == pytest.approx(np.log(p).mean())
    coded = {"visible": model.coding.visible, "alphabet": model.coding.alphabet}
    weighted = dmt.Data.from_array(states, weights=p, **coded)
    assert dmt.log_likelihood(model, weighted).value == pytest.approx(p @ np.log(p))


def test_each_row_of_a_table_of_clamps_gets_its_own_estimates(model):
    clamps = [some_clamp(model), {1: model.coding.values[1]}, {}]
    table = [as_row(model, clamp) for clamp in clamps]
    draws = dmt.sample(model, clamp=table, n_chains=600, n_temperatures=4, keep="all", warmup=20)
    means, products = draws.mean(), draws.expectation(lambda v: v[:, 1] * v[:, 3])
    for row, clamp in enumerate(clamps):
        states, p, _ = oracles.enumerated(model, clamp)
        np.testing.assert_allclose(means[row].ravel(), p @ oracles.inputs(model, states), atol=0.02)
        assert products[row] == pytest.approx(p @ (states[:, 1] * states[:, 3]), abs=0.03)
    assert (draws.all_states[0::3, :, :, 0] == clamps[0][0]).all()


@pytest.mark.slow_except("categorical")
def test_imputed_probabilities_are_the_exact_conditional_ones(model):
    clamp, complete = some_clamp(model), oracles.enumerated(model)[0][5]
    result = dmt.impute(model, [complete, as_row(model, clamp)], n_draws=10_000)
    states, p, _ = oracles.enumerated(model, clamp)
    exact = p @ np.maximum(oracles.inputs(model, states), 0)
    np.testing.assert_allclose(result.probabilities[1].ravel(), exact, atol=0.02)
    by_state = exact.reshape(model.n_visible, -1)
    likeliest = by_state.argmax(axis=1) if model.coding.alphabet else (exact > 0.5).astype(int)
    filled = [complete, np.take(model.coding.values, likeliest)]
    np.testing.assert_array_equal(np.asarray(result.filled), filled)
    assert result.missing.sum(axis=1).tolist() == [0, model.n_visible - 2]


@pytest.mark.parametrize("clamped", [False, True])
def test_energies_are_those_of_the_model(model, clamped):
    table = [as_row(model, some_clamp(model)), as_row(model, {}), as_row(model, {1: 1})]
    draws = dmt.sample(model, reference="fitted", clamp=table if clamped else None, **SMALL)
    states, energies = draws.states.reshape(60, -1), draws.energies.reshape(60, 1)
    if isinstance(model, dmt.Ising):
        possible = -oracles.log_weights(model, states)[:, None]
    else:
        v, hidden = oracles.inputs(model, states), oracles.patterns(3)
        fields = v @ model.weights.reshape(-1, 3) + model.hidden_bias
        possible = -fields @ hidden.T - (v @ model.visible_bias.ravel())[:, None]
    assert np.abs(possible - energies).min(axis=1).max() < 1e-5


def test_a_clamped_run_is_stored_opened_and_extended_to_the_same_bits(model, tmp_path):
    table = [as_row(model, some_clamp(model)), as_row(model, {}), as_row(model, {1: 1})]
    options = {"clamp": table, "keep": "all", **SMALL}
    stored = dmt.sample(model, out=tmp_path, **options)
    opened = dmt.load(tmp_path)
    assert oracles.same_draws(opened, stored)
    assert opened.model.fingerprint() == model.fingerprint()
    longer = dmt.sample(model, **options | {"n_draws": 31})
    assert oracles.same_draws(dmt.resume(tmp_path, n_draws=31), longer)


def test_draws_keep_their_names_and_symbols_in_every_file(model, tmp_path):
    model = replace(model, columns=[f"site {n}" for n in range(model.n_visible)])
    draws = dmt.sample(model, out=tmp_path / "run", **SMALL)
    table = pq.read_table(tmp_path / "run" / "draws").to_pydict()
    column = draws.states[table["ladder"], table["draw"], 1]
    symbols = model.coding.alphabet
    assert table["site 1"] == [symbols[n] if symbols else n for n in column]
    dmt.write_data(draws.to_data(), tmp_path / "draws.csv")
    from_folder = dmt.log_likelihood(model, tmp_path / "run" / "draws")
    assert dmt.log_likelihood(model, tmp_path / "draws.csv").value == pytest.approx(
        from_folder.value
    )
    with pytest.raises(dmt.InputError, match="put the columns in the model's order"):
        dmt.log_likelihood(replace(model, columns=model.columns[::-1]), tmp_path / "draws.csv")


def test_a_run_goes_on_from_its_final_state_or_from_its_values(model):
    whole, first = dmt.sample(model, **SMALL), dmt.sample(model, **SMALL | {"n_draws": 8})
    rest = dmt.sample(model, init=first.final_state, n_draws=12, warmup=0)
    np.testing.assert_array_equal(np.hstack([first.states, rest.states]), whole.states)
    np.testing.assert_array_equal(np.asarray(first.final_state)[:, 0], first.states[:, -1])
    assert dmt.sample(model, init=np.asarray(first.final_state), **SMALL).n_draws == 20


@pytest.mark.parametrize(
    "model",
    [
        oracles.random_potts(45, 5, 70, scale=0.3),
        oracles.random_rbm(130, 70, scale=0.2, visible="spin"),
        oracles.random_ising(130, scale=0.1),
    ],
    ids=repr,
)
def test_threads_and_the_absence_of_a_cache_change_no_bit(model, monkeypatch):
    rng = np.random.default_rng(0)
    table = np.where(rng.random((5, model.n_visible)) < 0.5, np.nan, 1)
    options = {**SMALL, "n_chains": 700, "keep": "all", "clamp": table, "reference": "fitted"}
    expected = dmt.sample(model, n_workers=1, **options)
    assert oracles.same_draws(dmt.sample(model, n_workers=3, **options), expected)
    monkeypatch.setattr("distributed_mt.engine.ensemble.FIELD_CACHE_BYTES", 0)
    assert oracles.same_draws(dmt.sample(model, n_workers=2, **options), expected)
