"""Opening a file, through gzip if need be, and explaining why that failed."""

from __future__ import annotations

import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

from distributed_mt.errors import InputError

_GZIP_MAGIC = b"\x1f\x8b"
# Deflate cannot compress by more than this factor.
_GZIP_MAX_RATIO = 1032


@dataclass(frozen=True)
class Source:
    """An open file. `stream` gives its uncompressed bytes, which number at most `capacity`."""

    name: str
    stream: BinaryIO
    capacity: int

    def damaged(self, cause: object) -> InputError:
        return _damaged(self.name, cause)


@contextmanager
def open_source(path: str | os.PathLike[str]) -> Iterator[Source]:
    """Open `path`. Failures to read it, inside the `with` block too, become `InputError`."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a {type(path).__name__} is not a path; give the name of a file")
    name = str(path) if str(path).isprintable() else repr(str(path))
    try:
        with ExitStack() as stack:
            file = _existing_file(path, name)
            stream: BinaryIO = stack.enter_context(file.open("rb"))
            capacity = file.stat().st_size
            compressed = stream.read(2) == _GZIP_MAGIC
            stream.seek(0)
            if compressed:
                stream = cast(BinaryIO, stack.enter_context(gzip.GzipFile(fileobj=stream)))
                capacity *= _GZIP_MAX_RATIO
            yield Source(name, stream, capacity)
    except (EOFError, zlib.error, OSError) as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{name} cannot be read: {error.strerror}; check the path") from error
        raise _damaged(name, error) from error


def _existing_file(path: str | os.PathLike[str], name: str) -> Path:
    file = Path(os.path.expanduser(path))  # noqa: PTH111 (Path's version raises on "~$book.csv")
    if not file.exists():
        raise InputError(f"{name} does not exist; check the path")
    if file.is_dir():
        raise InputError(f"{name} is a folder; give the path of one file in it")
    if not file.is_file():
        raise InputError(f"{name} is a pipe or a device; save the data to a file first")
    return file


def _damaged(name: str, cause: object) -> InputError:
    printable = "".join(letter if letter.isprintable() else " " for letter in str(cause))
    line = " ".join(printable.split())[:160].rstrip(".")
    return InputError(f"{name} is truncated or damaged ({line}); download or save it again")
