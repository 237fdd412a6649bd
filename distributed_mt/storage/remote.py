"""Operations on pyarrow's remote file systems, each using only what the file system offers.

| File system | A stream takes effect | `move` | Folders |
| --- | --- | --- | --- |
| S3, GCS | Whole, when it is closed | Copies, then deletes | Implied by the files |
| Azure | When it is opened, as an empty file | Only on hierarchical accounts | Implied |
| HDFS, and some of fsspec's | As it is written | Renames | Some must be made first |
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable

import pyarrow as pa
from pyarrow import fs

from ..signals import uninterrupted
from .files import partial_name

FAILURES = (OSError, NotImplementedError, pa.ArrowException)
_ATOMIC_STREAMS = ("s3", "gcs")
_MAX_S3_COPY_BYTES = 5 << 30


def is_denial(error: Exception) -> bool:
    """Whether a request failed for lack of rights. Only the message tells, on S3 and Azure."""
    is_named = re.search(r"ACCESS_DENIED|\[Authorization\w+\]", str(error)) is not None
    return is_named or isinstance(error, PermissionError)


def entries(filesystem: fs.FileSystem, folder: str) -> list[fs.FileInfo]:
    """What a folder holds, if it is there."""
    return filesystem.get_file_info(fs.FileSelector(folder, allow_not_found=True))


def subfolders(filesystem: fs.FileSystem, folder: str) -> set[str]:
    """The names of a folder's own folders."""
    if filesystem.type_name != "gcs":
        return {x.base_name for x in entries(filesystem, folder) if x.type == fs.FileType.Directory}
    # This client's plain listing leaves out any folder that is only implied by its files.
    below = filesystem.get_file_info(fs.FileSelector(folder, allow_not_found=True, recursive=True))
    parts = (entry.path.removeprefix(f"{folder}/").partition("/") for entry in below)
    return {name for name, slash, _ in parts if slash}


def is_file(filesystem: fs.FileSystem, path: str) -> bool:
    """Whether there is a file at `path`.

    With rights limited to a prefix, S3 denies the question for the prefix itself, and may for any
    key that is missing. A listing then answers it.
    """
    try:
        return filesystem.get_file_info(path).is_file
    except OSError as error:
        if not is_denial(error):
            raise
    try:
        siblings = entries(filesystem, path.rpartition("/")[0])
    except OSError as error:
        if not is_denial(error):
            raise
        entries(filesystem, path)  # what can be listed is a folder
        return False
    return any(entry.is_file and entry.path == path for entry in siblings)


def delete(filesystem: fs.FileSystem, path: str) -> None:
    """Delete a file, if it is there."""
    try:
        filesystem.delete_file(path)
    except OSError:
        # After deleting, S3's client marks the parent folder, which may be outside the prefix.
        if is_file(filesystem, path):
            raise


def put(filesystem: fs.FileSystem, path: str, content: bytes | memoryview) -> None:
    """Write straight to `path`. Its folder is made only if the write fails without it."""
    try:
        _stream(filesystem, path, content)
    except Exception:  # fsspec's file systems each have their own error for a missing folder
        if not _is_created(filesystem, path.rpartition("/")[0]):
            raise
        _stream(filesystem, path, content)


def replace(
    filesystem: fs.FileSystem, path: str, content: memoryview, confirm: Callable[[], None] | None
) -> None:
    """Write a file whole or not at all, and only if `confirm` raises nothing.

    The content goes to a partial file, which takes its place after `confirm`. So whoever deletes
    the partial file calls off the write, even if its last request is already on the way.
    """
    has_atomic_streams = filesystem.type_name in _ATOMIC_STREAMS
    if has_atomic_streams and (confirm is None or len(content) > _MAX_S3_COPY_BYTES):
        with uninterrupted():  # or a stream that is open, and still empty, would be closed
            put(filesystem, path, content)
        return
    folder, _, name = path.rpartition("/")
    partial, confirm = f"{folder}/{partial_name(name)}", confirm or (lambda: None)
    is_moved = False
    try:
        put(filesystem, partial, content)
        confirm()
        is_moved = not has_atomic_streams and _is_done(filesystem.move, partial, path)
        if not is_moved and not _is_done(filesystem.copy_file, partial, path):
            confirm()
            _stream(filesystem, path, content)
    finally:
        if not is_moved:
            with contextlib.suppress(*FAILURES):  # a run's next writer removes what is left
                filesystem.delete_file(partial)


def _stream(filesystem: fs.FileSystem, path: str, content: bytes | memoryview) -> None:
    with filesystem.open_output_stream(path, compression=None) as stream:
        stream.write(content)


def _is_created(filesystem: fs.FileSystem, folder: str) -> bool:
    """Make a folder. False means that it was there already, or cannot be made."""
    with contextlib.suppress(*FAILURES):
        if filesystem.get_file_info(folder).type == fs.FileType.NotFound:
            filesystem.create_dir(folder)
            return True
    return False


def _is_done(transfer: Callable[[str, str], None], source: str, target: str) -> bool:
    """Move or copy a file. False means that the file system has no such operation."""
    try:
        transfer(source, target)
    except FAILURES as error:
        if isinstance(error, NotImplementedError) or "NotImplemented" in str(error):
            return False
        raise
    return True
