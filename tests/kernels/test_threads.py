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


def test_work_for_later_follows_a_spare_thread_s_share_and_is_done_once():
    pool, seen = Threads(2), []
    result = pool.later(lambda: seen.append("later") or threading.get_ident())
    for _ in range(2):
        pool.split(2, lambda thread, _: thread and seen.append("share"), cost=10**9)
    assert result() != threading.get_ident()
    assert seen == ["share", "later", "share"]


def test_work_for_later_falls_to_the_caller_if_nothing_is_split():
    pool, seen = Threads(2), []
    first, second = (pool.later(lambda: seen.append(threading.get_ident())) for _ in range(2))
    first()
    second()
    pool.split(2, lambda *_: None, cost=10**9)
    pool.split(2, lambda *_: None, cost=10**9)
    assert seen == [threading.get_ident()] * 2


def test_a_failure_of_work_for_later_reaches_whoever_asks_for_it():
    pool = Threads(2)
    result = pool.later(lambda: 1 / 0)
    pool.split(2, lambda *_: None, cost=10**9)
    with pytest.raises(ZeroDivisionError):
        result()
