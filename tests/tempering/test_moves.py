"""Each move, with the shipped kernels, against exact enumeration."""

import numpy as np
import pytest
from scipy.special import expit

import distributed_mt as dmt
from distributed_mt.kernels import bits, philox
from distributed_mt.kernels.threads import Threads
from distributed_mt.models.rbm_trainable import TrainableRBM
from distributed_mt.models.reference import Reference
from distributed_mt.tempering import moves
from distributed_mt.tempering.paths.linear import linear_path
from tests import oracles

# Two modes, so that the Gibbs sweep before a transition cannot mend what a wrong one would do.
MODEL = dmt.RBM([[3.0, 2.5], [2.0, 3.5], [3.0, 3.0]], [-2.0, -3.0, -2.5], [-4.0, -4.5])
UNIFORM = Reference.uniform(MODEL.coding, 2)
SKEWED = Reference.from_base_rates(MODEL.coding, np.array([0.1, 0.7, 0.4]), np.array([0.8, 0.3]))
COUNT = 200_000


def chains_from(numbers, reference=UNIFORM, model=MODEL, n_sweeps=1, step=3, **more):
    visible, hidden = (layer[numbers] for layer in oracles.joint_states(model))
    target = TrainableRBM.from_model(model, reference)
    return moves.MoveInput(
        linear_path(target, [1]), target.workspace(len(numbers), Threads(), cache_bytes=0),
        np.hstack([bits.pack(visible), bits.pack(hidden)]), np.zeros(len(numbers), int),
        philox.streams(range(len(numbers))), 7, step, n_sweeps, **more,
    )  # fmt: skip


def layers(chains):
    return bits.unpack(chains.states, 3), bits.unpack(chains.states[:, 1:], 2)


def transition_keeps_the_model(reference, path):
    exact = oracles.tempered(MODEL)
    chains = chains_from(np.random.default_rng(0).choice(32, COUNT, p=exact), reference)
    _, accepted = moves.TemperedTransition(path)(chains)
    assert accepted > COUNT / 10  # a move that never moves would pass too
    return oracles.fits(oracles.state_numbers(np.hstack(layers(chains))), exact)


@pytest.mark.parametrize("reference", [UNIFORM, SKEWED], ids=["uniform", "skewed"])
@pytest.mark.parametrize("path", [(1, 0.4), (1, 0.7, 0.2, 0)], ids=str)
def test_a_tempered_transition_leaves_the_model_unchanged(reference, path):
    assert transition_keeps_the_model(reference, path)


def test_that_check_rejects_wrong_odds(monkeypatch):
    decide = moves._metropolis
    monkeypatch.setattr(moves, "_metropolis", lambda odds, *rest: decide(0.7 * odds, *rest))
    assert not transition_keeps_the_model(SKEWED, (1, 0.7, 0.2, 0))


def test_that_check_rejects_a_sweep_that_is_not_its_own_reverse(monkeypatch):
    def one_way(chains, states, tick, beta):
        return chains.path.target.sweep(
            states, chains.order_at(beta, range(tick, tick + 1)), chains.workspace
        )

    monkeypatch.setattr(moves, "_reversible_sweep", one_way)
    assert not transition_keeps_the_model(SKEWED, (1, 0.7, 0.2, 0))


def test_a_tempered_transition_returns_the_energies_of_the_states_that_it_keeps():
    chains = chains_from(np.arange(320) % 32)
    energies, accepted = moves.TemperedTransition((1, 0.3))(chains)
    assert 0 < accepted < 320
    np.testing.assert_allclose(energies, oracles.energy(MODEL, *layers(chains)), atol=1e-5)


def test_tempered_transitions_weigh_modes_that_gibbs_sampling_never_leaves():
    model = oracles.two_mode_rbm()
    options = {"reference": Reference.uniform(model.coding, 4), "model": model}
    found, transition = {}, moves.TemperedTransition(tuple(np.linspace(1, 0.1, 10)))
    for move in (moves.gibbs, transition):
        chains = chains_from(np.zeros(2000, int), **options)
        for step in range(40):
            move(moves.MoveInput(**{**vars(chains), "step": step}))
        found[move] = bits.unpack(chains.states, 12).mean()
    exact = oracles.expectations(model)[0].mean()
    assert found[transition] == pytest.approx(exact, abs=0.03)
    assert found[moves.gibbs] < exact - 0.5


def after_gibbs_sweeps(count):
    """(visible state, visible state): the chance of going from one to the other."""

    def chances(logits):
        on, states = expit(logits)[:, None], oracles.patterns(logits.shape[1])
        return np.where(states, on, 1 - on).prod(axis=-1)

    up = chances(oracles.patterns(3) @ MODEL.weights + MODEL.hidden_bias)
    down = chances(oracles.patterns(2) @ MODEL.weights.T + MODEL.visible_bias)
    return np.linalg.matrix_power(up @ down, count)


@pytest.mark.parametrize("k", [1, 3])
def test_contrastive_divergence_is_k_sweeps_from_the_rows_and_no_other_number(k):
    rows = bits.pack(oracles.patterns(3)[[5, 2]])
    chains = chains_from(np.full(COUNT, 31), SKEWED, n_sweeps=k, rows=rows)
    moves.from_the_data(chains)
    numbers = oracles.state_numbers(layers(chains)[0])
    for ours, row in ((numbers[::2], 5), (numbers[1::2], 2)):
        assert oracles.fits(ours, after_gibbs_sweeps(k)[row])
    assert not oracles.fits(numbers[1::2], after_gibbs_sweeps(k + 1)[2])
