"""A folder on the local disk, or anywhere that pyarrow's file systems reach."""

from __future__ import annotations

import contextlib
import io
import os
import re
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from pyarrow import fs

from ..errors import InputError, StorageError
from ..files import PathLike, replacing


class Store:
    """Files by their names within the folder. A write takes effect whole or not at all.

    Attributes:
        name: The location, fit to show: without any credentials that its URI holds.
        local: Its path, if it is on this machine.
    """

    def __init__(self, location: PathLike) -> None:
        if not isinstance(location, str | os.PathLike) or not os.fspath(location):
            raise InputError(f"{location!r} is not a location; give a path or a URI")
        self.name = root = os.fspath(location)
        self._filesystem = fs.LocalFileSystem()
        if re.match(r"[a-z][a-z0-9+]+://", root):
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

    def is_file(self, name: str = "") -> bool:
        """Whether `name`, or else the location itself, is a file."""
        with self._explained("reach", name):
            return self._filesystem.get_file_info(self._path(name)).is_file

    def names(self, folder: str = "") -> list[str]:
        """The sorted names of what a subfolder holds, from the store's root."""
        selector = fs.FileSelector(self._path(folder), allow_not_found=True)
        with self._explained("list", folder):
            found = self._filesystem.get_file_info(selector)
        return sorted(f"{folder}/{entry.base_name}".lstrip("/") for entry in found)

    def read(self, name: str = "") -> io.BytesIO:
        """A file's content."""
        with self._explained("read", name), self._filesystem.open_input_file(self._path(name)) as f:
            return io.BytesIO(f.read())

    @contextlib.contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        """A file to fill, which then replaces any of that name."""
        if self.local is not None:
            with replacing(self.local / name) as file:
                yield file
            return
        buffer = io.BytesIO()
        yield buffer
        folder, _, base = self._path(name).rpartition("/")
        partial = f"{folder}/.{base}.{secrets.token_hex(4)}.partial"
        with self._explained("write", name):
            self._filesystem.create_dir(folder)
            with self._filesystem.open_output_stream(partial, compression=None) as stream:
                stream.write(buffer.getbuffer())
            self._filesystem.move(partial, self._path(name))

    def remove(self, name: str) -> None:
        """Delete a file, if it is there."""
        if self.is_file(name):
            with self._explained("remove", name):
                self._filesystem.delete_file(self._path(name))

    def _path(self, name: str) -> str:
        return f"{self._root}/{name}" if name else self._root

    @contextlib.contextmanager
    def _explained(self, verb: str, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StorageError(
                f"cannot {verb} {self.name}/{name}: {' '.join(str(error).split())}; "
                "check the location, its permissions and its free space"
            ) from error
