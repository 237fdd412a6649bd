import numpy as np
import pytest
from scipy import stats

import distributed_mt as dmt
from distributed_mt.evaluation.check import p_value
from tests import oracles
from tests.models import own

COUPLINGS = [0.9, -0.4, 0.7, 0.2, 1.1]
QUICK = {"n_samples": 5000, "warmup": 30}


@pytest.mark.parametrize("kind", oracles.SMALL_MODELS)
def test_the_built_in_models_pass_free_and_clamped(kind):
    model = oracles.SMALL_MODELS[kind]()
    for clamp in (None, {1: 1}):
        check = dmt.check_exact(model, clamp=clamp, **QUICK)
        assert check, check
        assert check.log_partition == pytest.approx(oracles.enumerated(model, clamp)[2])


def test_a_correct_sweep_passes_and_one_a_tenth_too_cold_fails():
    assert dmt.check_exact(own.ring(COUPLINGS), **QUICK)
    wrong = dmt.check_exact(own.ring(COUPLINGS, error=1.1), **QUICK)
    assert not wrong.passed
    assert "FAILED  p =" in str(wrong)


def idle(state, beta, noise, couplings, error):
    pass


def test_a_sweep_that_keeps_the_distribution_but_cannot_reach_it_fails():
    parameters = (np.array(COUPLINGS), 1.0)
    model = dmt.CustomModel(idle, own.energy, n_units=5, visible="spin", parameters=parameters)
    *kept, reached = dmt.check_exact(model, **QUICK).p_values.values()
    assert min(kept) > 1e-4 > reached


@pytest.mark.parametrize("spread", [0, 2, 8, 30])
def test_true_draws_get_small_p_values_no_more_often_than_those_say(spread):
    rng = np.random.default_rng(0)
    p = np.exp(spread * rng.normal(size=300))
    p /= p.sum()
    values = [p_value(rng.choice(300, 2000, p=p), p) for _ in range(200)]
    for level in (0.01, 0.1):
        assert stats.binom.sf(np.less(values, level).sum() - 1, 200, level) > 0.01


def test_a_stray_draw_from_a_frozen_model_is_noticed():
    assert p_value(np.array([0] * 999 + [1]), np.array([1 - 1e-12, 1e-12])) < 1e-8


def test_a_model_with_too_many_states_is_refused():
    with pytest.raises(dmt.InputError, match="smaller one"):
        dmt.check_exact(oracles.random_ising(21))
