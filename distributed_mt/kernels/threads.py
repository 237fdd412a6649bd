"""Fork and join over a few long-lived threads. Kernels release the GIL, so these run at once."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

Task = Callable[[int, slice], None]
"""Works on one share of the items. Its first argument numbers the share."""

# Waking a thread costs about as much as this many additions of a weight.
_MIN_COST_PER_THREAD = 1_500_000


def shares(n_items: int, n_shares: int) -> list[range]:
    """Cut `range(n_items)` into runs whose lengths differ by at most one."""
    return [range(n_items * k // n_shares, n_items * (k + 1) // n_shares) for k in range(n_shares)]


class Threads:
    """`count` threads, the caller's included. The others end when this object is dropped."""

    def __init__(self, count: int = 1) -> None:
        self.count = count
        self._inboxes: list[SimpleQueue[Any]] = []
        self._deferred: _DeferredCall | None = None
        weakref.finalize(self, _stop_threads, self._inboxes)

    def __reduce__(self) -> tuple[Any, ...]:
        return Threads, (self.count,)  # another process gets threads of its own

    def split(self, n_items: int, task: Task, *, cost: int) -> None:
        """Run `task` over all items, each of which costs about `cost` additions."""
        worthwhile = n_items * cost // _MIN_COST_PER_THREAD
        if worthwhile < 2 or (count := min(self.count, n_items, worthwhile)) < 2:
            task(0, slice(0, n_items))
            return
        while len(self._inboxes) < count - 1:
            self._inboxes.append(SimpleQueue())
            threading.Thread(target=_worker_loop, args=(self._inboxes[-1],), daemon=True).start()
        parts = [slice(share.start, share.stop) for share in shares(n_items, count)]
        outcomes: SimpleQueue[BaseException | None] = SimpleQueue()
        for index in range(1, count):
            self._inboxes[index - 1].put((task, index, parts[index], outcomes))
        if self._deferred is not None and self._deferred.is_pending:
            self._deferred.submit_to(self._inboxes[count - 2])
        task(0, parts[0])
        _join(outcomes, count - 1)

    def later(self, work: Callable[[], T]) -> Callable[[], T]:
        """Have a spare thread do `work`, which must not split, after its share of the next split.

        Call what this returns once, for the result. It does the work if no thread was given it.
        """
        self._deferred = deferred = _DeferredCall(work)
        return deferred.result


class _DeferredCall:
    def __init__(self, work: Callable[[], Any]) -> None:
        self.is_pending = True
        self._work = work
        self._outcomes: SimpleQueue[BaseException | None] | None = None

    def submit_to(self, inbox: SimpleQueue[Any]) -> None:
        self.is_pending, self._outcomes = False, SimpleQueue()
        inbox.put((self._do, 0, None, self._outcomes))

    def result(self) -> Any:
        if self._outcomes is None:
            self.is_pending = False
            return self._work()
        _join(self._outcomes, 1)
        return self._result

    def _do(self, *_: object) -> None:
        self._result = self._work()


def _join(outcomes: SimpleQueue[BaseException | None], count: int) -> None:
    for failure in [outcomes.get() for _ in range(count)]:
        if failure is not None:
            raise failure


def _worker_loop(inbox: SimpleQueue[Any]) -> None:
    while _run(inbox.get()):
        pass


def _run(job: Any) -> bool:
    if job is None:
        return False
    task, index, part, outcomes = job
    try:
        task(index, part)
    except Exception as failure:
        outcomes.put(failure)
    else:
        outcomes.put(None)
    return True


def _stop_threads(inboxes: list[SimpleQueue[Any]]) -> None:
    for inbox in inboxes:
        inbox.put(None)
