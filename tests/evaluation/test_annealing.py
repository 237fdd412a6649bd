import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.engine.jobs.bracketing import Bracketing
from distributed_mt.evaluation.schedule import Schedule
from distributed_mt.models.rbm_target import RBMTarget
from tests import oracles


def holds_the_truth(model, **options):
    z = dmt.log_partition(model, method="ais", **options)
    assert z.reliable
    assert z.upper - z.lower < 0.5
    return z.lower < dmt.log_partition(model).value < z.upper


@pytest.mark.parametrize("seed", range(3))
def test_the_interval_holds_the_exact_value(seed):
    assert holds_the_truth(oracles.random_rbm(60, 12, seed, scale=0.6), n_steps=2000, seed=seed)


def test_the_weights_are_unbiased_even_over_a_few_steps():
    assert holds_the_truth(oracles.random_rbm(6, 4), n_steps=3, n_chains=100_000)


def test_that_check_rejects_slightly_wrong_energies(monkeypatch):
    sweep = RBMTarget.sweep
    monkeypatch.setattr(RBMTarget, "sweep", lambda *a, **k: sweep(*a, **k) + 0.03)
    assert not holds_the_truth(oracles.random_rbm(6, 4), n_steps=3, n_chains=100_000)


def test_too_few_steps_are_called_unreliable():
    with pytest.warns(dmt.ReliabilityWarning, match="n_steps=8"):
        z = dmt.log_partition(oracles.random_rbm(100, 80), n_steps=2)
    assert not z.reliable
    assert "NOT RELIABLE" in str(z)


def test_rounds_go_on_until_the_tolerance_is_met_or_the_budget_is_spent():
    model = oracles.random_rbm(60, 12, scale=0.8)
    loose, tight = (dmt.log_partition(model, method="ais", tolerance=t) for t in (0.5, 0.08))
    assert tight.upper - tight.lower < 0.08 < loose.upper - loose.lower < 0.5
    assert tight.lower < dmt.log_partition(model).value < tight.upper
    with pytest.warns(dmt.ReliabilityWarning, match="max_sweeps=4000"):
        starved = dmt.log_partition(model, method="ais", max_sweeps=1000)
    assert not starved.reliable


@pytest.mark.parametrize("starts", ["forward", "data", "quenched"])
def test_a_mode_that_cooling_misses_is_exposed_by_the_data_or_a_quench(monkeypatch, starts):
    # As if the search for modes had missed it too.
    monkeypatch.setattr("distributed_mt.adaptation.references.find_modes", lambda *_, **__: None)
    # Units that are nearly free, or else nearly all on: a needle that holds nearly all the mass.
    needle = 200 * (np.logaddexp(0, 4) - np.log(2)) - 8
    model = dmt.RBM(np.full((200, 8), 0.5), np.zeros(200), np.full(8, -needle / 8))
    rows = np.vstack([np.random.default_rng(0).random((80, 200)) < 0.5, np.ones((20, 200))])
    every = Bracketing._reverse_starts

    def only_those(self, forward, n_steps):
        _, data, quenched = every(self, forward, n_steps)
        return [{"forward": forward.particles.states, "data": data, "quenched": quenched}[starts]]

    monkeypatch.setattr(Bracketing, "_reverse_starts", only_those)
    truth, options = dmt.log_partition(model).value, {"method": "ais", "n_steps": 600}
    assert dmt.log_partition(model, data=rows, **options).value == pytest.approx(truth, abs=0.5)
    # And as if reseeding from the data had not weighed it.
    monkeypatch.setattr(Bracketing, "_gain_from_narrow_modes", lambda *_: 0.0)
    z = dmt.log_partition(model, data=rows, **options)
    assert z.value < truth - 7
    assert (z.upper > truth) == (not z.reliable) == (starts != "forward")


def test_the_schedule_moves_its_steps_to_where_the_weights_spread():
    usual, works = Schedule.default(), np.random.default_rng(0).normal(size=(40, 128))
    works[10] *= 30
    betas = usual.refitted(works).betas(1000)
    assert (betas[0], betas[-1]) == (0, 1)
    assert ((betas > usual.knots[10]) & (betas < usual.knots[11])).mean() > 0.25


def test_likelihoods_of_all_states_sum_to_one():
    model = oracles.random_rbm(3, 4)
    logs = [dmt.log_likelihood(model, [row]).value for row in oracles.patterns(3)]
    assert np.exp(logs).sum() == pytest.approx(1)


def test_grey_values_are_scored_as_seeded_draws_and_the_result_says_so():
    model, grey = oracles.random_rbm(3, 4), np.full((20_000, 3), 0.5)
    first, again, other = (dmt.log_likelihood(model, grey, seed=seed) for seed in (0, 0, 1))
    assert first.value == again.value != other.value
    binary = dmt.log_likelihood(model, oracles.patterns(3))
    assert first.value == pytest.approx(binary.value, abs=0.04)
    assert "Bernoulli draws" in first.note
    assert "Bernoulli" not in binary.note


@pytest.mark.slow
def test_the_published_mnist_model_gets_its_published_figures(shared_data):
    model = dmt.load(shared_data / "models" / "mnist_cd25_500.npz")
    images = shared_data / "mnist" / "t10k-images-idx3-ubyte.gz"
    test = dmt.log_likelihood(model, images, n_steps=5000)
    assert test.value == pytest.approx(-86.35, abs=0.5)
    assert test.upper - 3 < test.lower < test.value < test.upper
