"""How an actor's results travel.

Ray spends far longer on an object than on the same bytes, and several milliseconds on anything
that goes through its object store, which is more than a step of 100 chains takes. So small
messages go as bytes, and on a single machine the large ones of a step go through shared memory.
"""

from __future__ import annotations

import contextlib
import mmap
import os
import pickle
import weakref
from collections import Counter
from typing import Any

_INLINE_BYTES = 90_000  # Ray sends up to 100 kB within a call
_CACHE_LINE = 64

# A step cannot begin before the one before it has ended, so by the time that one of these is
# called twice more, its result has been read. The driver never reads one.
_STEP_METHODS = frozenset({"sweep", "exchange", "statistics", "learn", "update"})


class _Buffer:
    """Memory that this user's other processes can map. It is freed when they have all ended."""

    def __init__(self, size: int) -> None:
        self._descriptor = os.memfd_create("distributed_mt")  # type: ignore[attr-defined, unused-ignore]
        os.ftruncate(self._descriptor, size)
        self.memory = mmap.mmap(self._descriptor, size)
        self.path = f"/proc/{os.getpid()}/fd/{self._descriptor}"
        weakref.finalize(self, os.close, self._descriptor)


def can_share_memory() -> bool:
    """Whether this system lets a process open the memory of another by name."""
    with contextlib.suppress(AttributeError, OSError):
        descriptor = os.memfd_create("distributed_mt")  # type: ignore[attr-defined, unused-ignore]
        try:
            os.close(os.open(f"/proc/{os.getpid()}/fd/{descriptor}", os.O_RDONLY))
            return True
        finally:
            os.close(descriptor)
    return False


class Serialiser:
    """Serialises an actor's results and deserialises its arguments.

    Roles never pass plain bytes.
    """

    def __init__(self) -> None:
        self.shares_memory = False
        self._calls: Counter[str] = Counter()
        self._own_buffers: dict[tuple[str, int, int], _Buffer] = {}
        self._mapped_buffers: dict[str, memoryview] = {}

    def serialise(self, method: str, result: Any) -> Any:
        """What to hand to Ray for a result, which may be a tuple of messages."""
        self._calls[method] += 1
        parity = self._calls[method] % 2  # double buffering
        if isinstance(result, tuple):
            return tuple(
                self._serialise((method, parity, k), part) for k, part in enumerate(result)
            )
        return self._serialise((method, parity, 0), result)

    def deserialise(self, message: Any) -> Any:
        """The inverse of `serialise`, for one message. Anything else comes back as it is."""
        if not isinstance(message, bytes):
            return message
        body, path, pieces = pickle.loads(message)
        if path:
            if path not in self._mapped_buffers:
                with open(path, "rb") as file:  # noqa: PTH123
                    memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                self._mapped_buffers[path] = memoryview(memory)
            pieces = [self._mapped_buffers[path][piece] for piece in pieces]
        return pickle.loads(body, buffers=pieces)

    def _serialise(self, slot: tuple[str, int, int], message: Any) -> Any:
        buffers: list[pickle.PickleBuffer] = []
        body = pickle.dumps(message, protocol=5, buffer_callback=buffers.append)
        arrays = [buffer.raw() for buffer in buffers]
        size = len(body) + sum(len(array) + _CACHE_LINE for array in arrays)
        if size < _INLINE_BYTES:
            return pickle.dumps((body, "", [bytes(array) for array in arrays]))
        if not self.shares_memory or slot[0] not in _STEP_METHODS:
            return message
        if slot not in self._own_buffers:  # a method's messages are all much the same size
            self._own_buffers[slot] = _Buffer(size + _INLINE_BYTES)
        buffer, pieces, start = self._own_buffers[slot], [], 0
        for array in arrays:
            pieces.append(slice(start, start + len(array)))
            buffer.memory[pieces[-1]] = array
            start += len(array) + -len(array) % _CACHE_LINE
        return pickle.dumps((body, buffer.path, pieces))
