"""A Parquet file, read a batch at a time with a buffer for each column. See `arrow`."""

from __future__ import annotations

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from distributed_mt.data.readers.arrow.batches import FAILURES, read_batches
from distributed_mt.data.readers.arrow.rebatching import BATCH_ROWS
from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.source import Source
from distributed_mt.data.readers.table import Table

_BUFFER_BYTES = 1 << 16


def read(source: Source, options: Options) -> Table:
    return read_batches(lambda: batches(source), options, source.name)


def open_file(source: Source) -> pq.ParquetFile:
    """The file, once its footer is known to agree with itself."""
    with source.explaining(*FAILURES):
        file = pq.ParquetFile(
            source.clamped(),
            buffer_size=_BUFFER_BYTES,
            pre_buffer=False,
            page_checksum_verification=True,
        )
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        _check_rows(file, sum(group.num_rows for group in groups), source)
    return file


def batches(source: Source) -> Iterator[pa.RecordBatch]:
    """The file's rows, checked."""
    file = open_file(source)
    n_rows = 0
    with source.explaining(*FAILURES):
        for batch in file.iter_batches(BATCH_ROWS, use_threads=False):
            batch.validate(full=True)
            n_rows += len(batch)
            yield batch
    _check_rows(file, n_rows, source)


def _check_rows(file: pq.ParquetFile, n_rows: int, source: Source) -> None:
    if n_rows != file.metadata.num_rows:
        raise source.damaged(f"it claims {file.metadata.num_rows} rows but holds {n_rows}")
