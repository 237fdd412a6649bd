from types import SimpleNamespace

import numpy as np
import pytest

from distributed_mt import Data
from distributed_mt.kernels import bits, philox
from distributed_mt.kernels.gradient import ONE
from distributed_mt.learning.batches import Batches, TrainingRows, binarise
from tests import oracles


def batches(rows, batch_size):
    settings = SimpleNamespace(
        seed=0, batch_size=batch_size, steps_per_epoch=lambda n: -(-n // batch_size)
    )
    return Batches(TrainingRows(Data.from_array(rows)), settings)


def test_each_epoch_visits_every_row_once_in_a_new_order():
    source = batches(oracles.patterns(5), 10)
    epochs = [[source.at(4 * epoch + k) for k in range(4)] for epoch in range(2)]
    first, second = (np.concatenate([batch.visible[:, 0] for batch in e]).tolist() for e in epochs)
    assert sorted(first) == sorted(second) == list(range(32))
    assert first != second
    assert [len(batch.weights) for batch in epochs[0]] == [10, 10, 10, 2]
    assert [batch.weights.sum() for batch in epochs[0]] == pytest.approx([ONE] * 4)


def test_probabilities_are_drawn_anew_at_each_use():
    source = batches([[0.25, 0.0, 1.0]], 1)
    drawn = np.concatenate([bits.unpack(source.at(step).visible, 3) for step in range(2000)])
    np.testing.assert_allclose(drawn.mean(axis=0), [0.25, 0, 1], rtol=0.1)


@pytest.mark.parametrize("kind", ["bits", "bytes", "floats", "states"])
def test_rows_are_drawn_alike_however_they_are_stored(kind):
    levels = np.random.default_rng(0).integers(256, size=(30, 70))
    values = {"bits": levels % 2, "bytes": levels / 255, "floats": levels / 256}
    data = Data.from_array(
        values.get(kind, levels % 3), visible=None if kind in values else "categorical"
    )
    rows = np.arange(30)[::-1]
    expected = bits.draw(data.probabilities(rows), 1, 2, 3, philox.streams(range(30)))
    np.testing.assert_array_equal(binarise(data, rows, 1, 2, 3), expected)
