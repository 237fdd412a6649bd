"""A folder on the local disk, or anywhere that pyarrow's file systems reach."""

from __future__ import annotations

import contextlib
import copy
import io
import logging
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, TypeVar

from pyarrow import fs

from ..errors import InputError, StorageError
from . import remote
from .files import PathLike, replacing

T = TypeVar("T")

_log = logging.getLogger("distributed_mt")
_RETRY_SECONDS = (1, 4, 15, 40)
_URI = re.compile(r"[a-z][a-z0-9+]+://")


class LeaseLostError(StorageError):
    """Another writer has taken over the folder. It is never given back."""


class Store:
    """Files by their names within the folder. A write takes effect whole or not at all.

    A store may stand wherever a location is asked for, which passes on its client and guards.

    Attributes:
        name: The location, fit to show: without any credentials that its URI holds.
        local: Its path, if it is on this machine.
    """

    def __init__(self, location: PathLike) -> None:
        if isinstance(location, Store):
            vars(self).update(vars(location))
            return
        if not isinstance(location, str | os.PathLike) or not os.fspath(location):
            raise InputError(f"{location!r} is not a location; give a path or a URI")
        root = os.fspath(location)
        self.name: str = root
        self._location: str = root
        self._filesystem: fs.FileSystem = fs.LocalFileSystem()
        if _URI.match(root):
            self.name = re.sub(r"(?<=://)[^/]*:[^@]*@|\?.*", "", root)
            try:
                self._filesystem, root = fs.FileSystem.from_uri(root)
            except (ValueError, OSError, ImportError) as error:
                reason = " ".join(str(error).replace(root, self.name).split())
                raise InputError(f"cannot open {self.name}: {reason}; check the URI") from None
        self.local: Path | None = None
        if isinstance(self._filesystem, fs.LocalFileSystem):
            self.local = Path(root).expanduser().absolute()
            root = self.local.as_posix()
        self._root: str = root.rstrip("/") or "/"
        self._guards: tuple[Callable[[], None], ...] = ()
        self._retries = self.local is None
        self._has_worked: set[str] = set()

    def __fspath__(self) -> str:
        return self._location

    def guarded(self, guard: Callable[[], None]) -> Store:
        """The same folder, where `guard` may stop each attempt to write or delete, by raising."""
        store = copy.copy(self)
        store._guards = (*self._guards, guard)
        return store

    def without_retries(self) -> Store:
        """The same folder, where the first failure is raised."""
        store = copy.copy(self)
        store._retries = False
        return store

    def child(self, name: str) -> Store:
        """The location of `name`, reached and guarded in the same way as the folder."""
        store = copy.copy(self)
        store.name, store._location = f"{self.name.rstrip('/')}/{name}", self.location_of(name)
        store.local, store._root = self.local and self.local / name, f"{self._root}/{name}"
        return store

    def location_of(self, name: str) -> str:
        """The path or URI of something in the folder, with any credentials that its own holds."""
        is_uri = _URI.match(self._location)
        path, mark, query = self._location.partition("?") if is_uri else (self._location, "", "")
        return f"{path.rstrip('/')}/{name}{mark}{query}"

    def is_file(self, name: str = "") -> bool:
        """Whether `name`, or else the location itself, is a file."""
        return self._try("reach", name, lambda path: remote.is_file(self._filesystem, path))

    def names(self, folder: str = "") -> list[str]:
        """The sorted names of what a subfolder holds, from the store's root."""

        def base_names(path: str) -> list[str]:
            if self.local is None:
                return [entry.base_name for entry in remote.entries(self._filesystem, path)]
            try:  # pyarrow would ask for each file's size, which is slow on a cluster's disks
                return [entry.name for entry in Path(path).iterdir()]
            except FileNotFoundError:
                return []

        return sorted(f"{folder}/{x}".lstrip("/") for x in self._try("list", folder, base_names))

    def all_names(self, subfolders: Sequence[str]) -> list[str]:
        """The names of what the folder holds, and of what these subfolders do."""
        return [name for folder in ("", *subfolders) for name in self.names(folder)]

    def subfolders(self) -> set[str]:
        """The names of the folders in this one. On GCS, `names` may lack them."""
        return self._try("list", "", lambda path: remote.subfolders(self._filesystem, path))

    def read(self, name: str = "") -> io.BytesIO:
        """A file's content."""

        def content(path: str) -> bytes:
            with self._filesystem.open_input_file(path) as file:
                return file.read()

        return io.BytesIO(self._try("read", name, content))

    @contextlib.contextmanager
    def downloaded(self) -> Iterator[Path]:
        """The file or folder as a local path: itself, or a temporary copy."""
        if self.local is not None:
            yield self.local
            return
        with tempfile.TemporaryDirectory(prefix="dmt-") as folder:
            copied = Path(folder, self._root.rpartition("/")[2])
            if not self.is_file() and self.names():
                copied.mkdir()
            if copied.exists() or self.is_file():
                self._try("read", "", lambda path: fs.copy_files(path, copied, self._filesystem))
            yield copied

    @contextlib.contextmanager
    def writing(self, name: str = "") -> Iterator[IO[bytes]]:
        """A file to fill, which then replaces any of that name."""
        try:
            if self.local is not None:
                self._confirm()
                with replacing(self.local / name, self._confirm) as file:
                    yield file
            else:
                buffer, confirm = io.BytesIO(), self._confirm if self._guards else None
                yield buffer
                self._change("write", name, remote.replace, buffer.getbuffer(), confirm)
        except StorageError as error:
            if isinstance(error.__cause__, FileNotFoundError):
                self._confirm()  # a new writer removes its predecessor's partial files
            raise

    def write_in_place(self, name: str, content: bytes) -> None:
        """Write a small file with the fewest requests. A reader may find it empty or cut short."""
        self._change("write", name, remote.put, content)

    def remove(self, name: str) -> None:
        """Delete a file, if it is there."""
        if self.is_file(name):
            self._change("remove", name, remote.delete)

    def _confirm(self) -> None:
        for guard in self._guards:
            guard()

    def _change(
        self, verb: str, name: str, change: Callable[..., None], *arguments: object
    ) -> None:
        def attempt(path: str) -> None:
            self._confirm()
            change(self._filesystem, path, *arguments)

        self._try(verb, name, attempt)

    def _try(self, verb: str, name: str, action: Callable[[str], T]) -> T:
        """Act on a file's path. A remote store that has worked before gets time to come back."""
        waits = list(_RETRY_SECONDS) if self._retries and self._has_worked else []
        while True:
            if isinstance(handler := getattr(self._filesystem, "handler", None), fs.FSSpecHandler):
                handler.fs.invalidate_cache()  # fsspec's listings would hide another writer's files
            try:
                result = action(f"{self._root}/{name}" if name else self._root)
            except LeaseLostError:
                raise
            except remote.FAILURES as error:
                place = f"{self.name.rstrip('/')}/{name}" if name else self.name
                problem = f"cannot {verb} {place}: {' '.join(str(error).split())}"
                lacks_rights = remote.is_denial(error) and verb not in self._has_worked
                is_lasting = isinstance(error, FileNotFoundError | NotImplementedError)
                if not waits or lacks_rights or is_lasting:
                    raise StorageError(
                        f"{problem}; check the location, its permissions and its free space"
                    ) from error
                _log.warning("Trying again in %g s: %s", waits[0], problem)
                time.sleep(waits.pop(0))
            else:
                self._has_worked.add(verb)
                return result
