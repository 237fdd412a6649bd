"""A folder on the local disk, or anywhere that pyarrow's file systems reach."""

from __future__ import annotations

import contextlib
import io
import logging
import os
import re
import secrets
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, TypeVar

from pyarrow import fs

from ..errors import InputError, StorageError
from .files import PathLike, replacing

T = TypeVar("T")

_log = logging.getLogger("distributed_mt")
_RETRY_SECONDS = (1, 4, 15, 40)
_URI = re.compile(r"[a-z][a-z0-9+]+://")


class Store:
    """Files by their names within the folder. A write takes effect whole or not at all.

    Attributes:
        name: The location, fit to show: without any credentials that its URI holds.
        local: Its path, if it is on this machine.
    """

    def __init__(self, location: PathLike) -> None:
        if not isinstance(location, str | os.PathLike) or not os.fspath(location):
            raise InputError(f"{location!r} is not a location; give a path or a URI")
        self.name = self._location = root = os.fspath(location)
        self._filesystem = fs.LocalFileSystem()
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
        self._root = root.rstrip("/") or "/"
        self._has_answered = False

    def child(self, name: str) -> Store:
        """The location of `name`, reached in the same way as the folder."""
        return Store(self.location_of(name))

    def location_of(self, name: str) -> str:
        """The path or URI of something in the folder, with any credentials that its own holds."""
        is_uri = _URI.match(self._location)
        path, mark, query = self._location.partition("?") if is_uri else (self._location, "", "")
        return f"{path.rstrip('/')}/{name}{mark}{query}"

    def is_file(self, name: str = "") -> bool:
        """Whether `name`, or else the location itself, is a file."""
        return self._try("reach", name, self._filesystem.get_file_info).is_file

    def names(self, folder: str = "") -> list[str]:
        """The sorted names of what a subfolder holds, from the store's root."""

        def entries(path: str) -> list[fs.FileInfo]:
            return self._filesystem.get_file_info(fs.FileSelector(path, allow_not_found=True))

        found = self._try("list", folder, entries)
        return sorted(f"{folder}/{entry.base_name}".lstrip("/") for entry in found)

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
        if self.local is not None:
            with replacing(self.local / name) as file:
                yield file
            return
        buffer = io.BytesIO()
        yield buffer

        def upload(path: str) -> None:
            folder, _, base = path.rpartition("/")
            partial = f"{folder}/.{base}.{secrets.token_hex(4)}.partial"
            self._filesystem.create_dir(folder)
            with self._filesystem.open_output_stream(partial, compression=None) as stream:
                stream.write(buffer.getbuffer())
            self._filesystem.move(partial, path)

        self._try("write", name, upload)

    def remove(self, name: str) -> None:
        """Delete a file, if it is there."""
        if self.is_file(name):
            self._try("remove", name, self._filesystem.delete_file)

    def _try(self, verb: str, name: str, action: Callable[[str], T]) -> T:
        """Act on a file's path. A remote store that has worked before gets time to come back."""
        waits = list(_RETRY_SECONDS) if self.local is None and self._has_answered else []
        while True:
            try:
                result = action(f"{self._root}/{name}" if name else self._root)
            except OSError as error:
                problem = f"cannot {verb} {self.name}/{name}: {' '.join(str(error).split())}"
                if not waits or isinstance(error, FileNotFoundError):
                    raise StorageError(
                        f"{problem}; check the location, its permissions and its free space"
                    ) from error
                _log.warning("Trying again in %g s: %s", waits[0], problem)
                time.sleep(waits.pop(0))
            else:
                self._has_answered = True
                return result
