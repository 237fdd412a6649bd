import pytest

from distributed_mt.results.timing import Timing


@pytest.mark.parametrize(("elapsed", "exchange", "waiting"), [(12, 3, 2), (8, 1, 0), (7, 0, 0)])
def test_the_parts_add_up_to_the_elapsed_time_though_exchanges_overlap(elapsed, exchange, waiting):
    timing = Timing(sweeps=5, exchange=3, update=2).within(elapsed)
    assert timing == Timing(5, exchange, 2, waiting)
    assert timing.total == elapsed
