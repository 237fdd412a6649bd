"""One writer per folder.

The lease decides, since `flock` may be missing, may hold only within one node, or may outlive a
node that crashed, and a process cannot tell which. Where `flock` works, it adds a refusal without
waiting, keeps the folder for a suspended process, and is all that the first release knows.
"""

from __future__ import annotations

import contextlib
import os
import sys
import time
from collections.abc import Iterator, Sequence
from typing import Literal

from ..errors import StorageError
from .files import is_partial
from .lease import LOCK, Holder, Lease, already_locked, holders_of, is_renewed
from .store import Store

if sys.platform != "win32":
    import fcntl

_FLOCK_WAITS = (0.02, 0.1)  # a reader holds the lock for an instant, to test it


@contextlib.contextmanager
def locked_for_writing(store: Store, subfolders: Sequence[str] = ()) -> Iterator[Store]:
    """Be the folder's only writer for the block, or raise.

    The store that it gives neither writes nor deletes once another writer has taken over. Earlier
    writers' partial files are removed first, which calls off any write that they have under way.
    """
    with contextlib.ExitStack() as stack:
        _create_lock_file(store)
        is_busy = _flock(store, stack, exclusive=True, waits=_FLOCK_WAITS)
        if is_busy and _explains_flock(holders_of(store)):
            raise already_locked(store)
        lease = Lease(store)
        stack.callback(lease.release)
        writer = store.guarded(lease.confirm)
        if is_busy:  # it was left by a node that crashed, or by a killed writer's child
            writer.remove(LOCK)
            _create_lock_file(store)
            _flock(store, stack, exclusive=True, waits=_FLOCK_WAITS)
        for name in filter(is_partial, writer.all_names(subfolders)):
            writer.remove(name)
        yield writer


def writer_status(store: Store) -> Literal["running", "killed"] | None:
    """What became of a folder's writer. None if it has left no sign. Nothing is written."""
    holders = holders_of(store)
    if _explains_flock(holders):
        with contextlib.ExitStack() as stack:
            if _flock(store, stack, exclusive=False):
                return "running"
    if is_renewed(store, holders):
        return "running"
    return "killed" if holders else None


def _explains_flock(holders: dict[str, Holder]) -> bool:
    """Whether `flock`, if it is held, stands for a live writer: one here, or one with no lease."""
    return all(holder.is_here and not holder.has_exited for holder in holders.values())


def _create_lock_file(store: Store) -> None:
    if store.local is None:
        return
    try:
        store.local.mkdir(parents=True, exist_ok=True)
        (store.local / LOCK).open("ab").close()
    except OSError as error:
        raise StorageError(
            f"cannot write to {store.name}: {error.strerror}; choose another folder"
        ) from error


def _flock(
    store: Store, stack: contextlib.ExitStack, *, exclusive: bool, waits: Sequence[float] = ()
) -> bool:
    """Hold the lock until `stack` closes, if it can be had. True means that another holds it."""
    if store.local is None or sys.platform == "win32":
        return False
    with contextlib.suppress(OSError):  # each file system has its own error for "unsupported"
        descriptor = os.open(store.local / LOCK, os.O_RDWR if exclusive else os.O_RDONLY)
        stack.callback(_unlock, descriptor)
        for wait in (0, *waits):
            time.sleep(wait)
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(
                    descriptor, (fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH) | fcntl.LOCK_NB
                )
                return False
        return True
    return False


def _unlock(descriptor: int) -> None:
    with contextlib.suppress(OSError):
        fcntl.flock(descriptor, fcntl.LOCK_UN)  # closing is not enough if a child was forked
    with contextlib.suppress(OSError):
        os.close(descriptor)
