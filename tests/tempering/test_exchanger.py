import numpy as np
import pytest

from distributed_mt.kernels.threads import Threads
from distributed_mt.tempering.exchanger import Exchanger
from distributed_mt.tempering.methods import method_named
from distributed_mt.tempering.paths.linear import linear_path
from tests.settings.test_chains import resolved


def exchanger(ladders=range(1), threads=1, **options):
    settings = resolved(**options)
    from_hot = np.zeros((len(ladders), settings.n_temperatures), bool)
    return Exchanger(
        linear_path(None, settings.betas), method_named(settings.method, settings.pairing),
        ladders, from_hot, Threads(threads),
        seed=settings.seed, n_attempts=settings.n_exchanges, n_weighings=settings.n_weighings,
    )  # fmt: skip


def test_with_equal_energies_alternating_pairs_carry_a_chain_home_every_other_step():
    ladder = exchanger(method="pt", n_temperatures=4, n_chains=4)
    for step in range(40):
        ladder.rearrange(step, np.zeros((1, 4)))
    counts = ladder.collect()[0]
    # The first chain to end a step at the hot end does so at step 0, and arrives at step 4.
    assert counts.returns == len(range(4, 40, 2))
    assert (counts.acceptance, counts.effective_chains, counts.n_steps) == (1, 1, 40)
    np.testing.assert_array_equal(counts.swap_matrix, 20 * (np.eye(4, k=1) + np.eye(4, k=-1)))
    assert ladder.collect()[0].n_steps == 0


def test_a_barrier_shows_as_no_returns_and_no_acceptance_across_it():
    ladder = exchanger(method="pt", pairing="random", n_temperatures=3, n_chains=3)
    for step in range(30):
        ladder.rearrange(step, np.array([[-1000.0, 0, 0]]))
    counts = ladder.collect()[0]
    assert counts.returns == 0
    assert counts.proposals.sum() == 30 * 3
    np.testing.assert_array_equal(counts.acceptance_by_temperature[[0, 2]], [0, 1])


def test_with_equal_energies_mtw_counts_every_chain():
    ladders = exchanger(range(3), method="mtw", n_temperatures=10, n_chains=30, n_exchanges=7)
    np.testing.assert_allclose(ladders.rearrange(0, np.full((3, 10), 5.0)).weights, 0.1)
    counts = ladders.collect()[0]
    assert counts.effective_chains == pytest.approx(30)
    assert counts.proposals.sum() == 3 * 7


def test_a_ladder_s_fate_does_not_depend_on_which_others_it_is_with():
    options = {"method": "mtw", "n_temperatures": 20, "n_chains": 40_000}
    energies = np.random.default_rng(0).normal(0, 9, (2000, 20))
    together = exchanger(range(2000), threads=2, **options).rearrange(3, energies)
    apart = exchanger(range(1500, 1510), **options).rearrange(3, energies[1500:1510])
    np.testing.assert_array_equal(together.sources[1500:1510], apart.sources)
    np.testing.assert_array_equal(together.weights[1500:1510], apart.weights)
    np.testing.assert_array_equal(
        np.take_along_axis(energies, together.sources, 1), together.scores
    )


def test_the_gaps_hold_each_pair_s_chance_of_rejection_and_each_mean_energy():
    energies = np.random.default_rng(0).normal(0, 9, (50, 9))
    ladders = exchanger(range(50), n_temperatures=9, n_chains=450)
    ladders.rearrange(0, energies)
    gaps, accepted = ladders.collect()[1], np.minimum(1, np.exp(-np.diff(energies) / 8))
    np.testing.assert_allclose(gaps.rejections, 1 - accepted.mean(axis=0), atol=1e-5)
    np.testing.assert_allclose(gaps.levels, energies.mean(axis=0), atol=0.02)


def test_several_weighings_are_unbiased_and_steadier_and_move_no_chain():
    levels, betas = np.array([0, 1.3, 2.9, 4.0]), np.linspace(1, 0, 8)
    chances = np.exp(-np.outer(betas, levels))
    chances /= chances.sum(axis=1, keepdims=True)
    rng = np.random.default_rng(0)
    energies = np.stack([rng.choice(levels, 100_000, p=p) for p in chances], axis=1)
    once, often = (
        exchanger(range(100_000), n_temperatures=8, n_chains=800_000, n_weighings=n).rearrange(
            0, energies
        )
        for n in (1, 4)
    )
    np.testing.assert_array_equal(once.sources, often.sources)
    plain, averaged = ((after.weights * after.scores).sum(axis=1) for after in (once, often))
    assert abs(averaged.mean() - chances[0] @ levels) < 3 * averaged.std() / 100_000**0.5
    assert averaged.var() < 0.9 * plain.var()
