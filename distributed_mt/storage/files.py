"""What every file that the package writes has in common: a version, and an all-or-nothing write."""

from __future__ import annotations

import os
import re
import secrets
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from ..errors import InputError, StorageError
from ..version import __version__

PathLike: TypeAlias = str | os.PathLike[str]

DAMAGE = (
    ValueError, OSError, EOFError, KeyError, TypeError, SyntaxError, MemoryError, RuntimeError,
    tokenize.TokenError, zipfile.BadZipFile, zlib.error,
)  # fmt: skip
"""What NumPy may raise on reading a damaged archive."""


@dataclass(frozen=True)
class Format:
    """A kind of stored thing, and the newest version of it that this release knows."""

    name: str
    version: int

    def header(self) -> dict[str, Any]:
        """The fields that mark a JSON object as this format."""
        return {"format": self.name, "version": self.version, "written_by": __version__}

    def check(self, header: Any, source: object) -> None:
        """Raise unless this release can read what `header` describes."""
        if not isinstance(header, Mapping) or header.get("format") != self.name:
            raise InputError(f"{source} is not a {self.name} file; check the path")
        version = header.get("version")
        if not isinstance(version, int) or version > self.version:
            raise InputError(
                f"{source} has format version {version}, and this release reads up to "
                f"{self.version}; upgrade distributed_mt to open it"
            )


def partial_name(name: str) -> str:
    """A new name for a file that is to become `name` once it is complete."""
    return f".{name}.{secrets.token_hex(4)}.partial"


def is_partial(name: str) -> bool:
    """Whether a file has such a name."""
    return re.search(r"(^|/)\..+\.[0-9a-f]{8}\.partial$", name) is not None


@contextmanager
def replacing(path: Path, confirm: Callable[[], None]) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once it is complete and on the disk.

    `confirm` is called just before that, and may raise to call it off.
    """
    partial = path.with_name(partial_name(path.name))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            confirm()
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except StorageError:
        raise
    except OSError as error:
        raise StorageError(
            f"cannot write {path}: {error.strerror or error}; free some space or choose another "
            "place (what was there before is unchanged)"
        ) from error
