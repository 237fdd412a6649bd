from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import erf

from distributed_mt.adaptation.barrier import Barrier
from distributed_mt.adaptation.spacing import retuned
from distributed_mt.layers import layer_of
from distributed_mt.tempering.state import ChainState
from tests.settings.test_chains import resolved


def even(total, hottest=0.0):
    return Barrier(np.array([1, hottest]), np.array([0, total]))


def test_a_coarse_ladder_finds_the_same_barrier_as_a_fine_one():
    for count in (4, 100):  # normal energies with a deviation of 9
        rates = np.full(count - 1, erf(9 / (count - 1) / 2))
        barrier = Barrier.from_rejections(np.linspace(1, 0, count), rates)
        assert barrier.total == pytest.approx(9 / np.sqrt(np.pi))


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20), st.integers(2, 300))
def test_rungs_fall_strictly_from_end_to_end_whatever_the_rates(rates, count):
    betas = Barrier.from_rejections(np.linspace(1, 0.1, len(rates) + 1), np.array(rates)).rungs(
        count
    )
    assert (len(betas), betas[0], betas[-1]) == (count, 1, 0.1)
    assert (np.diff(betas) < 0).all()


def test_a_measured_barrier_is_cut_short_or_continued_by_a_rough_one():
    measured = even(2, 0.5)
    assert measured.carried_to(even(9, 0.75)).total == pytest.approx(1)
    assert measured.carried_to(even(10)).total == pytest.approx(2 + 5)


@pytest.mark.parametrize(("total", "count"), [(0.1, 2), (2.6, 8), (3.4, 10), (99, 40)])
def test_the_count_follows_the_barrier_and_chains_keep_their_clamp_and_their_heat(total, count):
    packed = np.stack(np.meshgrid(range(6), range(20), indexing="ij"), axis=2).astype(np.uint64)
    betas = tuple(np.linspace(1, 0, 20))
    state = ChainState(packed, np.ones((6, 20), bool), 9, (64, 64), layer_of("binary", 64), betas)
    settings = resolved(n_chains=120)
    after = retuned(state, even(total), settings, n_clamps=3, may_recount=True)
    ladders, temperatures = after.packed.astype(int).transpose(2, 0, 1)
    assert ladders.shape == (120 // count, count)
    assert (ladders % 3 == np.arange(len(ladders))[:, None] % 3).all()
    assert np.abs(np.take(betas, temperatures) - after.betas).max() < 0.03
    fixed = replace(settings, tuning="spacing")
    assert retuned(state, even(total), fixed, n_clamps=3, may_recount=True).packed is packed
