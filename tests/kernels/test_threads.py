import gc
import threading

import pytest

from distributed_mt.kernels.threads import Threads
from tests.runtime.watching import wait_for


def test_shares_cover_every_item_once_on_different_threads():
    seen = {}
    threads = Threads(3)
    threads.split(
        10, lambda _, part: seen.update({threading.get_ident(): range(10)[part]}), cost=10**9
    )
    assert len(seen) == 3
    assert sorted(item for items in seen.values() for item in items) == list(range(10))


def test_small_work_stays_on_the_calling_thread():
    seen = []
    Threads(4).split(10, lambda *call: seen.append((threading.get_ident(), *call)), cost=1)
    assert seen == [(threading.get_ident(), 0, slice(0, 10))]


def test_a_failure_on_another_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        Threads(2).split(2, lambda thread, _: 1 / (1 - thread), cost=10**9)


def test_threads_end_with_their_pool():
    pool, used = Threads(3), set()
    pool.split(3, lambda thread, _: thread and used.add(threading.current_thread()), cost=10**9)
    assert len(used) == 2
    del pool
    gc.collect()
    assert wait_for(lambda: not any(thread.is_alive() for thread in used), 10)
