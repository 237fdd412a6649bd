import numpy as np
import pytest
from scipy.special import expit

from distributed_mt.kernels import bits, philox
from distributed_mt.kernels.threads import Threads
from distributed_mt.layers import layer_of
from distributed_mt.models.rbm_target import RBMTarget
from distributed_mt.models.reference import Reference
from distributed_mt.models.target import Sweeps
from tests import oracles


def skewed_reference(model, seed=5):
    rng = np.random.default_rng(seed)
    return Reference.from_base_rates(
        model.coding, rng.random(model.n_visible), rng.random(model.n_hidden)
    )


def layers(states, model):
    hidden = states[:, bits.words(model.n_visible) :]
    return bits.unpack(states, model.n_visible), bits.unpack(hidden, model.n_hidden)


def swept(target, states, betas, ticks, *, threads=1, cache_bytes=0, seed=1):
    states, streams = states.copy(), philox.streams(range(len(states)), 2)
    workspace = target.workspace(len(states), Threads(threads), cache_bytes=cache_bytes)
    for some in ticks:
        energies = target.sweep(states, Sweeps(betas, streams, seed, some), workspace)
    return states, energies


def start(target, count):
    return target.reference.draw(0, philox.streams(range(count)))


def twin_draw(logits, words):
    unlikely = ((words >> 1) + 0.5) / 2**31 < expit(-np.abs(logits))
    return (logits > 0) ^ unlikely


@pytest.mark.parametrize(
    "shape", [(1, 1), (64, 64), (70, 130), (200, 7), (16, 17), (48, 49), (97, 32)]
)
def test_a_sweep_is_its_numpy_twin(shape):
    model = oracles.random_rbm(*shape, scale=0.4)
    reference = skewed_reference(model)
    target, betas = RBMTarget.from_model(model, reference), np.linspace(1, 0, 6)
    before = start(target, 6)
    after, energies = swept(target, before, betas, [range(9, 10)])

    for chain, (beta, hidden) in enumerate(zip(betas, layers(before, model)[1], strict=True)):
        words = oracles.random_words(1, philox.SWEEP, 9, chain, 2, 2 * target.n_words)
        logits = (
            beta * (model.weights @ hidden + model.visible_bias) + (1 - beta) * reference.visible
        )
        visible = twin_draw(logits, words[: model.n_visible])
        logits = (
            beta * (visible @ model.weights + model.hidden_bias) + (1 - beta) * reference.hidden
        )
        hidden = twin_draw(logits, words[64 * bits.words(model.n_visible) :][: model.n_hidden])

        assert after[chain].tolist() == [*bits.pack(visible), *bits.pack(hidden)]
        from_reference = visible @ reference.visible.astype(float) + hidden @ reference.hidden
        expected = oracles.energy(model, visible, hidden) + from_reference
        assert energies[chain] == pytest.approx(expected, abs=1e-4)


def test_caches_threads_and_the_grouping_of_sweeps_change_no_bit():
    model = oracles.random_rbm(300, 150, scale=0.5)
    target, betas = RBMTarget.from_model(model, skewed_reference(model)), np.linspace(1, 0, 700)
    before, one_by_one = start(target, 700), [range(tick, tick + 1) for tick in range(5)]
    expected = swept(target, before, betas, one_by_one)
    for ticks, options in (
        (one_by_one, {"cache_bytes": 1 << 30}),
        (one_by_one, {"cache_bytes": 1 << 30, "threads": 3}),
        ([range(5)], {"threads": 2}),
    ):
        for ours, theirs in zip(
            swept(target, before, betas, ticks, **options), expected, strict=True
        ):
            np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("shape", [(5, 3), (300, 150), (130, 400)])
