"""What every format gives, and the one path from there to `Data`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from distributed_mt.data import Data
from distributed_mt.data.focus import Focus
from distributed_mt.data.readers.columns import Units, logger, possible_labels, weight_unit
from distributed_mt.data.readers.options import Options
from distributed_mt.data.symbols import refuse_look_alikes, standard_alphabet
from distributed_mt.data.values import Block, Interpreter, Mask, Wording
from distributed_mt.errors import InputError
from distributed_mt.layers import takes_numbers, takes_symbols

__all__ = ["NAMES_HINT", "Block", "Table", "to_data"]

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
    row_format: str = "row {} (counting from 0)"
    possible_header: int | None = None
    """A row that was taken for values but could be names."""
    alphabet: tuple[str, ...] | None = None
    """If set, the values are positions in it."""
    names: Sequence[str] = ()
    """The rows' names, if they have any. They may arrive as the blocks are read."""
    focus: Focus | None = None

    def place(self, row_number: int, unit: int) -> str:
        return f"{self.row_format.format(row_number)}, {self.units.describe(unit)}"


def to_data(table: Table, options: Options, name: str, *, in_memory: bool = False) -> Data:
    """Check, scale and compact the table. One `in_memory` has the columns that the user chose."""
    if (unit := weight_unit(table.units, options, name)) is not None:
        table = _with_weights(table, unit, options, name)
    if doubt := possible_labels(table.units, options, name):
        if not in_memory:
            raise InputError(doubt)
        logger.warning("%s", doubt)
    visible = options.visible
    if table.alphabet is not None:
        if takes_numbers(visible):  # which may be a model's kind, not an option
            raise InputError(
                f"{name} holds symbols, but {visible} units take numbers; give numbers, or use "
                "categorical units"
            )
        if options.max_value is not None:
            raise InputError(f"{name} holds symbols, but max_value is for numbers; leave it out")
        visible = "categorical"
        if options.alphabet is None:
            refuse_look_alikes(table.alphabet, name)
            table = _in_standard_alphabet(table, table.alphabet)
    is_scaled = not (takes_symbols(visible) or options.takes_reals)
    max_value = options.max_value or (table.max_value if is_scaled else 1)
    alphabet = table.alphabet or options.alphabet
    interpreter = Interpreter(_Places(name, table), visible, alphabet, options.missing, max_value)
    content = interpreter.read(table.blocks)
    if options.max_value is None and max_value != 1 and content.largest == 1:
        raise InputError(
            f"{name} holds only 0 and 1, in a format whose values run to {max_value:g}; give "
            f"max_value=1 for binary data or max_value={max_value:g} for nearly black images"
        )
    image_shape = options.image_shape or table.image_shape
    names = table.names or None
    return Data._from_content(content, table.units.names, image_shape, name, names, table.focus)


def _with_weights(table: Table, unit: int, options: Options, name: str) -> Table:
    """The table with one of its units moved to the blocks' weights."""

    def split(block: Block) -> Block:
        weights = block.values[:, unit].astype(np.float64)
        values = np.delete(block.values, unit, axis=1)
        if options.missing == "drop" and (gaps := np.isnan(weights)).any():
            values, weights[gaps] = np.where(gaps[:, None], np.nan, values), 0
        if (wrong := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))).size:
            raise InputError(
                f"{name}, {table.place(block.rows[wrong[0]], unit)}: {weights[wrong[0]]:g} is not "
                "a weight; give every row a finite weight of at least 0"
            )
        return Block(values, block.rows, weights)

    positions = [at for at in table.units.positions if at != table.units.positions[unit]]
    units = replace(table.units, positions=positions)
    return replace(table, units=units, blocks=map(split, table.blocks), image_shape=None)


def _in_standard_alphabet(table: Table, found: tuple[str, ...]) -> Table:
    """Nucleotides and amino acids get the same states in every format."""
    standard = standard_alphabet(found)
    if standard is None or standard == found:
        return table
    states = np.array([*(standard.index(symbol.upper()) for symbol in found), np.nan])

    def renumbered(block: Block) -> Block:
        return replace(block, values=states[np.nan_to_num(block.values, nan=-1).astype(np.intp)])

    return replace(table, blocks=map(renumbered, table.blocks), alphabet=standard)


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
