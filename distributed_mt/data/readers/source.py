"""Opening a file or a folder, through gzip if need be, and explaining why that failed."""

from __future__ import annotations

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, cast

from distributed_mt.errors import InputError

_GZIP_MAGIC = b"\x1f\x8b"
# Deflate cannot compress by more than this factor.
DEFLATE_MAX_RATIO = 1032
_PIECE_BYTES = 1 << 22


@dataclass(frozen=True)
class Source:
    """An open file. `stream` gives its uncompressed bytes, which number at most `capacity`."""

    name: str
    stream: BinaryIO
    capacity: int
    folder: Path | None = None
    """Set if the path is a folder, whose stream is empty."""
    closing: ExitStack = field(default_factory=ExitStack)
    """The resources to close before the stream."""

    def take(self, n_bytes: int) -> bytearray:
        """Up to `n_bytes`. Memory grows with what arrives, so a false claim costs nothing."""
        content = bytearray()
        while len(content) < n_bytes:
            if not (piece := self.stream.read(min(n_bytes - len(content), _PIECE_BYTES))):
                break
            content += piece
        return content

    def clamped(self) -> BinaryIO:
        """The stream, for a library that would ask for as many bytes as a header claims."""
        return cast(BinaryIO, _Clamped(self))

    def damaged(self, cause: object) -> InputError:
        return damaged(self.name, cause)

    @contextmanager
    def explaining(self, *kinds: type[Exception]) -> Iterator[None]:
        """Report these errors, raised by a library that parses the file, as damage."""
        try:
            yield
        except InputError:
            raise
        except kinds as error:
            raise self.damaged(str(error) or type(error).__name__) from error


class _Clamped(io.IOBase):
    """It has its own position, so several can read one file in turn."""

    def __init__(self, source: Source) -> None:
        self._source, self._position = source, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def read(self, n_bytes: int = -1) -> bytes:
        source = self._source
        if n_bytes < 0 or n_bytes > max(_PIECE_BYTES, source.capacity):
            raise source.damaged("its header claims more than it holds")
        source.stream.seek(self._position)
        small = n_bytes <= _PIECE_BYTES
        content = source.stream.read(n_bytes) if small else bytes(source.take(n_bytes))
        self._position += len(content)
        return content

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_END:
            offset += self._source.stream.seek(0, io.SEEK_END)
        elif whence == io.SEEK_CUR:
            offset += self._position
        if not 0 <= offset <= self._source.capacity:
            raise self._source.damaged("its header claims more than it holds")
        self._position = offset
        return offset


@contextmanager
def open_source(path: str | os.PathLike[str]) -> Iterator[Source]:
    """Open `path`. Failures to read it, inside the `with` block too, become `InputError`."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a {type(path).__name__} is not a path; give the name of a file")
    name = str(path) if str(path).isprintable() else repr(str(path))
    try:
        with ExitStack() as stack:
            file = _existing_file(path, name)
            if file.is_dir():
                yield Source(name, io.BytesIO(), 0, file)
                return
            stream: BinaryIO = stack.enter_context(file.open("rb"))
            capacity = file.stat().st_size
            compressed = stream.read(2) == _GZIP_MAGIC
            stream.seek(0)
            if compressed:
                stream = cast(BinaryIO, stack.enter_context(gzip.GzipFile(fileobj=stream)))
                capacity *= DEFLATE_MAX_RATIO
            yield Source(name, stream, capacity, closing=stack)
    except (EOFError, zlib.error, OSError) as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{name} cannot be read: {error.strerror}; check the path") from error
        raise damaged(name, error) from error


def _existing_file(path: str | os.PathLike[str], name: str) -> Path:
    file = Path(os.path.expanduser(path))  # noqa: PTH111 (Path's version raises on "~$book.csv")
    if not file.exists():
        raise InputError(f"{name} does not exist; check the path")
    if not (file.is_file() or file.is_dir()):
        raise InputError(f"{name} is a pipe or a device; save the data to a file first")
    return file


def damaged(name: str, cause: object) -> InputError:
    printable = "".join(letter if letter.isprintable() else " " for letter in str(cause))
    line = " ".join(printable.split())[:160].rstrip(".")
    return InputError(f"{name} is truncated or damaged ({line}); download or save it again")
