import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from distributed_mt.kernels import bits, philox


@given(n_units=st.integers(1, 200), seed=st.integers(0, 99))
def test_packed_rows_give_the_same_units_sums_and_products(n_units, seed):
    rng = np.random.default_rng(seed)
    units, weights = rng.integers(2, size=(5, n_units)), rng.random(5)
    packed = bits.pack(units)
    np.testing.assert_array_equal(bits.unpack(packed, n_units), units)

    sums, groups = np.zeros((2, 64 * packed.shape[1]), np.int64), rng.integers(2, size=5)
    bits.add_weighted(packed, weights, groups, sums)
    by_group = (weights * (groups == [[0], [1]])) @ units
    np.testing.assert_allclose(sums[:, :n_units] / bits.SHARE, by_group, atol=1e-9)
    assert not sums[:, n_units:].any()

    table, out = rng.normal(size=sums.shape).astype(np.float32), np.empty(5)
    bits.dot(packed, groups, table, out)
    np.testing.assert_allclose(out, (units * table[groups, :n_units]).sum(axis=1), atol=1e-12)


def test_draws_follow_their_probabilities_and_certainty_is_certain():
    probabilities = np.linspace(0, 1, 70, dtype=np.float32)
    packed = bits.draw(probabilities[None], 0, philox.BINARISE, 0, philox.streams(range(40_000)))
    means = bits.unpack(packed, 128).mean(axis=0)
    np.testing.assert_allclose(means[:70], probabilities, atol=0.01)
    assert (means[0], means[69], means[70:].sum()) == (0, 1, 0)
