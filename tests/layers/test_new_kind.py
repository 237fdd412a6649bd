"""A kind of unit that is defined outside the package, in a real RBM."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import chisquare

import distributed_mt as dmt
from distributed_mt.kernels import philox
from distributed_mt.kernels.threads import Threads
from distributed_mt.models.kinds import target_of
from distributed_mt.models.layer_target import LayerTarget
from distributed_mt.models.reference import Reference
from distributed_mt.models.target import Sweeps

RNG = np.random.default_rng(3)
WEIGHTS, (BIAS, SQUARE), HIDDEN = RNG.normal(size=(3, 2)), RNG.normal(0, 0.5, (2, 3)), [0.3, -0.4]
STATES = np.array(list(product((-1, 0, 1), repeat=3)))
QUIET = {"progress": False}


def toy(kind="ternary", above="binary", hidden=HIDDEN):
    return dmt.RBM(WEIGHTS, {"bias": BIAS, "square": SQUARE}, hidden, visible=kind, hidden=above)


def joint(hidden_values=(0, 1), hidden_square=0.0):
    """exp(-E) for each of `STATES` and each hidden state, and the hidden states."""
    hidden = np.array(list(product(hidden_values, repeat=2)))
    own = STATES @ BIAS + STATES**2 @ SQUARE
    theirs = hidden @ HIDDEN + hidden_square * (hidden**2).sum(axis=1)
    return np.exp(STATES @ WEIGHTS @ hidden.T + own[:, None] + theirs), hidden


def sampled(model, **options):
    return dmt.sample(
        model, n_draws=1, warmup=20, n_chains=24_000, n_temperatures=3, tune=False, **QUIET,
        **options,
    )  # fmt: skip


def p_value(draws, weights):
    counts = np.bincount((draws.states.reshape(-1, 3) + 1) @ [9, 3, 1], minlength=27)
    return chisquare(counts, counts.sum() * weights / weights.sum()).pvalue


def test_it_passes_the_exact_check():
    assert dmt.check_exact(toy(), n_samples=4000, warmup=20)


def test_a_kind_with_fewer_parameters_than_values_passes_it_too():
    assert dmt.check_exact(toy("quinary"), n_samples=4000, warmup=20)


def test_it_passes_the_exact_check_with_a_clamp():
    assert dmt.check_exact(toy(), n_samples=2000, warmup=20, clamp={1: -1})


def test_the_exact_check_rejects_a_wrong_draw():
    assert not dmt.check_exact(toy("wrong ternary"), n_samples=4000, warmup=20)


def test_mtw_matches_an_independent_enumeration_and_a_wrong_draw_does_not():
    weights = joint()[0].sum(axis=1)
    draws = sampled(toy())
    assert draws.settings.method == "mtw"
    assert p_value(draws, weights) > 1e-3
    shares = np.einsum("s,suv->uv", weights / weights.sum(), STATES[..., None] == [-1, 0, 1])
    np.testing.assert_allclose(draws.mean(), shares, atol=0.02)
    assert p_value(sampled(toy("wrong ternary")), weights) < 1e-6


def test_annealing_brackets_log_z():
    log_z = np.log(joint()[0].sum())
    estimate = dmt.log_partition(toy(), method="ais", n_steps=60, **QUIET)
    assert estimate.lower < log_z < estimate.upper < estimate.lower + 0.5


TERNARY_HIDDEN = {"bias": HIDDEN, "square": [0.7, 0.7]}


@pytest.mark.parametrize(
    ("above", "parameters", "values", "square"),
    [
        ("binary", HIDDEN, (0, 1), 0.0),
        ("spin", HIDDEN, (-1, 1), 0.0),
        ("ternary", TERNARY_HIDDEN, (-1, 0, 1), 0.7),
    ],
)
def test_exact_results_follow_both_layers(above, parameters, values, square):
    model, (weights, hidden) = toy(above=above, hidden=parameters), joint(values, square)
    marginal, chances = weights.sum(axis=1), weights / weights.sum()
    np.testing.assert_allclose(model.free_energy(STATES), -np.log(marginal))
    np.testing.assert_allclose(model.hidden_features(STATES), weights @ hidden / marginal[:, None])
    assert dmt.log_partition(model, **QUIET).value == pytest.approx(np.log(weights.sum()))
    exact = dmt.exact_expectations(model)
    np.testing.assert_allclose(exact.visible, chances.sum(axis=1) @ STATES, atol=1e-6)
    np.testing.assert_allclose(exact.hidden, chances.sum(axis=0) @ hidden, atol=1e-6)
    np.testing.assert_allclose(exact.pairs, STATES.T @ chances @ hidden, atol=1e-6)


def test_hidden_spins_are_sampled():
    assert p_value(sampled(toy(above="spin")), joint((-1, 1))[0].sum(axis=1)) > 1e-3


def test_a_chain_has_the_same_bits_alone_and_on_any_threads():
    rng = np.random.default_rng(0)
    visible = dict(zip(("bias", "square"), rng.normal(size=(2, 60)), strict=True))
    model = dmt.RBM(rng.normal(size=(60, 40)), visible, np.zeros(40), visible="ternary")
    target = target_of(model, Reference.uniform(model.coding, 40))
    assert isinstance(target, LayerTarget)

    def swept(chains, n_threads):
        streams = philox.streams(chains)
        states, order = (
            target.reference.draw(0, streams),
            Sweeps(chains / 500, streams, 0, range(3)),
        )
        workspace = target.workspace(len(chains), Threads(n_threads), cache_bytes=0)
        return target.sweep(states, order, workspace), states

    results = swept(np.arange(500), 1), swept(np.arange(500), 3), swept(np.array([321]), 1)
    for together, threaded, alone in zip(*results, strict=True):
        np.testing.assert_array_equal(threaded, together)
        np.testing.assert_array_equal(alone[0], together[321])


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda _: dmt.train(STATES, n_hidden=2, visible="ternary"), "read as data or trained"),
        (lambda _: dmt.train(STATES, init=toy()), "read as data or trained"),
        (lambda _: dmt.log_likelihood(toy(), STATES), "read as data or trained"),
        (lambda path: toy().save(path / "toy.npz"), "a model file holds only"),
        (lambda path: sampled(toy(), out=path / "run"), "a model file holds only"),
        (lambda _: toy().free_energy([0, 1, 2]), "values -1, 0, 1"),
        (lambda _: dmt.RBM(WEIGHTS, BIAS, HIDDEN, visible="ternary"), "bias, square"),
        (lambda _: dmt.CustomModel(abs, abs, n_units=2, visible="ternary"), "in a CustomModel"),
        (lambda _: sampled(toy(above="ternary", hidden=TERNARY_HIDDEN)), "cannot be sampled"),
    ],
)
def test_what_it_cannot_do_is_a_clear_error(use, message, tmp_path):
    with pytest.raises(dmt.InputError, match=message):
        use(tmp_path)
