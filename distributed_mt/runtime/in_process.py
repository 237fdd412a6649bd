"""The runtime that needs no Ray."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from ..kernels.threads import Threads
from .base import Demand, Post, T


class InProcess:
    """Implements `Runtime` with plain objects and plain calls, sharing a pool of threads."""

    remote = False
    worker_nodes: Sequence[str] = ("here",)

    def __init__(self, threads: Threads) -> None:
        self.worker_threads = self.helper_threads = threads

    def allocate(self, demand: Demand) -> None:
        pass

    def hosting(self) -> AbstractContextManager[None]:
        return nullcontext()

    def host(self, post: Post, role: Callable[..., T], *arguments: Any) -> T:
        return role(*arguments)

    def share(self, value: T, *, lasting: bool = False) -> T:
        return value

    def get(self, promises: Sequence[T]) -> list[T]:
        return list(promises)

    def has_grown(self) -> bool:
        return False

    def close(self) -> None:
        pass
