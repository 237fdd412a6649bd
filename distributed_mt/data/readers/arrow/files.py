"""Parquet, and Arrow's own formats: the IPC file (Feather 2) and the IPC stream.

Parquet is read with a buffer for each column, and Arrow a record batch at a time. A stream must
have its end marker, which is all that tells it from one cut between two batches.
"""

from __future__ import annotations

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from ..options import Options
from ..source import Source
from ..table import Table
from .batches import BATCH_ROWS, read_batches

_BUFFER_BYTES = 1 << 16
_STREAM_START = b"\xff\xff\xff\xff"
_STREAM_END = _STREAM_START + bytes(4)


def read_parquet(source: Source, options: Options) -> Table:
    n_rows = open_parquet(source).metadata.num_rows
    return read_batches(lambda: parquet_batches(source), options, source.name, n_rows=n_rows)


def open_parquet(source: Source) -> pq.ParquetFile:
    """The file, once its footer is known to agree with itself."""
    stream = source.closing.enter_context(pa.OSFile(str(source.file)))
    with source.explaining():
        file = pq.ParquetFile(
            stream, buffer_size=_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
        )
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        _check_rows(file, sum(group.num_rows for group in groups))
    return file


def parquet_batches(source: Source) -> Iterator[pa.RecordBatch]:
    """The file's rows, checked."""
    file, n_rows = open_parquet(source), 0
    with source.explaining():
        for batch in file.iter_batches(BATCH_ROWS, use_threads=False):
            n_rows += len(batch)
            yield _validated(batch)
        _check_rows(file, n_rows)


def _check_rows(file: pq.ParquetFile, n_rows: int) -> None:
    if n_rows != file.metadata.num_rows:
        raise ValueError(f"it claims {file.metadata.num_rows} rows but holds {n_rows}")


def read_ipc(source: Source, options: Options) -> Table:
    is_stream, path = source.take(4) == _STREAM_START, str(source.file)
    one_thread = pa.ipc.IpcReadOptions(use_threads=False)

    def batches() -> Iterator[pa.RecordBatch]:
        with source.explaining(), pa.OSFile(path) as stream:
            if not is_stream:
                file = pa.ipc.open_file(stream, options=one_thread)
                found = map(file.get_batch, range(file.num_record_batches))
            elif stream.read_at(len(_STREAM_END), stream.size() - len(_STREAM_END)) == _STREAM_END:
                stream.seek(0)
                found = pa.ipc.open_stream(stream, options=one_thread)
            else:
                raise ValueError("the Arrow stream has no end marker")
            yield from map(_validated, found)

    return read_batches(batches, options, source.name)


def _validated(batch: pa.RecordBatch) -> pa.RecordBatch:
    batch.validate(full=True)
    str(batch.schema.names)  # which fails if a name is not UTF-8
    return batch
