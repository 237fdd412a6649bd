"""Arrow's own formats: the IPC file (Feather 2) and the IPC stream. See `arrow`.

Each of the file's record batches is loaded whole. A stream must have its end marker, which is all
that tells it from one cut between two batches. These formats have no checksums.
"""

from __future__ import annotations

import io
from collections.abc import Iterator

import pyarrow as pa

from distributed_mt.data.readers.arrow.batches import FAILURES, read_batches
from distributed_mt.data.readers.arrow.rebatching import rebatched
from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.source import Source
from distributed_mt.data.readers.table import Table

_STREAM_START = b"\xff\xff\xff\xff"
_STREAM_END = _STREAM_START + bytes(4)


def read(source: Source, options: Options) -> Table:
    is_stream = source.stream.read(4) == _STREAM_START
    if is_stream:
        source.stream.seek(max(0, source.stream.seek(0, io.SEEK_END) - len(_STREAM_END)))
        if source.stream.read() != _STREAM_END:
            raise source.damaged("the Arrow stream has no end marker")
    return read_batches(lambda: rebatched(_batches(source, is_stream)), options, source.name)


def _batches(source: Source, is_stream: bool) -> Iterator[pa.RecordBatch]:
    one_thread = pa.ipc.IpcReadOptions(use_threads=False)
    with source.explaining(*FAILURES, MemoryError):
        if is_stream:
            batches = pa.ipc.open_stream(source.clamped(), options=one_thread)
        else:
            file = pa.ipc.open_file(source.clamped(), options=one_thread)
            batches = map(file.get_batch, range(file.num_record_batches))
        for batch in batches:
            batch.validate(full=True)
            yield batch
