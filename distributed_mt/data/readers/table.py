"""What every format gives, and the one path from there to `Data`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...errors import InputError
from ...layers import numbered, takes_numbers, takes_symbols
from .. import Data
from ..focus import Focus
from ..values import Block, Interpreter, Mask, Wording
from .columns import PEDIGREE, Units, logger
from .options import Options
from .suspects import note_pedigree, possible_labels, watched_for_counters

NAMES_HINT = " (if this line names the columns, give header=True instead)"
_FEWEST_PIXELS = 64


@dataclass(frozen=True)
class Table:
    """A file's content, of which `blocks` reads a little at a time."""

    units: Units
    blocks: Iterator[Block]
    image_shape: Sequence[int] | None = None
    max_value: float = 1
    """The format's own scale, which the user's overrides."""
    describe_row: Callable[[int], str] = "row {} (counting from 0)".format
    possible_header: int | None = None
    """A row that was taken for values but could be names."""
    alphabet: tuple[str, ...] | None = None
    """If set, the values are positions in it."""
    names: Sequence[str] = ()
    """The rows' names, if they have any. They may arrive as the blocks are read."""
    focus: Focus | None = None
    n_states: int | None = None
    """Set if the numbers are states, unless the options say otherwise."""
    n_rows: int = 0
    """About how many rows there are, if that is known."""
    first_rows: Sequence[Sequence[str]] = ()

    def place(self, row_number: int, unit: int | None) -> str:
        return f"{self.describe_row(row_number)}, {self.units.describe(unit)}"


def to_data(table: Table, options: Options, name: str, *, in_memory: bool = False) -> Data:
    """Check, scale and compact the table. One `in_memory` has the columns that the user chose."""
    units, blocks = table.units, table.blocks

    def doubt(message: str | None) -> None:
        if message and not in_memory:
            raise InputError(message)
        if message:
            logger.warning("%s", message)

    doubt(possible_labels(units, options, name))
    if units.weight is not None:
        blocks = (_with_checked_weights(block, table, options, name) for block in blocks)
    visible, alphabet = options.visible, options.alphabet
    if table.alphabet is None:
        if options.drop_columns is None and units.droppable and not table.image_shape:
            note_pedigree(units, name, table.first_rows)
            blocks = watched_for_counters(blocks, units, name, doubt)
        if codes := options.missing_numbers:
            blocks = (_without_codes(block, codes) for block in blocks)
        n_states = 3 if PEDIGREE in units.columns.by_convention().values() else table.n_states
        if n_states and not (takes_numbers(visible) or options.max_value):
            visible, alphabet = "categorical", alphabet or numbered(n_states)
    elif takes_numbers(visible):  # which may be a model's kind, not an option
        raise InputError(
            f"{name} holds symbols, but {visible} units take numbers; give numbers, or use "
            "categorical units"
        )
    elif options.max_value is not None:
        raise InputError(f"{name} holds symbols, but max_value is for numbers; leave it out")
    else:
        visible, alphabet = "categorical", table.alphabet
    is_scaled = not (takes_symbols(visible) or options.takes_reals)
    max_value = options.max_value or (table.max_value if is_scaled else 1)
    interpreter = Interpreter(_Places(name, table), visible, alphabet, options.missing, max_value)
    content = interpreter.read(blocks, table.n_rows)
    if options.max_value is None and max_value != 1 and content.largest == 1:
        raise InputError(
            f"{name} holds only 0 and 1, in a format whose values run to {max_value:g}; give "
            f"max_value=1 for binary data or max_value={max_value:g} for nearly black images"
        )
    image_shape = options.image_shape or table.image_shape
    names = table.names or None
    return Data._from_content(content, units.names, image_shape, name, names, table.focus)


def _without_codes(block: Block, codes: Sequence[float]) -> Block:
    with np.errstate(over="ignore"):
        is_code = np.isin(block.values.astype(np.float32), np.array(codes, np.float32))
    return replace(block, values=np.where(is_code, np.nan, block.values))


def _with_checked_weights(block: Block, table: Table, options: Options, name: str) -> Block:
    """A row whose weight is missing is one with a missing value."""
    values, weights = block.values, np.array(block.weights, np.float64)
    if options.missing == "drop" and (gaps := np.isnan(weights)).any():
        values, weights[gaps] = np.where(gaps[:, None], np.nan, values), 0
    if (wrong := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))).size:
        raise InputError(
            f"{name}, {table.place(block.rows[wrong[0]], None)}: {weights[wrong[0]]:g} is not "
            "a weight; give every row a finite weight of at least 0"
        )
    return Block(values, block.rows, weights)


@dataclass(frozen=True)
class _Places(Wording):
    """Messages that point at a file's own lines and columns."""

    table: Table

    def refusal(self, block: Block, wrong: Mask, cause: str, fix: str) -> InputError:
        row, unit = np.argwhere(wrong)[0]
        may_be_names = block.rows[row] == self.table.possible_header
        if may_be_names and wrong[row].sum() > wrong[row + 1 :].sum():
            fix += NAMES_HINT
        elif self.table.units.droppable and np.isnan(block.values[:, unit]).all():
            fix += f", or leave the column out with {self.table.units.drop_option(unit)}"
        return InputError(f"{self.name}, {self.table.place(block.rows[row], unit)}: {cause}; {fix}")

    def scale_advice(self, block: Block, wrong: Mask) -> str:
        largest = float(block.values[np.isfinite(block.values)].max())
        is_wide = block.values.shape[1] >= _FEWEST_PIXELS
        like_image = self.table.image_shape is not None or (is_wide and largest >= 128)
        if like_image and largest.is_integer():
            largest = max(255, largest)
        advice = f"give the largest possible value, such as max_value={largest:.12g}"
        units, columns = self.table.units, np.flatnonzero(wrong.any(axis=0))
        if units.droppable and wrong.shape[1] > 1 and len(columns) == 1:
            drop = f"leave the column out with {units.drop_option(columns[0])}"
            return f"if it is a label, {drop} or else {advice}"
        return advice
