"""What every format gives, and the one path from there to `Data`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from distributed_mt.data import Data
from distributed_mt.errors import InputError
from distributed_mt.io.readers.columns import Units, refuse_possible_labels
from distributed_mt.io.readers.options import Options

NAMES_HINT = " (if this line names the columns, give header=True instead)"


@dataclass(frozen=True)
class Block:
    """Unscaled numbers, (rows, units), with NaN where one is missing, and each row's number."""

    values: NDArray[Any]
    rows: Sequence[int]


@dataclass(frozen=True)
class Table:
    """A file's content, of which `blocks` reads a little at a time."""

    units: Units
    blocks: Iterator[Block]
    image_shape: Sequence[int] | None = None
    max_value: float = 1
    """The format's own scale, which the user's overrides."""
    row_format: str = "row {} (counting from 0)"
    possible_header: int | None = None
    """A row that was taken for values but could be names."""
    alphabet: tuple[str, ...] | None = None
    """If set, the values are positions in it."""


def to_data(table: Table, options: Options, name: str) -> Data:
    """Check, scale and compact the table."""
    refuse_possible_labels(table.units, options, name)
    return Data._from_blocks(
        _scaled_blocks(table, options, name),
        columns=table.units.names,
        image_shape=table.image_shape if options.image_shape is None else options.image_shape,
        name=name,
    )


def _scaled_blocks(table: Table, options: Options, name: str) -> Iterator[NDArray[np.float32]]:
    max_value = options.max_value or table.max_value
    largest = 0.0
    for block in table.blocks:
        with np.errstate(all="ignore"):
            values = np.divide(block.values, max_value, dtype=np.float64).astype(np.float32)
        if not (values.min() >= 0 and values.max() <= 1):
            raise _out_of_range(table, block, ~((values >= 0) & (values <= 1)), max_value, name)
        largest = max(largest, float(block.values.max()))
        yield values
    if options.max_value is None and max_value != 1 and largest == 1:
        raise InputError(
            f"{name} holds only 0 and 1, in a format whose values run to {max_value:g}; give "
            f"max_value=1 for binary data or max_value={max_value:g} for nearly black images"
        )


def _out_of_range(
    table: Table, block: Block, wrong: NDArray[np.bool_], max_value: float, name: str
) -> InputError:
    row, unit = np.argwhere(wrong)[0]
    value = float(block.values[row, unit])
    drop = f"leave the column out with {table.units.drop_option(unit)}"
    cause = f"{value:.9g} is outside [0, {max_value:g}]"
    if np.isnan(value):
        cause, fix = "the value is missing", "fill it in or remove the row"
    elif np.isinf(value):
        fix = "correct it or remove the row"
    elif value < 0:
        fix = "rescale the values so that the lowest is 0, for example (spins + 1) / 2"
    elif table.units.droppable and wrong.shape[1] > 1 and wrong.any(axis=0).sum() == 1:
        fix = f"if it is a label, {drop} or else {_scale_advice(block)}"
    else:
        fix = _scale_advice(block)
    if block.rows[row] == table.possible_header and wrong[row].sum() > wrong[row + 1 :].sum():
        fix += NAMES_HINT
    place = f"{table.row_format.format(block.rows[row])}, {table.units.describe(unit)}"
    return InputError(f"{name}, {place}: {cause}; {fix}")


def _scale_advice(block: Block) -> str:
    largest = float(block.values[np.isfinite(block.values)].max())
    return f"give the largest possible value, such as max_value={max(255, largest):.12g}"
