"""Jumps between modes against exact enumeration."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from distributed_mt.kernels import bits, philox
from distributed_mt.kernels.threads import Threads
from distributed_mt.models.modes import Modes
from distributed_mt.models.rbm_target import RBMTarget
from distributed_mt.models.reference import Reference
from distributed_mt.models.target import Sweeps
from tests import oracles

MODELS = {
    "binary": oracles.random_rbm(37, 3, scale=0.4),
    "wide": oracles.random_rbm(150, 3, scale=0.15),
    "categorical": oracles.random_potts(19, 3, 3, scale=0.4),
}
RATES = np.array([[0.9, 0.2, 0.1], [0.05, 0.7, 0.5], [0.4, 0.4, 0.95]], np.float32)
CHANCES = np.array([0.6, 0.3, 0.1])
COUNT = 100_000


def jumped(model, beta, modes, threads=1):
    """The exact distribution of the hidden states; and draws from it, before and after a jump."""
    rng, coding, form = np.random.default_rng(0), model.coding, model._in_bits()
    reference = Reference.from_base_rates(coding, rng.random(coding.n_bits), rng.random(3))
    hidden = oracles.patterns(3)
    logits = beta * (hidden @ form.weights.T + form.visible) + (1 - beta) * reference.visible
    by_unit = coding.by_unit(logits)
    sums = np.logaddexp(0, by_unit) if coding.alphabet is None else logsumexp(by_unit, axis=-1)
    exact = softmax(
        sums.sum(axis=1) + hidden @ (beta * form.hidden + (1 - beta) * reference.hidden)
    )

    before = rng.choice(8, COUNT, p=exact)
    states = np.zeros((COUNT, bits.words(coding.n_bits) + 1), np.uint64)
    states[:, -1] = before
    order = Sweeps(np.full(COUNT, beta), philox.streams(range(COUNT)), 5, range(7, 9))
    RBMTarget.from_model(model, reference).jump(states, order, modes, Threads(threads))
    return exact, before, oracles.state_numbers(bits.unpack(states[:, -1:], 3))


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("beta", [1.0, 0.4, 0.0])
def test_a_jump_moves_chains_and_leaves_their_distribution_unchanged(kind, beta):
    exact, before, after = jumped(MODELS[kind], beta, Modes(RATES, CHANCES))
    assert (before != after).mean() > 0.03
    assert oracles.fits(after, exact)


def test_that_check_rejects_proposals_that_are_a_little_off_their_stated_chances():
    modes = Modes(RATES, CHANCES)
    vars(modes)["mixture"] = replace(modes, chances=np.array([0.5, 0.35, 0.15])).mixture
    exact, _, after = jumped(MODELS["binary"], 0.4, modes)
    assert not oracles.fits(after, exact)


def test_threads_change_no_jump():
    one, three = (jumped(MODELS["binary"], 1.0, Modes(RATES, CHANCES), n)[2] for n in (1, 3))
    np.testing.assert_array_equal(one, three)
