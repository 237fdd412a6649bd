"""The values of Arrow columns, as blocks of numbers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from distributed_mt.data.readers.arrow.arrow_types import (
    cells_of,
    is_list,
    is_number,
    is_text,
    plain,
)
from distributed_mt.data.readers.columns import Units
from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.table import Block
from distributed_mt.data.readers.text.cell_values import numbers, positions
from distributed_mt.errors import InputError


@dataclass(frozen=True)
class Converter:
    """Turns the chosen columns of each batch into numbers."""

    units: Units
    weights: Sequence[int]
    alphabet: tuple[str, ...] | None
    options: Options
    name: str

    def list_unit(self, sample: pa.RecordBatch) -> int | None:
        """The unit whose column holds whole rows, if one does."""
        lists: list[int] = []
        others: list[int] = []
        for unit, at in enumerate(self.units.positions):
            column = plain(sample.column(at))
            self._check_type(cells_of(column).type, column.type, unit)
            if at not in self.weights:
                (lists if is_list(column.type) else others).append(unit)
        if lists and (others := sorted(others + lists[1:])):
            raise InputError(
                f"{self.name}: {self.units.describe(lists[0])} holds lists, so it must be the only "
                f"one read; leave the others out, such as with {self.units.drop_option(others[0])}"
            )
        return lists[0] if lists else None

    def column_blocks(self, batches: Iterable[tuple[range, pa.RecordBatch]]) -> Iterator[Block]:
        for rows, batch in batches:
            values = np.empty((len(self.units.positions), len(rows)))
            for unit, at in enumerate(self.units.positions):
                values[unit] = self._numbers(plain(batch.column(at)), unit, rows)
            yield Block(values.T, rows)

    def list_blocks(
        self, batches: Iterable[tuple[range, pa.RecordBatch]], unit: int, width: int
    ) -> Iterator[Block]:
        for rows, batch in batches:
            lists = plain(batch.column(self.units.positions[unit]))
            if not is_list(lists.type):
                raise InputError(
                    f"{self.name}, row {rows[0]} (counting from 0), {self.units.describe(unit)}: "
                    "the rows above hold lists but this does not; give every row a list"
                )
            lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
            # With `missing`, a null list is a row of missing values.
            present = np.asarray(lists.is_valid()) | (self.options.missing is None)
            if (ragged := np.flatnonzero(present & (lengths != width))).size:
                raise InputError(
                    f"{self.name}, row {rows[ragged[0]]} (counting from 0): expected {width} "
                    f"values but found {lengths[ragged[0]]}; give every row one value per unit"
                )
            owners = np.broadcast_to(np.asarray(rows)[present, None], (present.sum(), width)).flat
            values = np.full((len(rows), width + len(self.units.positions) - 1), np.nan)
            flat = self._numbers(cells_of(lists), unit, owners)
            values[present, :width] = flat.reshape(-1, width)
            for other, at in enumerate(self.units.positions):
                if other != unit:
                    values[:, -1] = self._numbers(plain(batch.column(at)), other, rows)
            yield Block(values, rows)

    def _check_type(self, kind: pa.DataType, shown: pa.DataType, unit: int) -> None:
        if not (is_number(kind) or is_text(kind)):
            held = ascii(" ".join(str(shown).split()))[1:-1]
            raise InputError(
                f"{self.name}: {self.units.describe(unit)} holds {held[:60]}; save it as numbers "
                f"or flat lists of them, or leave it out with {self.units.drop_option(unit)}"
            )

    def _numbers(self, column: pa.Array, unit: int, rows: Any) -> NDArray[np.float64]:
        """The values, with NaN where one is missing. `rows` gives each one's row."""
        self._check_type(column.type, column.type, unit)
        symbolic = self.alphabet is not None and self.units.positions[unit] not in self.weights

        def refusal(at: int, problem: str) -> InputError:
            return InputError(
                f"{self.name}, row {rows[at]} (counting from 0), {self.units.describe(unit)}: "
                f"{problem}, or leave the column out with {self.units.drop_option(unit)}"
            )

        if not is_text(column.type):
            if symbolic and self.options.alphabet is None and column.null_count < len(column):
                problem = "the rows above hold symbols but this is a number; correct it"
                raise refusal(column.is_valid().index(True).as_py(), problem)
            return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        column = column.cast(pa.large_string())
        if symbolic:
            return positions(column, self.alphabet or (), self.options, refusal)
        return numbers(column, self.options.largest, refusal)
