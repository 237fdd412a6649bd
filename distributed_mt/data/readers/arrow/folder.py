"""A folder of Parquet parts, as Spark, Dask and pyarrow write them.

The parts, in subfolders too, are joined in natural order (part-2 before part-10), and their columns
are matched by name. The keys in folder names such as `year=2024` are not units.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset as ds

from ....errors import InputError
from ..columns import listed, logger
from ..options import Options
from ..source import Source, open_source
from ..table import Table
from .batches import read_batches
from .files import open_parquet, parquet_batches
from .marks import index_columns

_IGNORED = re.compile(r"(^|/)_[^/=]*(/|$)|\.crc$")  # unlike a key, such as _year=2024
_PARQUET_NAME = re.compile(r"(?i)\.(parquet|parq|pq)(\.\w+)?$")


def read(source: Source, options: Options) -> Table:
    _refuse_other_folders(source.stored, source.name)
    parts, n_rows, columns = _parts(source), 0, {}
    for part in parts:
        with open_source(part) as opened, opened.explaining():
            file = open_parquet(opened)
            n_rows += file.metadata.num_rows
            columns[part] = file.schema_arrow.names, index_columns(file.schema_arrow)
    # pandas saves an index only in the parts where it is not a plain range.
    indexes = {name for _, index in columns.values() for name in index}
    uneven = {name for name in indexes if any(name not in names for names, _ in columns.values())}
    wanted = [name for name in columns[parts[0]][0] if name not in uneven]
    for part, (names, _) in columns.items():
        if odd := sorted(set(wanted) ^ set(names) - uneven):
            raise InputError(
                f"{part} {'has' if odd[0] in names else 'lacks'} the column {odd[0]!r}, unlike "
                f"{parts[0]}; give a folder whose parts all have the same columns"
            )
    folders = (f"{part.parent.relative_to(source.stored)}/" for part in parts)
    keys = {key for folder in folders for key in re.findall(r"([^/=]+)=[^/]*/", folder)}
    # Polars also keeps the keys as columns, which stay for options that may refer to them.
    if options.drop_columns is None and not isinstance(options.weight_column, int):
        wanted = [name for name in wanted if name not in keys or name == options.weight_column]
    if aside := sorted(keys.difference(wanted)):
        notice = "%s: set aside as keys in folder names: %s"
        logger.warning(notice, source.name, listed(aside, repr))

    def batches() -> Iterator[pa.RecordBatch]:
        for part, (names, _) in columns.items():
            with open_source(part) as opened, opened.explaining():
                for batch in parquet_batches(opened):
                    yield batch if names == wanted else batch.select(wanted)

    return read_batches(batches, options, source.name, n_rows=n_rows)


def _refuse_other_folders(folder: Path, name: str) -> None:
    if (folder / "settings.json").is_file() and (folder / "checkpoints").is_dir():
        draws = f"{name.rstrip('/')}/draws"
        fix = f"{draws!r} for its draws" if (folder / "draws").is_dir() else "the data instead"
        raise InputError(f"{name} is the folder of a run; give {fix}")
    if (folder / "_delta_log").is_dir() or any(folder.glob("metadata/*.metadata.json")):
        raise InputError(
            f"{name} is a Delta or Iceberg table, whose parts include deleted rows; "
            "export it as plain Parquet"
        )
    if any((folder / mark).is_file() for mark in (".zarray", ".zgroup", "zarr.json")):
        raise InputError(f"{name} is a Zarr store; open it with zarr, and pass the array")


def _parts(source: Source) -> list[Path]:
    folder, name = source.stored.absolute(), source.name

    def files(**options: bool) -> set[str]:
        with source.explaining():
            found = ds.dataset(folder, pa.schema([]), "parquet", ignore_prefixes=["."], **options)
        paths = (Path(file).relative_to(folder).as_posix() for file in found.files)
        return {path for path in paths if not _IGNORED.search(path)}

    every = files()
    parts = set(filter(_PARQUET_NAME.search, every))  # so that a damaged part is never skipped
    parts |= files(exclude_invalid_files=True) if parts != every else set()
    if not parts:
        raise InputError(f"{name} is a folder with no Parquet files; give the path of one file")
    if others := sorted(every - parts):
        logger.warning("%s: set aside as not Parquet: %s", name, listed(others, repr))

    def natural(part: str) -> tuple[list[str], str]:
        return re.sub(r"[0-9]+", lambda digits: "\0" + digits[0].zfill(255), part).split("/"), part

    return [source.stored / part for part in sorted(parts, key=natural)]
