import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.special import softmax

from distributed_mt.models.reference import Reference
from distributed_mt.tempering import exchange
from tests import oracles
from tests.tempering.exact_moves import moves, swap_weights, swapped

BETAS = np.array([1, 0.7, 0.4, 0.1])
LEVELS = np.array([0, 1.3, 2.9, 4.0])
RULES = {
    "multi-tempering": lambda u, b: moves(exchange.MULTI_TEMPERING, u, b),
    "random neighbours": lambda u, b: moves(exchange.RANDOM_NEIGHBOURS, u, b),
    "even pairs": lambda u, b: moves(exchange.ALTERNATING_NEIGHBOURS, u, b, 0),
    "odd pairs": lambda u, b: moves(exchange.ALTERNATING_NEIGHBOURS, u, b, 1),
}


def drift(rule, energies, log_densities, betas=BETAS):
    """How far one attempt moves the distribution over the arrangements of some chains.

    `log_densities[temperature, chain]` is the truth. The rule sees only `energies`. Exchanges
    keep the set of chains, so the joint distribution is unchanged if this is for every set.
    """
    orders = list(itertools.permutations(range(len(betas))))
    before = softmax([log_densities[range(len(betas)), order].sum() for order in orders])
    after = Counter()
    for order, probability in zip(orders, before, strict=True):
        for sources, chance in rule(energies[list(order)], betas).items():
            after[tuple(order[source] for source in sources)] += probability * chance
    return max(abs(after[order] - p) for order, p in zip(orders, before, strict=True))


def by_the_paper(energies, betas, *, cap=False, accept_all=False):
    """Equations 4 and 5, literally, or with one of two mistakes."""
    slots, result = tuple(range(len(betas))), Counter()
    for i in slots:
        weights = swap_weights(energies, betas, i)
        odds = np.minimum(weights, weights[i]) if cap else weights
        for j in slots:
            after = swap_weights(swapped(energies, i, j), betas, j)
            accept = 1 if accept_all else min(1, weights.sum() / after.sum())
            result[swapped(slots, i, j)] += odds[j] / odds.sum() * accept / len(slots)
            result[slots] += odds[j] / odds.sum() * (1 - accept) / len(slots)
    return result


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
@pytest.mark.parametrize(
    "energies",
    [LEVELS, np.array([1.3, 1.3, -2.0, 9.0]), LEVELS - 7000, np.array([-9000, -8996, 3000, 5.0])],
    ids=["levels", "ties", "offset", "thousands apart"],
)
def test_each_rule_leaves_the_joint_distribution_unchanged(rule, energies):
    assert drift(rule, energies, -np.outer(BETAS, energies - energies.min())) < 1e-12


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_with_a_skewed_reference_rules_need_the_energy_less_the_reference_s(rule):
    model = oracles.random_rbm(3, 2)
    reference = Reference.from_base_rates(
        model.coding, np.array([0.1, 0.8, 0.3]), np.array([0.9, 0.4])
    )
    chains = [3, 12, 21, 30]
    visible, hidden = (layer[chains] for layer in oracles.joint_states(model))
    truth = np.log([oracles.tempered(model, beta, reference)[chains] for beta in BETAS])
    whole = oracles.energy(model, visible, hidden)
    assert (
        drift(rule, whole + visible @ reference.visible + hidden @ reference.hidden, truth) < 1e-12
    )
    assert drift(rule, whole, truth) > 1e-3


@pytest.mark.parametrize("mistake", ["cap", "accept_all"])
def test_the_check_rejects_a_wrong_rule(mistake):
    wrong = lambda energies, betas: by_the_paper(energies, betas, **{mistake: True})  # noqa: E731
    assert drift(wrong, LEVELS, -np.outer(BETAS, LEVELS)) > 1e-3


@pytest.mark.parametrize("count", [2, 8, 11])
def test_multi_tempering_moves_exactly_as_equations_4_and_5_say(count):
    energies, betas = np.random.default_rng(count).normal(0, 3, count), np.linspace(1, 0, count)
    ours, theirs = moves(exchange.MULTI_TEMPERING, energies, betas), by_the_paper(energies, betas)
    assert ours.keys() == theirs.keys()
    assert max(abs(ours[order] - theirs[order]) for order in theirs) < 1e-13


def test_neighbours_swap_with_the_metropolis_probability():
    first, middle, last = np.exp(np.diff(BETAS) * np.diff(LEVELS))
    assert RULES["random neighbours"](LEVELS, BETAS)[0, 2, 1, 3] == pytest.approx(middle / 3)
    assert RULES["even pairs"](LEVELS, BETAS)[1, 0, 3, 2] == pytest.approx(first * last)
    assert RULES["odd pairs"](LEVELS, BETAS)[0, 2, 1, 3] == pytest.approx(middle)
