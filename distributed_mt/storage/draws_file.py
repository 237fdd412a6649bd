"""Draws in Parquet: a row per chain and draw, and a column per visible unit."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..errors import InputError
from ..kernels.jit import Array
from ..layers import Layer
from .files import Format

FORMAT = Format("distributed_mt draws", 2)
FOLDER = "draws"
_KEY = b"distributed_mt"
_VALUES_PER_ROW_GROUP = 1 << 24


class DrawArrays(NamedTuple):
    """Consecutive draws, each (draw, ladder, kept temperature). `visible` adds the packed words."""

    visible: Array
    energies: Array
    weights: Array


def part_name(first_draw: int) -> str:
    """The file whose draws start at `first_draw`."""
    return f"{FOLDER}/part-{first_draw:012d}.parquet"


def first_draw_of(name: str) -> int:
    """The inverse of `part_name`, or -1 for any other name."""
    match = re.fullmatch(rf"{FOLDER}/part-(\d+)\.parquet", name)
    return int(match[1]) if match else -1


def write_draws(
    file: IO[bytes],
    block: DrawArrays,
    first_draw: int,
    coding: Layer,
    unit_names: Sequence[str] | None,
    *,
    weighted: bool,
    run: str,
) -> None:
    """Write a block. Temperatures and weights are left out unless it is `weighted`."""
    shape = block.energies.shape
    units = unit_names or [f"v{unit}" for unit in range(coding.n_units)]
    header = {**FORMAT.header(), "shape": shape, "weighted": weighted, "run": run}
    leading = ["draw", "ladder", "energy", *(["temperature", "weight"] if weighted else [])]
    while set(leading) & set(units):  # a unit may well be called "weight"
        leading = [f"{name}_" for name in leading]
    kinds = [pa.int64(), pa.int64(), pa.float64(), pa.int64(), pa.float64()]
    schema = pa.schema(
        [pa.field(name, kind, nullable=False) for name, kind in zip(leading, kinds, strict=False)]
        + [pa.field(name, _type_of(coding), nullable=False) for name in units],
        {_KEY: json.dumps(header)},
    )
    visible = block.visible.reshape(block.energies.size, -1)
    stride = max(1024, _VALUES_PER_ROW_GROUP // coding.n_bits)
    with pq.ParquetWriter(file, schema, write_statistics=leading, write_page_checksum=True) as out:
        for start in range(0, len(visible), stride):
            rows = np.arange(start, min(start + stride, len(visible)))
            at = draw, ladder, temperature = np.unravel_index(rows, shape)
            columns = [
                draw + first_draw,
                ladder,
                block.energies[at],
                temperature,
                block.weights[at],
            ]
            arrays = [pa.array(column) for column in columns[: len(leading)]]
            out.write_batch(pa.record_batch(arrays + _columns(visible[rows], coding), schema))


def read_draws(file: IO[bytes], source: str, coding: Layer, *, run: str) -> DrawArrays:
    """The inverse of `write_draws`."""
    try:
        # Arrow's threads let go of a Python file late, which aborts a program that is then ending.
        parquet = pq.ParquetFile(file, pre_buffer=False, page_checksum_verification=True)
        header = json.loads((parquet.schema_arrow.metadata or {}).get(_KEY, b"null"))
        FORMAT.check(header, source)
        if header["run"] != run:
            raise InputError(f"{source} now holds another run's draws; load the folder again")
        leading = 5 if header["weighted"] else 3
        visible, energies, weights = [], [], []
        for group in range(parquet.num_row_groups):
            table = parquet.read_row_group(group, use_threads=False)
            columns = [_values(column, coding) for column in table.columns]
            visible.append(coding.pack(np.stack(columns[leading:], axis=1)))
            energies.append(columns[2])
            weights.append(columns[4] if header["weighted"] else np.ones(len(columns[2])))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{source} is damaged ({error}); restore it from a copy") from error
    shape = header["shape"]
    return DrawArrays(
        np.concatenate(visible).reshape(*shape, -1),
        np.concatenate(energies).reshape(shape),
        np.concatenate(weights).reshape(shape),
    )


def _type_of(coding: Layer) -> pa.DataType:
    if coding.has_alphabet:
        return pa.dictionary(pa.int8(), pa.string())
    return pa.bool_() if coding.values == (0, 1) else pa.from_numpy_dtype(coding.dtype)


def _columns(visible: Array, coding: Layer) -> list[pa.Array]:
    by_unit = coding.unpack(visible).T.copy()
    if coding.has_alphabet:
        symbols = pa.array(coding.alphabet)
        return [pa.DictionaryArray.from_arrays(column, symbols) for column in by_unit]
    if _type_of(coding) != pa.bool_():
        return [pa.array(column) for column in by_unit]
    return [
        pa.Array.from_buffers(pa.bool_(), len(visible), [None, pa.py_buffer(column)])
        for column in np.packbits(by_unit, axis=1, bitorder="little")
    ]


def _values(column: pa.ChunkedArray, coding: Layer) -> Array:
    if pa.types.is_dictionary(column.type):
        column = pc.index_in(column, pa.array(coding.alphabet)).cast(pa.int8())
    return column.to_numpy()
