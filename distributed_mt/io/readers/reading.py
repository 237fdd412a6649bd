"""The two ways in: from a file, and from whatever a user passed as data."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from numpy.typing import ArrayLike

from distributed_mt.data import Data
from distributed_mt.io.readers.formats import read_table
from distributed_mt.io.readers.options import Options
from distributed_mt.io.readers.source import open_source
from distributed_mt.io.readers.table import to_data


def read_data(
    path: str | os.PathLike[str],
    *,
    max_value: float | None = None,
    drop_columns: str | int | Sequence[str | int] | None = None,
    header: bool | None = None,
    image_shape: Sequence[int] | None = None,
) -> Data:
    """Read an IDX, .npy, delimited text or Parquet file, plain or gzip, as (rows, units).

    Args:
        path: The file. Its content decides the format, whatever its suffix.
        max_value: Every value is divided by this. By default it is 255 for IDX bytes, else 1.
        drop_columns: Names or positions (from 0; negative from the end) of columns to leave out.
            Giving it, even empty, also says that the remaining columns are not labels.
        header: Whether a text file has a line of column names. By default this is detected.
        image_shape: (height, width), if each row is an image and the file does not say so.

    Raises:
        InputError: The file cannot be read, or can be read in more than one way.
    """
    options = Options.checked(max_value, drop_columns, header, image_shape)
    with open_source(path) as source:
        data = to_data(read_table(source, options), options, source.name)
    data._origin = {"path": str(Path(path).expanduser().resolve()), **asdict(options)}
    return data


def as_data(source: Data | ArrayLike | os.PathLike[str], *, name: str = "data") -> Data:
    """Accept `Data`, a path to read with the default options, or an array called `name`."""
    if isinstance(source, Data):
        return source
    if isinstance(source, str | os.PathLike):
        return read_data(source)
    return Data.from_array(source, name=name)
