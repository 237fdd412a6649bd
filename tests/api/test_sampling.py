import numpy as np
import pyarrow.parquet as pq
import pytest

import distributed_mt as dmt
from distributed_mt.engine.jobs import sampling
from tests import oracles

MODEL = oracles.random_rbm(70, 5, scale=0.3)
SMALL = {"n_chains": 12, "n_temperatures": 4, "n_draws": 30, "warmup": 10, "beta_min": 0.8}


def moment_error(**options):
    """The worst error in first and second moments, from chains that start in the lighter mode."""
    model = oracles.two_mode_rbm()
    draws = dmt.sample(model, n_chains=1000, n_draws=1000, keep="all", init=np.zeros(12), **options)
    visible, p = oracles.joint_states(model)[0], oracles.tempered(model)
    second = draws.expectation(lambda v: v[:, :1] * v)
    return max(
        np.abs(draws.mean() - p @ visible).max(),
        np.abs(second - (p * visible[:, 0]) @ visible).max(),
    )


@pytest.mark.slow_except("fitted-mtw", "uniform-pt")
@pytest.mark.parametrize("method", ["mtw", "mt", "pt"])
@pytest.mark.parametrize("reference", ["uniform", "fitted"])
def test_tempered_moments_of_a_multimodal_model_match_the_exact_ones(method, reference):
    assert moment_error(method=method, reference=reference, n_temperatures=10) < 0.015


def test_untempered_moments_of_that_model_do_not():
    assert moment_error(method="gibbs") > 0.5


def test_draws_have_the_documented_shapes_and_agree_with_each_other():
    draws = dmt.sample(MODEL, keep="all", **SMALL)
    assert draws.states.shape == (3, 30, 70)
    assert draws.weights.shape == draws.all_energies.shape == (3, 30, 4)
    np.testing.assert_array_equal(draws.all_states[:, :, 0], draws.states)
    np.testing.assert_array_equal(draws.all_energies[:, :, 0], draws.energies)
    np.testing.assert_array_equal(np.asarray(draws.final_state), draws.all_states[:, -1])
    np.testing.assert_allclose(draws.weights.sum(axis=2), 1)
    by_hand = np.einsum("ldt,ldtu->u", draws.weights, draws.all_states) / 90
    np.testing.assert_allclose(draws.mean(), by_hand, atol=1e-9)
    np.testing.assert_allclose(draws.expectation(lambda v: v), by_hand, atol=1e-12)
    assert draws.expectation(lambda v: v.sum(axis=1)) == pytest.approx(by_hand.sum())
    assert draws.diagnostics.n_steps == 30


def test_energies_are_the_model_s_whatever_the_reference():
    draws = dmt.sample(MODEL, reference="fitted", **SMALL)
    for state, energy in zip(draws.states[0], draws.energies[0], strict=True):
        assert np.abs(oracles.energy(MODEL, state, oracles.patterns(5)) - energy).min() < 1e-5


def test_what_is_kept_does_not_change_the_mean():
    everything, cold, nothing = (
        dmt.sample(MODEL, keep=k, **SMALL) for k in ("all", "cold", "none")
    )
    np.testing.assert_array_equal(cold.states, everything.states)
    np.testing.assert_array_equal(nothing.mean(), everything.mean())
    with pytest.raises(dmt.InputError, match="keep='all'"):
        cold.expectation(lambda v: v)
    with pytest.raises(dmt.InputError, match="keep='cold'"):
        _ = nothing.states
    with pytest.raises(dmt.InputError, match="one result per row"):
        everything.expectation(lambda v: v.sum())
    unweighted = dmt.sample(MODEL, method="pt", **SMALL)
    np.testing.assert_allclose(
        unweighted.expectation(lambda v: v), unweighted.states.mean(axis=(0, 1))
    )


def test_thinning_and_going_on_from_a_final_state_follow_one_chain():
    whole = dmt.sample(MODEL, **SMALL)
    thinned = dmt.sample(MODEL, **SMALL | {"n_draws": 10, "thin": 3})
    np.testing.assert_array_equal(thinned.states, whole.states[:, 2::3])
    first = dmt.sample(MODEL, **SMALL | {"n_draws": 12})
    rest = dmt.sample(MODEL, init=first.final_state, n_draws=18, warmup=0, beta_min=0.8)
    np.testing.assert_array_equal(np.hstack([first.states, rest.states]), whole.states)


