"""A lock for any file system: a file that its holder keeps renewing.

Each writer has a file of its own, so no late renewal can replace another writer's. To take over,
a writer marks the silent one's lease as revoked. The mark stays, so that one finds it whenever it
wakes. The protocol needs only listings that show every finished write, and no clocks that agree.
"""

from __future__ import annotations

import contextlib
import json
import logging
import os
import re
import secrets
import socket
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from ..errors import InputError, StorageError
from .files import Format
from .store import LeaseLostError, Store

FORMAT = Format("distributed_mt lease", 1)
LOCK = ".writer"
"""Locally, the file for `flock`. On a remote store, the one lease of the first release."""
_LEASE = re.compile(r"\.lease-[0-9a-f]{16}")
_REVOKED = ".revoked"
_EXPIRY_BEATS = 5
_MAX_ATTEMPTS = 8
_MAX_CLOCK_SKEW_SECONDS = 15 * 60  # S3 and Azure refuse a client whose clock is further off
_log = logging.getLogger("distributed_mt")


@dataclass(frozen=True)
class Holder:
    """What a lease's file says. Of one that is half written, or in another format, only `text`."""

    text: bytes
    host: str | None = None
    process_space: str | None = None
    pid: int | None = None
    renewed_at: float | None = None

    @classmethod
    def parse(cls, text: bytes) -> Holder:
        try:
            lease = json.loads(text)
            FORMAT.check(lease, "the lease")
            place = lease["host"], lease["process_space"], int(lease["pid"])
            return cls(text, *place, float(lease["renewed_at"]))
        except (ValueError, KeyError, TypeError):
            return cls(text)

    @property
    def is_here(self) -> bool:
        """Whether its process is, or was, one that this process can see."""
        return (self.host, self.process_space) == (socket.gethostname(), _process_space())

    @property
    def has_exited(self) -> bool:
        """Whether its process is known to be gone."""
        try:
            return self.is_here and psutil.Process(self.pid).status() == psutil.STATUS_ZOMBIE
        except psutil.Error as error:
            return isinstance(error, psutil.NoSuchProcess)


def holders_of(store: Store) -> dict[str, Holder]:
    """The holder of each of a folder's leases that is not revoked, by the name of its file."""
    found = {}
    for name in _leases_among(store.names(), store):
        try:
            found[name] = Holder.parse(store.read(name).getvalue())
        except StorageError as error:
            if not isinstance(error.__cause__, FileNotFoundError):
                raise
            if store.is_file(name):  # it was being renewed, not released
                found[name] = Holder(b"")
    return found


def is_renewed(store: Store, holders: dict[str, Holder]) -> bool:
    """Whether any of these leases is being kept up. It waits only if the clocks leave a doubt."""
    now, doubtful = time.time(), False
    for holder in holders.values():
        if holder.has_exited:
            continue
        age = None if holder.renewed_at is None else now - holder.renewed_at
        if age is not None and abs(age) <= _EXPIRY_BEATS * Lease.BEAT_SECONDS:
            return True
        doubtful |= age is None or age <= _MAX_CLOCK_SKEW_SECONDS
    return doubtful and _changes_within(2, store, holders)


def already_locked(store: Store) -> InputError:
    """The refusal of a second writer."""
    return InputError(
        f"another run is writing to {store.name}; wait for it, stop it, or choose another folder"
    )


class Lease:
    """Held from its creation until `release`, or until it falls silent and is taken over."""

    BEAT_SECONDS = 4.0

    def __init__(self, store: Store) -> None:
        self._name, self._beats, self._is_lost = _new_name(), 0, False
        self._store = store.without_retries()  # a renewal must not sleep through the next one
        try:
            self._acquire(store)
        except BaseException:
            with contextlib.suppress(StorageError):
                self._store.remove(self._name)
            raise
        self._released = threading.Event()
        self._heartbeat = threading.Thread(target=self._beat, daemon=True)
        self._heartbeat.start()

    def confirm(self) -> None:
        """Raise `LeaseLostError` if another writer has taken over."""
        if not self._is_lost:
            names = self._store.names()
            leases = _leases_among(names, self._store)
            # A folder that was emptied and then taken has no mark. Nor does the first release
            # leave one, or look for a lease like this.
            is_displaced = LOCK in leases or (bool(leases) and self._name not in leases)
            self._is_lost |= is_displaced or self._name + _REVOKED in names
        if self._is_lost:
            raise LeaseLostError(
                f"another run took over {self._store.name} while this one was out of touch; "
                "this one stops and leaves the folder to it"
            )

    def release(self) -> None:
        """Give the lease back. If the store cannot be reached, it expires instead."""
        self._released.set()
        self._heartbeat.join()
        with contextlib.suppress(StorageError):
            self._store.remove(self._name)

    def _acquire(self, store: Store) -> None:
        """Write the lease, then look for rivals. Of two that do so, at least one sees the other."""
        for _ in range(_MAX_ATTEMPTS):
            _revoke_expired(store)
            store.write_in_place(self._name, self._renewal())
            if set(_leases_among(store.names(), store)) <= {self._name}:
                return
            store.remove(self._name)
            self._name = _new_name()
            time.sleep(secrets.SystemRandom().uniform(0, self.BEAT_SECONDS / 4))
        raise already_locked(store)

    def _beat(self) -> None:
        store = self._store.guarded(self.confirm)
        while not self._is_lost and not self._released.wait(self.BEAT_SECONDS):
            with contextlib.suppress(StorageError):  # the run's own next write reports it
                store.write_in_place(self._name, self._renewal())

    def _renewal(self) -> bytes:
        self._beats += 1
        lease: dict[str, Any] = {
            "host": socket.gethostname(),
            "process_space": _process_space(),
            "pid": os.getpid(),
            "beat": self._beats,
            "renewed_at": time.time(),
        }
        return json.dumps(FORMAT.header() | lease).encode()


def _new_name() -> str:
    return f".lease-{secrets.token_hex(8)}"


def _leases_among(names: list[str], store: Store) -> list[str]:
    return [
        name
        for name in names
        if (_LEASE.fullmatch(name) and name + _REVOKED not in names)
        or (name == LOCK and store.local is None)
    ]


def _revoke_expired(store: Store) -> None:
    """Leave the folder with no lease, or raise if one is still being renewed."""
    holders = holders_of(store)
    is_certain = all(holder.has_exited for holder in holders.values())
    if not is_certain and _changes_within(_EXPIRY_BEATS, store, holders):
        raise already_locked(store)
    for name in filter(store.is_file, holders):
        if name != LOCK:
            store.write_in_place(name + _REVOKED, b"")
        store.remove(name)


def _changes_within(beats: int, store: Store, seen: dict[str, Holder]) -> bool:
    """Watch for a renewal or a new lease. The watch ends early if every lease is released."""
    seconds = beats * Lease.BEAT_SECONDS
    _log.warning(
        "Checking for up to %g s whether the last writer of %s is still alive.", seconds, store.name
    )
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        time.sleep(Lease.BEAT_SECONDS / 4)
        now = holders_of(store)
        if not now or not now.items() <= seen.items():
            return bool(now)
    return False


def _process_space() -> str:
    """Within one host name, what must match for a process ID to mean the same process."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot} {Path('/proc/self/ns/pid').readlink()} {os.getuid()}"
    except OSError:
        return str(psutil.boot_time())
