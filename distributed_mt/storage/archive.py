"""The form of model files and checkpoints: an .npz archive of plain arrays and a JSON header."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any

import numpy as np

from ..kernels.jit import Array
from .files import Format

_HEADER = "header"


def write_archive(
    file: IO[bytes], header: Mapping[str, Any], arrays: Mapping[str, Array], *, as_text: bool
) -> None:
    """Write an archive. Its header is a NumPy string if `as_text`, and else an array of bytes."""
    text = json.dumps(header)
    stored = np.array(text) if as_text else np.frombuffer(text.encode(), np.uint8)
    contents: dict[str, Any] = {_HEADER: stored, **arrays}
    np.savez(file, **contents)


@contextmanager
def open_archive(file: IO[bytes]) -> Iterator[Archive]:
    """Open an archive without unpickling anything. A damaged one raises one of `DAMAGE`."""
    with np.load(file, allow_pickle=False) as contents:
        yield Archive(contents)


class Archive:
    """An open archive, which reads only the arrays that it is asked for.

    Attributes:
        names: The names of its arrays, without the header.
        has_header: False for an archive that another program wrote.
    """

    def __init__(self, contents: Mapping[str, Array]) -> None:
        self._contents = contents
        self.names = [name for name in contents if name != _HEADER]
        self.has_header = _HEADER in contents

    def header(self, expected: Format, source: object) -> dict[str, Any]:
        """The header. Raises `InputError` unless it is of a version of `expected` that is known."""
        stored = self._contents[_HEADER]
        header = json.loads(stored.tobytes() if stored.dtype == np.uint8 else str(stored))
        expected.check(header, source)
        return header

    def arrays(self, names: Iterable[str]) -> dict[str, Array]:
        """The arrays of these names, as far as the archive has them."""
        return {name: self._contents[name] for name in names if name in self._contents}
