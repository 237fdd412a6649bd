"""The whole step, with the shipped kernels, against exact enumeration."""

from types import SimpleNamespace

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.engine.jobs.first_chains import first_chains
from distributed_mt.engine.roles.messages import Sampler, Slots
from distributed_mt.engine.roles.whole_ladders import WholeLadders
from distributed_mt.engine.step import run_steps
from distributed_mt.kernels.gradient import ONE
from distributed_mt.kernels.threads import Threads
from distributed_mt.models.parameters import Panels
from distributed_mt.models.rbm_trainable import TrainableRBM
from distributed_mt.models.reference import Reference
from distributed_mt.tempering.exchanger import Exchanger
from distributed_mt.tempering.moves import gibbs
from distributed_mt.tempering.paths.linear import linear_path
from tests import oracles
from tests.settings.test_chains import resolved

RATES = {"base_rates": np.array([0.1, 0.7, 0.4]), "hidden_base_rates": np.array([0.8, 0.3])}
METHODS = [{"method": "mtw"}, {"method": "pt"}, {"method": "pt", "pairing": "random"}]


def ladders_follow_the_joint_distribution(**options):
    model, betas = oracles.random_rbm(3, 2, seed=3, scale=1.5, **RATES), [1, 0.55, 0.1]
    draws = dmt.sample(
        model, betas=betas, reference="fitted", n_chains=90_000, warmup=40, n_draws=1, keep="all",
        **options,
    )  # fmt: skip
    reference = Reference.from_base_rates(model.coding, *RATES.values())
    cold, middle, hot = (
        oracles.tempered(model, beta, reference).reshape(4, 8).sum(axis=0) for beta in betas
    )
    numbers = oracles.state_numbers(draws.all_states.reshape(-1, 9))
    return oracles.fits(numbers, np.einsum("k,j,i->kji", hot, middle, cold).ravel())


@pytest.mark.parametrize("options", METHODS, ids=str)
def test_whole_ladders_follow_the_exact_joint_distribution(options):
    assert ladders_follow_the_joint_distribution(**options)


def test_that_check_rejects_exchanges_on_slightly_wrong_energies(monkeypatch):
    rearrange = Exchanger.rearrange
    monkeypatch.setattr(
        Exchanger, "rearrange", lambda self, step, u: rearrange(self, step, 0.8 * u)
    )
    assert not ladders_follow_the_joint_distribution(method="mt")


def gradient_error(**options):
    """The worst error of the model term, from chains that all start in the lighter mode."""
    model, settings = oracles.two_mode_rbm(), resolved(n_chains=2000, **options)
    reference = Reference.uniform(model.coding, model.n_hidden)
    state = first_chains(
        settings, model, reference, dmt.Data.from_array(np.zeros((1, 12))), Threads()
    )
    path = linear_path(TrainableRBM.from_model(model, reference), settings.betas)
    slots = Slots(range(settings.n_ladders), range(settings.n_temperatures))
    ladders = WholeLadders(slots, Sampler(settings, path, gibbs), state, Threads())
    statistics, terms = path.target.statistics(Threads()), []

    def update(step, chains):
        statistics.add(path.target, chains, None, range(0))
        terms.append(Panels(*model.weights.shape, *statistics.collect()[:2]).to_arrays())

    run_steps(range(300), ladders)
    run_steps(range(300, 900), ladders, SimpleNamespace(update=update))
    pairs, visible, hidden = (-np.mean(term, axis=0) / ONE for term in zip(*terms, strict=True))
    exact = oracles.expectations(model)
    return max(np.abs(a - b).max() for a, b in zip((visible, hidden, pairs), exact, strict=True))


@pytest.mark.parametrize("method", ["mtw", "mt", "pt"])
def test_tempered_gradients_of_a_multimodal_model_match_the_exact_ones(method):
    assert gradient_error(method=method, n_temperatures=10) < 0.015


def test_untempered_gradients_of_that_model_do_not():
    assert gradient_error(method="gibbs") > 0.5
