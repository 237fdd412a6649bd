"""A new folder for a command that was given none."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import InputError
from .parser import Options


@contextmanager
def with_folder(kind: str, options: Options) -> Iterator[None]:
    """Set `out` to a new folder if it is not set. Making it keeps parallel commands apart."""
    if "out" in options:
        yield
        return
    for number in itertools.count(1):
        folder = Path(f"runs/{kind}-{number}")
        try:
            folder.mkdir(parents=True)
            break
        except FileExistsError:
            continue
        except OSError as error:
            raise InputError(f"cannot make {folder} ({error.strerror}); set --out") from error
    options["out"] = str(folder)
    try:
        yield
    finally:
        with suppress(OSError):  # it goes only if nothing was written
            folder.rmdir()
