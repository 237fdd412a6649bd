"""One writer per run folder."""

from __future__ import annotations

import contextlib
import json
import logging
import secrets
import socket
import threading
import time
from typing import Protocol

import filelock

from ..errors import InputError, StorageError
from .store import Store

LOCK = ".writer"
_log = logging.getLogger("distributed_mt")


class WriterLock(Protocol):
    """Held from its creation until `release`, or until its process dies."""

    def confirm(self) -> None:
        """Raise if another writer has taken over."""

    def release(self) -> None:
        """Release the lock."""


def lock_for_writing(store: Store) -> WriterLock:
    """Become the folder's only writer, or raise."""
    return _LocalLock(store) if store.local is not None else Lease(store)


def _already_locked(store: Store) -> InputError:
    return InputError(
        f"another run is writing to {store.name}; wait for it, stop it, or choose another folder"
    )


class _LocalLock:
    def __init__(self, store: Store) -> None:
        assert store.local is not None
        self._lock = filelock.FileLock(store.local / LOCK, thread_local=False)
        try:
            store.local.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(blocking=False)
        except filelock.Timeout:
            raise _already_locked(store) from None
        except OSError as error:
            raise StorageError(
                f"cannot write to {store.name}: {error.strerror}; choose another folder"
            ) from error

    def confirm(self) -> None:
        pass

    def release(self) -> None:
        self._lock.release()


class Lease:
    """A lock for stores that have none: a file that its holder keeps changing.

    A file that is unchanged for five heartbeats was left by a dead writer. No clocks are compared.
    """

    BEAT_SECONDS = 4.0

    def __init__(self, store: Store) -> None:
        self._store, self._token, self._beats = store, secrets.token_hex(8), 0
        if seen := self._read():
            _log.warning("Checking whether the last writer of %s is still alive.", store.name)
            deadline = time.monotonic() + 5 * self.BEAT_SECONDS
            while time.monotonic() < deadline and (now := self._read()):
                if now != seen:
                    raise _already_locked(store)
                time.sleep(self.BEAT_SECONDS / 4)
        self._write()
        time.sleep(self.BEAT_SECONDS / 8)  # of two that began together, the later write stands
        if not self._is_ours():
            raise _already_locked(store)
        self._released = threading.Event()
        self._heartbeat = threading.Thread(target=self._beat, daemon=True)
        self._heartbeat.start()

    def confirm(self) -> None:
        if not self._is_ours():
            raise StorageError(
                f"another run took over {self._store.name} while this one was out of touch; "
                "this one stops and leaves the folder to it"
            )

    def release(self) -> None:
        self._released.set()
        self._heartbeat.join()
        with contextlib.suppress(StorageError):
            if self._is_ours():
                self._store.remove(LOCK)

    def _beat(self) -> None:
        while not self._released.wait(self.BEAT_SECONDS):
            with contextlib.suppress(StorageError):  # the run's own next write reports it
                if not self._is_ours():
                    return
                self._write()

    def _is_ours(self) -> bool:
        return self._token.encode() in self._read()

    def _read(self) -> bytes:
        return self._store.read(LOCK).getvalue() if self._store.is_file(LOCK) else b""

    def _write(self) -> None:
        self._beats += 1
        lease = {"token": self._token, "host": socket.gethostname(), "beat": self._beats}
        with self._store.writing(LOCK) as file:
            file.write(json.dumps(lease).encode())
