import numpy as np
import pytest

from distributed_mt.engine.roles.messages import Swept
from distributed_mt.runtime.ray.serialiser import Serialiser, can_share_memory


def message(size, value=1):
    return Swept(np.full(size, value, np.uint64), np.full(3, float(value)))


def test_small_messages_become_bytes_and_large_ones_are_left_to_ray():
    small, large = message(10), message(100_000)
    wrapped, unwrapped = Serialiser().serialise("sweep", (small, large))
    assert isinstance(wrapped, bytes)
    assert unwrapped is large
    np.testing.assert_equal(vars(Serialiser().deserialise(wrapped)), vars(small))


@pytest.mark.skipif(not can_share_memory(), reason="this system has no memfd")
def test_a_shared_message_outlives_the_next_call_and_reports_are_never_shared():
    sender, receiver = Serialiser(), Serialiser()
    sender.shares_memory = True
    first, second = (sender.serialise("sweep", message(100_000, value)) for value in (1, 2))
    assert len(first) < 1000
    np.testing.assert_equal(vars(receiver.deserialise(first)), vars(message(100_000, 1)))
    np.testing.assert_equal(vars(receiver.deserialise(second)), vars(message(100_000, 2)))
    assert isinstance(sender.serialise("report", message(100_000)), Swept)