@pytest.mark.parametrize("bias", [-4.0, 0.0, 4.0])
def test_a_chain_alone_has_the_same_bits_as_in_a_crowd(shape, bias):
    # A lone chain always sums listed rows. A crowd of dense or narrow states sums by tables.
    weights = np.random.default_rng(0).normal(0, 0.05, shape)
    model = oracles.dmt.RBM(weights, np.full(shape[0], bias), np.full(shape[1], bias))
    target = RBMTarget.from_model(model, skewed_reference(model))
    before, betas = start(target, 128), np.linspace(1, 0.9, 128)
    states, energies = swept(target, before, betas, [range(4)])

    for chain in (0, 77, 127):
        alone, order = (
            before[[chain]],
            Sweeps(betas[[chain]], philox.streams(chain, 2), 1, range(4)),
        )
        energy = target.sweep(alone, order, target.workspace(1, Threads(), cache_bytes=0))
        assert (alone[0].tolist(), energy[0]) == (states[chain].tolist(), energies[chain])


def test_fields_from_tables_can_be_updated_from_flips():
    # The first sweeps are hot and dense, and the later ones so cold that few units flip.
    model = oracles.random_rbm(300, 200, scale=2.0)
    target = RBMTarget.from_model(model, Reference.uniform(model.coding, 200))
    results, streams = [], philox.streams(range(100))
    for cache_bytes in (0, 1 << 30):
        states = start(target, 100)
        for tick, beta in enumerate([0, 0, *[1] * 12, 0, 1]):
            if tick == 0 or not cache_bytes:
                workspace = target.workspace(100, Threads(), cache_bytes=cache_bytes)
            order = Sweeps(np.full(100, float(beta)), streams, 1, range(tick, tick + 1))
            results.append((target.sweep(states, order, workspace).tolist(), states.tolist()))
    assert results[:16] == results[16:]


def test_cached_fields_are_dropped_when_the_model_changes():
    old, new = (
        RBMTarget.from_model(
            oracles.random_rbm(90, 70, seed), Reference.uniform(layer_of("binary", 90), 70)
        )
        for seed in (0, 1)
    )
    states, betas = start(old, 20), np.ones(20)
    workspace = old.workspace(20, Threads(), cache_bytes=1 << 30)
    streams = philox.streams(range(20), 2)
    old.sweep(states, Sweeps(betas, streams, 1, range(3)), workspace)
    expected, _ = swept(new, states, betas, [range(3, 5)])
    new.sweep(states, Sweeps(betas, streams, 1, range(3, 5)), workspace)
    np.testing.assert_array_equal(states, expected)


@pytest.mark.parametrize("beta", [1.0, 0.6, 0.0])
def test_sweeps_reach_the_exact_distribution_and_a_wrong_beta_does_not(beta):
    model = oracles.random_rbm(4, 3)
    reference = skewed_reference(model)
    target, truth = RBMTarget.from_model(model, reference), oracles.tempered(model, beta, reference)

    def passes(beta):
        states, _ = swept(target, start(target, 60_000), np.full(60_000, beta), [range(30)])
        return oracles.fits(oracles.state_numbers(np.hstack(layers(states, model))), truth)

    assert passes(beta)
    assert not passes(beta + 0.04)


def test_the_largest_possible_field_does_not_overflow():
    for size in (1.0, 0.999999, 7.3, 500.0):
        model = oracles.dmt.RBM(np.full((256, 2), size), np.full(256, 40.0), np.zeros(2))
        target = RBMTarget.from_model(model, Reference.uniform(model.coding, 2))
        _, energies = swept(target, start(target, 1), np.ones(1), [range(1)])
        assert energies[0] == pytest.approx(-256 * (2 * size + 40), rel=1e-6)


@pytest.mark.parametrize("shape", [(5, 3), (70, 130), (300, 64)])
def test_a_first_sweep_needs_no_transposed_weights_and_has_the_same_bits(shape):
    model = oracles.random_rbm(*shape, scale=0.4)
    target, betas = RBMTarget.from_model(model, skewed_reference(model)), np.linspace(1, 0, 9)
    before = start(target, 9)
    first = swept(target, before, betas, [range(1)])
    assert target._to_visible is None
    swept(target, before, betas, [range(5)])
    assert target._to_visible is not None
    for ours, theirs in zip(swept(target, before, betas, [range(1)]), first, strict=True):
        np.testing.assert_array_equal(ours, theirs)
