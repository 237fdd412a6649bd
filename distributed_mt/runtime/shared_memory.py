"""Arrays between one user's processes on a Linux machine. A large one is copied once or not at all.

A TCP connection makes three copies for each receiver, which takes longer than a step of 100 chains.
"""

from __future__ import annotations

import contextlib
import mmap
import os
import secrets
import weakref
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import numpy as np

from ..kernels.jit import Array

_TOKEN_BYTES = 16


class _Buffer:
    """Memory that this user's other processes can map. It is freed when they have all let go."""

    def __init__(self, size: int) -> None:
        descriptor = os.memfd_create("distributed_mt")  # type: ignore[attr-defined, unused-ignore]
        weakref.finalize(self, os.close, descriptor)
        os.ftruncate(descriptor, size)
        self.memory, self.path = mmap.mmap(descriptor, size), f"/proc/{os.getpid()}/fd/{descriptor}"


class SharedMemory:
    """One process's buffers, and its views of others'. Where there is none, `proof` is empty."""

    def __init__(self) -> None:
        self._latest: dict[Hashable, _Buffer] = {}
        self._buffers: list[_Buffer] = []  # all stay open, so that a path never changes its meaning
        self._mapped: dict[str, mmap.mmap] = {}
        self._paths: dict[int, str] = {}
        self.proof = ""
        with contextlib.suppress(AttributeError, OSError):
            token = secrets.token_bytes(_TOKEN_BYTES)
            self.proof = f"{self.put('proof', np.frombuffer(token, np.uint8))}={token.hex()}"

    def empty_like(self, slot: Hashable, like: Array) -> Array:
        """An array that peers can map, over the last one in its `slot`."""
        if slot not in self._latest or len(self._latest[slot].memory) < like.nbytes:
            buffer = self._latest[slot] = _Buffer(2 * like.nbytes)  # unwritten, it takes no memory
            self._buffers.append(buffer)
            self._paths[id(buffer.memory)] = buffer.path
        return np.ndarray(like.shape, like.dtype, self._latest[slot].memory)

    def put(self, slot: Hashable, array: Array) -> str:
        """Copy an array to its `slot`, unless it is shared already, and return the path to it."""
        if id(array.base) not in self._paths:
            source, array = array, self.empty_like(slot, array)
            array[...] = source
        return self._paths[id(array.base)]

    def view(self, path: str, kind: np.dtype[Any], shape: tuple[int, ...]) -> Array:
        """What another process has `put`, read-only."""
        if path not in self._mapped:
            with Path(path).open("rb") as file:
                self._mapped[path] = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            self._paths[id(self._mapped[path])] = path
        return np.ndarray(shape, kind, self._mapped[path])


def is_within_reach(proof: str) -> bool:
    """Whether this process and the one that gave `proof` can open each other's memory."""
    path, _, token = proof.partition("=")
    with contextlib.suppress(OSError):
        # In another container, the same path is some other file or pipe, and must be left alone.
        if token and Path(path).readlink().name.startswith("memfd:distributed_mt"):
            with Path(path).open("rb") as file:
                is_ours = os.fstat(file.fileno()).st_uid == os.geteuid()  # root can open anyone's
                return is_ours and file.read(_TOKEN_BYTES).hex() == token
    return False
