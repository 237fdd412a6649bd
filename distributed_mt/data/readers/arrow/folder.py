"""A folder of Parquet parts, as Spark, Dask and pyarrow write them. See `arrow`.

The parts, in subfolders too, are joined in natural order (part-2 before part-10), and messages
count rows from the first part. They must have the same columns, which are matched by name. Names
that start with `.` or `_` are ignored, and other files that are not Parquet are set aside with a
notice. The keys in folder names such as `year=2024` are not units.
"""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from distributed_mt.data.readers.arrow import parquet
from distributed_mt.data.readers.arrow.arrow_marks import index_columns
from distributed_mt.data.readers.arrow.batches import FAILURES, read_batches
from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.source import Source, open_source
from distributed_mt.data.readers.table import Table
from distributed_mt.errors import InputError

logger = logging.getLogger("distributed_mt")

_SUFFIXES = {".parquet", ".parq", ".pq"}


def read(source: Source, options: Options) -> Table:
    assert source.folder is not None
    _refuse_other_folders(source.folder, source.name)
    parts = _parts(source.folder, source.name)
    schemas = map(_schema, parts)
    first = next(schemas)
    orders = [None] + [
        _order(first, schema, parts[0], part)
        for schema, part in zip(schemas, parts[1:], strict=True)
    ]
    return read_batches(lambda: _batches(parts, orders, first), options, source.name)


def _refuse_other_folders(folder: Path, name: str) -> None:
    if (folder / "settings.json").is_file() and (folder / "checkpoints").is_dir():
        has_draws = (folder / "draws").is_dir()
        fix = f"{str(folder / 'draws')!r} for its draws" if has_draws else "the data instead"
        raise InputError(f"{name} is the folder of a run; give {fix}")
    if (folder / "_delta_log").is_dir() or any(folder.glob("metadata/*.metadata.json")):
        raise InputError(
            f"{name} is a Delta or Iceberg table, whose parts include deleted rows; "
            "export it as plain Parquet"
        )


def _parts(folder: Path, name: str) -> list[Path]:
    parts: list[Path] = []
    others: list[Path] = []
    for file in _files(folder, set()):
        (parts if _is_parquet(file) else others).append(file)
    if not parts:
        raise InputError(f"{name} is a folder with no Parquet files; give the path of one file")
    if others:
        listed = ", ".join(repr(str(file.relative_to(folder))) for file in others[:5])
        more = f" and {len(others) - 5} more" if len(others) > 5 else ""
        logger.warning("%s: set aside as not Parquet: %s%s", name, listed, more)
    levels = (level for part in parts for level in part.relative_to(folder).parts[:-1])
    if keys := dict.fromkeys(repr(level.split("=")[0]) for level in levels if "=" in level):
        logger.warning("%s: set aside as keys in folder names: %s", name, ", ".join(keys))
    return parts


def _files(folder: Path, visited: set[Path]) -> Iterator[Path]:
    if folder.resolve() in visited:  # a link may lead back up
        return
    visited.add(folder.resolve())
    for entry in sorted(folder.iterdir(), key=_natural):
        is_partition = "=" in entry.name and entry.is_dir()
        if entry.name.startswith(".") or (entry.name.startswith("_") and not is_partition):
            continue
        if entry.is_dir():
            yield from _files(entry, visited)
        elif entry.suffix != ".crc":
            yield entry


def _natural(entry: Path) -> tuple[list[str | int], str]:
    pieces = re.split(r"([0-9]+)", entry.name)
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)], entry.name


def _is_parquet(file: Path) -> bool:
    if _SUFFIXES.intersection(map(str.lower, file.suffixes[-2:])):
        return True
    if not file.is_file() or not os.access(file, os.R_OK):
        return False
    with file.open("rb") as stream:
        return stream.read(4) == b"PAR1"


def _schema(part: Path) -> pa.Schema:
    with open_source(part) as source, source.explaining(*FAILURES):
        schema = parquet.open_file(source).schema_arrow
        # Damaged names and metadata are found here, where the part can be named.
        _ = schema.names, index_columns(schema)
        return schema


def _order(
    first: pa.Schema, schema: pa.Schema, first_part: Path, part: Path
) -> list[int | None] | None:
    """Where each of the first part's columns is in this part, or None if in the same place."""
    if schema.names == first.names:
        return None
    # pandas saves an index only in the parts where it is not a plain range.
    indexes = {*index_columns(first), *index_columns(schema)}
    wanted, found = ([n for n in each.names if n not in indexes] for each in (first, schema))
    if odd := sorted(set(wanted) ^ set(found)):
        has = "has" if odd[0] in found else "lacks"
        raise InputError(
            f"{part} {has} the column {odd[0]!r}, unlike {first_part}; "
            "give a folder whose parts all have the same columns"
        )
    if len(set(wanted)) < max(len(wanted), len(found)):
        raise InputError(
            f"{part} has other columns than {first_part}, and some share a name; "
            "give each column its own name"
        )
    places = {name: at for at, name in enumerate(schema.names)}
    return [places.get(name) for name in first.names]


def _batches(
    parts: Sequence[Path], orders: Sequence[list[int | None] | None], first: pa.Schema
) -> Iterator[pa.RecordBatch]:
    for part, order in zip(parts, orders, strict=True):
        with open_source(part) as source:
            for batch in parquet.batches(source):
                if order is not None:
                    columns = [pa.nulls(len(batch)) if at is None else batch[at] for at in order]
                    batch = pa.record_batch(columns, names=first.names, metadata=first.metadata)
                yield batch
