"""Arrow batches of the size that the readers work in."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import pyarrow as pa

BATCH_ROWS = 1024


def rebatched(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Batches of one schema, with large ones cut and small ones joined."""
    waiting: list[pa.RecordBatch] = []
    n_rows = 0
    for batch in batches:
        for start in range(0, len(batch), BATCH_ROWS):
            part = batch.slice(start, BATCH_ROWS)
            if n_rows + len(part) > BATCH_ROWS:
                yield from _joined(waiting)
                waiting, n_rows = [], 0
            waiting.append(part)
            n_rows += len(part)
    yield from _joined(waiting)


def _joined(batches: list[pa.RecordBatch]) -> list[pa.RecordBatch]:
    if len(batches) < 2:
        return batches
    try:
        return pa.Table.from_batches(batches).combine_chunks().to_batches()
    except pa.ArrowException:  # some dictionaries cannot be merged
        return batches
