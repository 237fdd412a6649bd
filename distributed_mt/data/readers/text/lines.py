"""The lines of a text file, which can be gone through more than once."""

from __future__ import annotations

import io
from collections.abc import Iterator

from distributed_mt.data.readers.source import Source
from distributed_mt.errors import InputError


def source_lines(source: Source, errors: str = "strict") -> Iterator[str]:
    """The lines from the start, whatever their endings. The stream stays open."""
    source.stream.seek(0)
    text = io.TextIOWrapper(source.stream, "utf-8-sig", errors)
    try:
        yield from iter(text.readline, "")
    except UnicodeDecodeError as error:
        raise InputError(f"{source.name} is not UTF-8 text; save it as UTF-8") from error
    finally:
        if not text.closed:
            text.detach()
