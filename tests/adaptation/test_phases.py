"""Models past a first-order transition, whose heaviest phase cooling does not find."""

import warnings

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.adaptation import phases
from tests import oracles
from tests.adaptation import mean_field

QUIET = {"progress": False}
SHORT = {"n_chains": 60, "warmup": 200, "n_draws": 200, **QUIET}
HIDDEN_PHASE = {
    "potts": (mean_field.potts, mean_field.potts_log_z, (300, 10, 2.7)),
    "magnet": (mean_field.pinned_magnet, mean_field.pinned_magnet_log_z, (800, 5.0, 2.4)),
}
ONE_PHASE = {
    "disordered potts": (mean_field.potts, mean_field.potts_log_z, (100, 10, 1.5)),
    "ordered potts": (mean_field.potts, mean_field.potts_log_z, (40, 3, 2.0)),
    "magnet": (mean_field.pinned_magnet, mean_field.pinned_magnet_log_z, (100, 1.5, 0.2)),
}


def test_the_closed_forms_are_the_enumerated_sums():
    for make, log_z, numbers in (
        (mean_field.potts, mean_field.potts_log_z, (6, 3, 2.7)),
        (mean_field.pinned_magnet, mean_field.pinned_magnet_log_z, (10, 4.4, 2.0)),
    ):
        exact = dmt.log_partition(make(*numbers, scrambled=True), **QUIET)
        assert exact.value == pytest.approx(log_z(*numbers), abs=1e-4)
    assert mean_field.potts_log_z(300, 10, 2.7) == pytest.approx(826.4, abs=0.05)


@pytest.mark.slow_except("potts-scrambled")
@pytest.mark.parametrize("scrambled", [False, True], ids=["plain", "scrambled"])
@pytest.mark.parametrize("name", HIDDEN_PHASE)
def test_a_log_z_that_misses_the_ordered_phase_is_not_reliable(name, scrambled):
    make, log_z, numbers = HIDDEN_PHASE[name]
    with pytest.warns(dmt.ReliabilityWarning, match="misses a phase"):
        found = dmt.log_partition(
            make(*numbers, scrambled=scrambled), n_chains=32, n_steps=400, **QUIET
        )
    assert not found.reliable
    assert found.lower < log_z(*numbers) < found.upper


@pytest.mark.slow_except("magnet-plain")
@pytest.mark.parametrize("scrambled", [False, True], ids=["plain", "scrambled"])
@pytest.mark.parametrize("name", HIDDEN_PHASE)
def test_draws_that_miss_it_are_doubted(name, scrambled):
    make, _, numbers = HIDDEN_PHASE[name]
    with pytest.warns(dmt.ReliabilityWarning):
        draws = dmt.sample(make(*numbers, scrambled=scrambled), **SHORT)
    assert any("test chains" in doubt for doubt in draws.doubts)
    assert not draws.log_partition.reliable


def test_without_ordered_starts_the_wrong_value_would_pass(monkeypatch):
    def none(model, *_):
        return np.empty((0, model.coding.n_words), np.uint64)

    monkeypatch.setattr(phases, "ordered_starts", none)
    found = dmt.log_partition(mean_field.potts(300, 10, 2.7), n_chains=32, n_steps=400, **QUIET)
    assert found.reliable
    assert found.upper < 780


@pytest.mark.parametrize("name", ONE_PHASE)
@pytest.mark.slow
def test_a_model_that_cooling_does_reach_raises_no_alarm(name):
    make, log_z, numbers = ONE_PHASE[name]
    with warnings.catch_warnings():
        warnings.simplefilter("error", dmt.ReliabilityWarning)
        annealed = dmt.log_partition(make(*numbers), n_steps=1000, **QUIET)
        draws = dmt.sample(make(*numbers), **SHORT | {"n_draws": 600})
    for found in (annealed, draws.log_partition):
        assert found.reliable
        assert found.lower < log_z(*numbers) < found.upper


@pytest.mark.filterwarnings("ignore::distributed_mt.ReliabilityWarning")
@pytest.mark.slow
def test_the_doubt_outlasts_a_resume_and_a_load(tmp_path):
    model = mean_field.pinned_magnet(800, 5.0, 2.4)
    dmt.sample(model, out=tmp_path, **SHORT | {"n_draws": 80})
    resumed = dmt.resume(tmp_path, n_draws=200, layout="ladders", n_workers=2, **QUIET)
    whole = dmt.sample(model, **SHORT)
    assert oracles.same_draws(resumed, whole)
    assert dmt.load(tmp_path).doubts == resumed.doubts == whole.doubts != []
