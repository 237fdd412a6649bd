import numpy as np
import pytest

from distributed_mt.kernels.threads import Threads
from distributed_mt.tempering.exchanger import Exchanger
from tests.tempering.test_settings import resolved


def exchanger(ladders=range(1), threads=1, **options):
    settings = resolved(**options)
    from_hot = np.zeros((len(ladders), settings.n_temperatures), bool)
    return Exchanger(settings, ladders, from_hot, Threads(threads))


def test_with_equal_energies_alternating_pairs_carry_a_chain_home_every_other_step():
    ladder = exchanger(method="pt", n_temperatures=4, n_chains=4)
    for step in range(40):
        ladder.rearrange(step, np.zeros((1, 4)))
    counts = ladder.collect()
    # The first chain to end a step at the hot end does so at step 0, and arrives at step 4.
    assert counts.returns == len(range(4, 40, 2))
    assert (counts.acceptance, counts.effective_chains, counts.n_steps) == (1, 1, 40)
    np.testing.assert_array_equal(counts.swap_matrix, 20 * (np.eye(4, k=1) + np.eye(4, k=-1)))
    assert ladder.collect().n_steps == 0


def test_a_barrier_shows_as_no_returns_and_no_acceptance_across_it():
    ladder = exchanger(method="pt", pairing="random", n_temperatures=3, n_chains=3)
    for step in range(30):
        ladder.rearrange(step, np.array([[-1000.0, 0, 0]]))
    counts = ladder.collect()
    assert counts.returns == 0
    assert counts.proposals.sum() == 30 * 3
    np.testing.assert_array_equal(counts.acceptance_by_temperature[[0, 2]], [0, 1])


def test_with_equal_energies_mtw_counts_every_chain():
    ladders = exchanger(range(3), method="mtw", n_temperatures=10, n_chains=30, n_exchanges=7)
    np.testing.assert_allclose(ladders.rearrange(0, np.full((3, 10), 5.0)).weights, 0.1)
    counts = ladders.collect()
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
        np.take_along_axis(energies, together.sources, 1), together.energies
    )
