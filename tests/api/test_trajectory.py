"""Training, sampling and annealing along the trajectory, against enumeration."""

import functools
from dataclasses import replace

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.adaptation import on_trajectory
from distributed_mt.adaptation.population import PopulationAnnealer
from distributed_mt.tempering.paths.trajectory import TrajectoryPath
from tests import oracles

QUIET = {"progress": False}
SMALL = {"tempering": "trajectory", "n_hidden": 6, "n_chains": 40, "batch_size": 10, **QUIET}
KINDS = ["binary", "spin", "categorical"]


@functools.cache
def with_trajectory(kind):
    """A small model, after others that differ from it by more than a temperature."""
    model, rng = oracles.SMALL_MODELS[kind](), np.random.default_rng(5)
    rungs = [
        replace(
            model,
            weights=share * (model.weights + 0.3 * rng.normal(size=model.weights.shape)),
            visible_bias=model.visible_bias * share + 0.3,
        )
        for share in (0, 0.2, 0.4, 0.6, 0.8)
    ]
    return replace(model, trajectory=rungs)


def draws_are_exact(model, clamp=None, **options):
    draws = dmt.sample(model, n_chains=120_000, warmup=12, n_draws=1, clamp=clamp, **options)
    assert (draws.settings.tempering, draws.settings.n_temperatures) == ("trajectory", 6)
    return oracles.follows(draws.states[:, 0], *oracles.enumerated(model, clamp)[:2])


@pytest.mark.slow_except("mtw-binary", "pt-categorical")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", ["mtw", "pt"])
def test_draws_follow_the_model(kind, method):
    assert draws_are_exact(with_trajectory(kind), method=method)


@pytest.mark.slow_except("binary")
@pytest.mark.parametrize("kind", KINDS)
def test_clamped_draws_follow_the_conditional(kind):
    assert draws_are_exact(with_trajectory(kind), {1: 1})


def test_that_check_rejects_free_energies_that_are_a_little_off(monkeypatch):
    right = TrajectoryPath.sweep_at
    monkeypatch.setattr(TrajectoryPath, "sweep_at", lambda *given: 0.8 * right(*given))
    assert not draws_are_exact(with_trajectory("binary"))


@pytest.mark.slow_except("free-binary", "clamped-categorical")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("clamp", [None, {1: 1}], ids=["free", "clamped"])
def test_the_ladder_and_annealing_both_hold_log_z(kind, clamp):
    model = with_trajectory(kind)
    exact = oracles.enumerated(model, clamp)[2]
    ladder = dmt.sample(model, clamp=clamp, warmup=40, n_draws=100).log_partition
    annealed = dmt.log_partition(model, clamp=clamp, method="ais", n_steps=600, **QUIET)
    assert "along the trajectory" in annealed.note
    for estimate in (ladder, annealed):
        assert estimate.reliable
        assert estimate.lower < exact < estimate.upper < estimate.lower + 0.3


def test_energies_are_the_model_s_with_its_own_hidden_units():
    model = with_trajectory("binary")
    exact = oracles.tempered(model) @ oracles.energy(model, *oracles.joint_states(model))
    assert dmt.sample(model, n_draws=200, warmup=10).energies.mean() == pytest.approx(
        exact, abs=0.04
    )


def test_each_row_is_filled_in_from_its_own_conditional():
    model, rows = with_trajectory("binary"), np.full((2, 5), np.nan)
    rows[:, 0] = 0, 1
    filled = dmt.impute(model, rows, n_ladders=20, n_draws=300, **QUIET)
    for row, value in enumerate((0, 1)):
        states, chances, _ = oracles.enumerated(model, {0: value})
        np.testing.assert_allclose(filled.probabilities[row], chances @ states, atol=0.03)


def test_any_option_of_temperatures_implies_them_and_contradicts_the_trajectory():
    model, short = with_trajectory("binary"), {"n_draws": 1, "warmup": 0}
    for option in ({"beta_min": 0.5}, {"n_temperatures": 4}, {"tune": False}):
        assert dmt.sample(model, **option, **short).settings.tempering == "temperature"
        with pytest.raises(dmt.InputError, match=f"leave out {next(iter(option))}"):
            dmt.sample(model, tempering="trajectory", **option)
    with pytest.raises(dmt.InputError, match="needs a model that has one"):
        dmt.sample(replace(model, trajectory=()), tempering="trajectory")
    with pytest.raises(dmt.InputError, match="does not exchange"):
        dmt.train(np.eye(3), method="pcd", tempering="trajectory")


def test_a_trajectory_must_fit_its_model_and_start_at_zero_weights():
    model = with_trajectory("binary")
    with pytest.raises(dmt.InputError, match="zero weights"):
        replace(model, trajectory=model.trajectory[1:])
    with pytest.raises(dmt.InputError, match="same units"):
        replace(model, trajectory=with_trajectory("spin").trajectory)


@pytest.mark.parametrize("kind", KINDS)
def test_the_trajectory_is_saved_unless_it_is_declined(kind, tmp_path):
    model = with_trajectory(kind)
    model.save(tmp_path / "whole.npz")
    model.save(tmp_path / "bare.npz", trajectory=False)
    whole, bare = dmt.load(tmp_path / "whole.npz"), dmt.load(tmp_path / "bare.npz")
    assert [x.fingerprint() for x in whole.trajectory] == [
        x.fingerprint() for x in model.trajectory
    ]
    assert (bare.trajectory, bare.fingerprint()) == ((), model.fingerprint())


