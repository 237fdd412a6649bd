import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from distributed_mt.kernels import philox
from tests import oracles

# The known-answer vectors that the generator's authors publish with Random123.
PUBLISHED = [
    ((0, 0, 0, 0), (0, 0), (0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8)),
    ((2**32 - 1,) * 4, (2**32 - 1,) * 2, (0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD)),
    (
        (0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344),
        (0xA4093822, 0x299F31D0),
        (0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1),
    ),
]


@pytest.mark.parametrize(("counter", "key", "output"), PUBLISHED)
def test_the_twin_gives_the_published_outputs(counter, key, output):
    assert oracles.philox(counter, key) == output


@given(
    seed=st.integers(0, 2**64 - 1),
    purpose=st.integers(0, 127),
    tick=st.integers(0, 2**48 - 1),
    ladder=st.integers(0, 2**32 - 1),
    temperature=st.integers(0, 4095),
    count=st.integers(1, 40),
)
def test_the_kernel_is_the_twin(seed, purpose, tick, ladder, temperature, count):
    words = oracles.random_words(seed, purpose, tick, ladder, temperature, 3)
    expected = (words.view(np.uint64) >> np.uint64(12)) / 2.0**52
    drawn = philox.uniforms(seed, purpose, tick, philox.streams(ladder, temperature), count)
    np.testing.assert_array_equal(drawn[0], expected[:count])


def test_long_runs_are_uniform_and_do_not_repeat():
    values = philox.long_uniforms(3, philox.SHUFFLE, 0, 50_001)
    assert len(np.unique(values)) == 50_001
    assert stats.kstest(values, "uniform").pvalue > 1e-3


def test_derived_seeds_differ_by_seed_and_by_branch():
    assert (
        len({philox.derived_seed(seed, branch) for seed in range(5) for branch in range(5)}) == 25
    )
