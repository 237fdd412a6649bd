"""Wakes a process on the same Linux machine, and tells it where a message lies in shared memory.

A ZeroMQ message passes through a thread at each end, which takes much longer than this pipe.
"""

from __future__ import annotations

import os
import select
import struct
import weakref
from typing import NamedTuple

_NOTICE = struct.Struct("48sQQ")  # so short that the notices of several senders never mix


class Notice(NamedTuple):
    """The `path` of some shared memory, which holds a header and then the small arrays."""

    path: str
    header_bytes: int
    total_bytes: int


class Doorbell:
    """The receiving end. Only this user's processes can open its `path`."""

    def __init__(self) -> None:
        self.descriptor, other_end = os.pipe()
        for descriptor in (self.descriptor, other_end):
            weakref.finalize(self, os.close, descriptor)
        self.path = f"/proc/{os.getpid()}/fd/{other_end}"

    def notices(self) -> list[Notice]:
        """Some of those that have come, in order. This waits if there are none."""
        waiting = _NOTICE.iter_unpack(os.read(self.descriptor, select.PIPE_BUF))
        return [Notice(path.rstrip(b"\0").decode(), *sizes) for path, *sizes in waiting]


class Ringer:
    """The sending end, for the doorbell at `path`."""

    def __init__(self, path: str) -> None:
        # As a reader too, it gets neither a signal nor an error if the other process has ended.
        self._descriptor = os.open(path, os.O_RDWR)
        weakref.finalize(self, os.close, self._descriptor)

    def ring(self, notice: Notice) -> None:
        """Leave a notice. The pipe holds 1,024 as a rule, and a step needs two for each peer."""
        os.write(self._descriptor, _NOTICE.pack(notice.path.encode(), *notice[1:]))