def test_sampling_resumes_to_the_same_bits_but_not_on_another_trajectory(tmp_path):
    model, options = with_trajectory("spin"), {"n_chains": 60, "warmup": 20, "keep": "all"}
    dmt.sample(model, n_draws=10, out=tmp_path, **options)
    with pytest.raises(dmt.InputError, match="lacks the trajectory"):
        dmt.resume(tmp_path, model=replace(model, trajectory=()))
    whole = dmt.sample(model, n_draws=30, layout="ladders", n_workers=3, **options)
    assert oracles.same_draws(dmt.resume(tmp_path, n_draws=30), whole)


def rows_of(kind):
    rows = oracles.prototype_rows().astype(int)
    return {"binary": rows, "spin": 2 * rows - 1, "categorical": rows + rows[:, ::-1]}[kind]


@pytest.mark.slow_except("binary")
@pytest.mark.parametrize("kind", KINDS)
def test_each_epoch_s_likelihoods_are_the_exact_ones(kind):
    rows, weights, errors = rows_of(kind), np.arange(100) % 3, []
    data = dmt.Data.from_array(rows[:100], visible=kind, weights=weights)

    def compare(epoch):
        for ours, some in (
            (epoch.metrics.likelihood, data),
            (epoch.metrics.validation_likelihood, rows[100:]),
        ):
            errors.append(ours - dmt.log_likelihood(epoch.model, some, **QUIET).value)

    run = dmt.train(
        data,
        validation=rows[100:],
        epochs=40,
        learning_rate=0.5,
        average=0.25,
        callback=compare,
        **SMALL,
    )
    assert len(errors) == 80
    assert np.abs(errors).max() < 0.15
    assert np.ptp(run.metrics["likelihood"]) > 2
    assert not run.model.trajectory[0].weights.any()
    assert not run.doubts


def stop_at_10(epoch):
    if epoch.number == 10:
        raise StopIteration


@pytest.mark.parametrize("method", ["mtw", "pt"])
def test_training_resumes_to_the_same_bits_on_other_threads(method, tmp_path):
    rows = rows_of("spin")
    options = {"epochs": 20, "validation": rows[:30], "keep_best": True, "method": method, **SMALL}
    whole = dmt.train(rows, n_workers=1, **options)
    dmt.train(rows, out=tmp_path, callback=stop_at_10, **options)
    resumed = dmt.resume(tmp_path, data=rows, validation=rows[:30], layout="ladders", n_workers=3)
    assert oracles.same_run(whole, resumed)
    assert (
        dmt.load(tmp_path).model._trajectory_fingerprint() == whole.model._trajectory_fingerprint()
    )


@pytest.mark.slow
@pytest.mark.ray
@pytest.mark.parametrize("layout", ["temperatures", "ladders"])
def test_ray_gives_the_same_bits(layout):
    ray, rows = {"cluster": "local", "n_workers": 2, "layout": layout}, rows_of("binary")
    here, there = (dmt.train(rows, epochs=15, **SMALL, **more) for more in ({}, ray))
    assert oracles.same_run(here, there)
    options = {"n_chains": 60, "warmup": 10, "n_draws": 10, "keep": "all", **QUIET}
    assert oracles.same_draws(*(dmt.sample(here.model, **options, **more) for more in ({}, ray)))


def test_a_rate_that_is_far_too_high_backs_off_and_the_run_still_learns():
    run = dmt.train(rows_of("binary"), epochs=30, learning_rate=8, schedule="constant", **SMALL)
    assert run.metrics["learning_rate"][-1].as_py() < 3
    assert dmt.log_likelihood(run.model, rows_of("binary"), **QUIET).value > -8


def test_needless_rungs_are_pruned_and_training_goes_on_from_those_of_init():
    first = dmt.train(rows_of("binary"), epochs=40, **SMALL)
    assert 2 <= len(first.model.trajectory) <= 10
    more = dmt.train(rows_of("binary"), init=first.model, epochs=2, **SMALL)
    assert more.model.trajectory[0] is first.model.trajectory[0]


@pytest.mark.slow
def test_a_run_that_is_forced_to_lose_a_mode_says_so(monkeypatch):
    rows, resampled = oracles.prototype_rows(300, 60), PopulationAnnealer._resampled
    lost = np.packbits(np.pad(rows[0], (0, 4)), bitorder="little").view(np.uint64)

    def without_one_mode(self, states, weights, count):
        is_elsewhere = np.bitwise_count(states[:, 0] ^ lost) > 15
        return resampled(self, states, weights * is_elsewhere, count)

    assert not dmt.train(rows, epochs=12, learning_rate=0.5, **SMALL).doubts
    monkeypatch.setattr(PopulationAnnealer, "_resampled", without_one_mode)
    assert "a mode was lost" in dmt.train(rows, epochs=12, learning_rate=0.5, **SMALL).doubts[0]


def test_a_drift_is_not_hidden_by_a_later_check_in_the_same_epoch(monkeypatch):
    reseeded, gains = PopulationAnnealer.reseeded, [44.0]

    def once_far_off(self, population, chains):
        found = reseeded(self, population, chains)
        return replace(found, log_z=found.log_z + gains.pop()) if gains else found

    monkeypatch.setattr(PopulationAnnealer, "reseeded", once_far_off)
    monkeypatch.setattr(on_trajectory, "is_restart_due", lambda trail, step: True)
    run = dmt.train(rows_of("binary"), epochs=2, **SMALL | {"batch_size": 5})
    first, second = np.abs(run.metrics["log_partition_drift"])
    assert first == pytest.approx(44, abs=0.5)
    assert second < 0.5