def test_chains_start_where_they_are_told_to():
    starts = np.repeat([[0], [1], [0]], 12, axis=1)
    draws = dmt.sample(oracles.two_mode_rbm(), method="gibbs", n_chains=3, n_draws=1, init=starts)
    np.testing.assert_array_equal(draws.states[:, 0].mean(axis=1).round(), [0, 1, 0])


@pytest.mark.parametrize("method", ["mtw", "mt", "pt"])
@pytest.mark.parametrize("n_temperatures", [1, 6])
def test_energies_in_the_thousands_and_a_single_temperature_give_no_nan(method, n_temperatures):
    model = oracles.random_rbm(40, 30, scale=60)
    draws = dmt.sample(model, method=method, n_temperatures=n_temperatures, n_draws=50, keep="all")
    assert draws.energies.max() < -3000
    for values in (
        draws.all_energies,
        draws.weights,
        draws.mean(),
        draws.diagnostics.effective_chains,
    ):
        assert np.isfinite(values).all()


def test_a_ladder_that_no_chain_crosses_gets_a_warning():
    with pytest.warns(dmt.ReliabilityWarning, match="no chain travelled"):
        dmt.sample(oracles.random_rbm(100, 80, scale=3), betas=[1, 0], n_draws=20)


@pytest.mark.parametrize("keep", ["all", "cold", "none"])
def test_draws_stream_to_parquet_and_open_again(tmp_path, monkeypatch, keep):
    monkeypatch.setattr(sampling, "_BYTES_PER_PART", 1000)
    stored = dmt.sample(MODEL, keep=keep, out=tmp_path, **SMALL)
    assert oracles.same_draws(stored, dmt.sample(MODEL, keep=keep, **SMALL))
    assert oracles.same_draws(dmt.load(tmp_path), stored)
    assert (len(list(tmp_path.glob("draws/*"))) > 2) == (keep != "none")


def test_the_parquet_files_are_plain_tables_under_the_units_own_names(tmp_path):
    model = oracles.random_rbm(3, 2, columns=["weight", "<b>x</b>", "a.b"])
    draws = dmt.sample(model, keep="all", out=tmp_path, **SMALL)
    table = pq.read_table(tmp_path / "draws").to_pydict()
    at = table["ladder_"], table["draw_"], table["temperature_"]
    np.testing.assert_array_equal(table["weight_"], draws.weights[at])
    np.testing.assert_array_equal(
        np.transpose([table[n] for n in model.columns]), draws.all_states[at]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": "hot"}, "cold, all, none"),
        ({"n_draws": 0}, "n_draws=0"),
        ({"init": np.zeros((7, 70))}, "one per ladder"),
        ({"init": np.zeros(3)}, "3 columns"),
        ({"n_draws": 10**12}, r"GB.*set out"),
        ({"n_chains": 5 * 10**8, "keep": "none"}, r"GB.*lower n_chains"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(dmt.InputError, match=message):
        dmt.sample(MODEL, **options)


def test_a_model_that_cannot_be_sampled_accurately_is_refused():
    with pytest.raises(dmt.InputError, match="scale the parameters down"):
        dmt.sample(oracles.random_rbm(5, 5, scale=1e6))


def test_a_final_state_of_another_model_is_refused():
    state = dmt.sample(MODEL, **SMALL).final_state
    for shape in [(69, 5), (70, 4)]:
        with pytest.raises(dmt.InputError, match="does not fit"):
            dmt.sample(oracles.random_rbm(*shape), init=state)


def test_draws_whose_folder_was_replaced_say_so(tmp_path):
    first = dmt.sample(MODEL, out=tmp_path, **SMALL)
    dmt.sample(MODEL, out=tmp_path, overwrite=True, seed=1, **SMALL)
    with pytest.raises(dmt.InputError, match="another run's draws"):
        _ = first.states
