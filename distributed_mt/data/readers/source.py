"""Opening a file, a folder or a URI, unpacked if need be, and explaining why that failed."""

from __future__ import annotations

import importlib
import io
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

from xopen import xopen

from ...errors import InputError, StorageError

ENCODING_FIX = "give its encoding, such as encoding='cp1252' or encoding='utf-16'"
_MAX_LINE = 1 << 26
_PROBE_BYTES, _MAX_PROBED_BYTES = 1 << 14, 1 << 28


@dataclass(frozen=True)
class Source:
    """An open file or folder.

    Attributes:
        name: What messages call it. It has no credentials, which `location` may have.
        location: The path or URI that the user gave.
        stored: The folder, or a local file that holds it, perhaps compressed.
        stream: Its bytes, unpacked.
        size: How many those are, or for a compressed file an estimate from its start.
        closing: What is to be closed or deleted once the data has been read.
    """

    name: str
    location: str
    stored: Path
    stream: BinaryIO
    size: int
    encoding: str | None
    closing: ExitStack
    is_packed: bool = False

    def unpacked(self) -> Source:
        """The content, if the stream is in gzip, bz2, xz or zstd, and otherwise itself."""
        start = self.take(_PROBE_BYTES)
        self.stream.seek(0)
        if (stream := xopen(self.stream, "rb", threads=0)) is self.stream:
            return self
        n_bytes = 0
        with suppress(Exception), xopen(io.BytesIO(start), "rb", threads=0) as probe:  # it is cut
            while n_bytes < _MAX_PROBED_BYTES and (piece := probe.read1(1 << 16)):  # type: ignore[attr-defined]
                n_bytes += len(piece)
        size = max(self.size, self.size * n_bytes // len(start))
        return replace(self, stream=self.closing.enter_context(stream), size=size, is_packed=True)

    def take(self, n_bytes: int) -> bytes:
        """The next bytes, or fewer at the end."""
        with self.explaining():
            return self.stream.read(n_bytes)

    def lines(self, errors: str = "strict", limit: int | None = None) -> Iterator[str]:
        """The lines from the start, whatever their endings, in pieces of `limit` if it is given."""
        self.stream.seek(0)
        text = io.TextIOWrapper(self.stream, self.encoding or "utf-8", errors)
        try:
            with self.explaining(is_text=True):
                while line := text.readline(limit or _MAX_LINE):
                    if len(line) == _MAX_LINE:
                        raise InputError(
                            f"{self.name} has a line of over {_MAX_LINE:,} characters, which "
                            "would outgrow memory; give a line for each row"
                        )
                    yield line.removeprefix("\ufeff")
        finally:
            if not text.closed:
                text.detach()

    @cached_property
    def file(self) -> Path:
        """A file of the unpacked bytes, for a library that needs one."""
        if not self.is_packed:
            return self.stored
        copy = self.scratch(self.size) / "unpacked"
        self.stream.seek(0)
        with copy.open("wb") as file:
            file.writelines(iter(lambda: self.take(1 << 20), b""))
        return copy

    def scratch(self, n_bytes: int) -> Path:
        """A temporary folder with room for so many bytes."""
        if n_bytes > shutil.disk_usage(folder := tempfile.gettempdir()).free:
            raise InputError(
                f"{self.name} would unpack to about {n_bytes / 1e9:,.0f} GB, more than {folder} "
                "has free; give fewer rows, or set TMPDIR to a larger disk"
            )
        return Path(self.closing.enter_context(tempfile.TemporaryDirectory(prefix="dmt-")))

    def library(self, module: str, extra: str) -> Any:
        """The module that reads this format, which comes with one of the package's extras."""
        try:
            return importlib.import_module(module)
        except ImportError as error:
            fix = f"run: pip install 'distributed-mt[{extra}]'"
            raise InputError(f"{self.name} is in a format that needs {module}; {fix}") from error

    def damaged(self, cause: object) -> InputError:
        printable = "".join(letter if letter.isprintable() else " " for letter in str(cause))
        why = " ".join(printable.split())[:160].rstrip(".")
        return InputError(f"{self.name} is truncated or damaged ({why}); download or save it again")

    @contextmanager
    def explaining(self, *, is_text: bool = False) -> Iterator[None]:
        """Report as damage whatever a library raises, which can be anything."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            if is_text and isinstance(error, UnicodeError):
                kind = self.encoding or "UTF-8"
                raise InputError(f"{self.name} is not {kind} text; {ENCODING_FIX}") from error
            raise self.damaged(str(error) or type(error).__name__) from error


@contextmanager
def open_source(path: str | os.PathLike[str], encoding: str | None = None) -> Iterator[Source]:
    """Open a path or URI. Failures to read it, inside the `with` block too, become `InputError`."""
    location = os.fsdecode(path)
    name = location if location.isprintable() else repr(location)
    try:
        with ExitStack() as stack:
            stored = Path(os.path.expanduser(location))  # noqa: PTH111 (Path's fails on "~$a.csv")
            if "://" in location:
                from ...storage.store import Store  # pyarrow is slow to import

                store = Store(location)
                name, stored = store.name, stack.enter_context(store.downloaded())
            if not stored.exists():
                raise InputError(f"{name} does not exist; check the path")
            if not (stored.is_file() or stored.is_dir()):
                raise InputError(f"{name} is a pipe or a device; save the data to a file first")
            stream: BinaryIO = io.BytesIO()
            if stored.is_file():  # opened with no name, so that its suffix decides nothing
                stream = stack.enter_context(os.fdopen(os.open(stored, os.O_RDONLY), "rb"))
            size = stored.stat().st_size
            yield Source(name, location, stored, stream, size, encoding, stack).unpacked()
    except StorageError as error:
        raise InputError(str(error)) from error
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"{name} cannot be read: {cause}; check the path and the disk") from error
