"""Turning the records of a text file into blocks of numbers, or of positions in an alphabet."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from distributed_mt.data import CHUNK_VALUES
from distributed_mt.data.readers.columns import Units, logger, possible_labels, weight_unit
from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.table import NAMES_HINT, Block
from distributed_mt.data.readers.text.cells import (
    complaint,
    is_missing,
    is_numeral,
    is_words,
    mapped,
    numbers,
)
from distributed_mt.data.readers.text.records import SEPARATOR, Record
from distributed_mt.data.symbols import infer_alphabet, is_blank, position, spelled
from distributed_mt.errors import InputError
from distributed_mt.layers import MAX_STATES

_UNKNOWN = -1.0


@dataclass(frozen=True)
class Converter:
    """Converts the cells of `units`. The line `possible_header` could have been names."""

    units: Units
    options: Options
    name: str
    possible_header: int | None

    def alphabet(self, records: Iterator[Record]) -> tuple[str, ...]:
        """The alphabet that all the symbols call for."""
        if doubt := possible_labels(self.units, self.options, self.name):
            raise InputError(doubt)
        found: set[str] = set()
        for lines, cells in self._batches(records):
            is_unit = ~self._is_weight(cells)
            distinct = cells.filter(is_unit).unique().to_pylist()
            if any(map(is_numeral, distinct)):
                at = int(np.flatnonzero(mapped(cells, is_numeral) & is_unit)[0])
                cause = f"{cells[at].as_py()!r} is a number among symbols; correct it"
                raise self._refusal(lines, at, cause)
            found.update(cell.strip() for cell in distinct if not is_blank(cell))
            if len(found) > MAX_STATES:
                break
        alphabet = infer_alphabet(found, self.name)
        if self.options.visible is None and max(map(len, alphabet)) > 1:
            logger.warning("%s: read as states: the words %s", self.name, spelled(alphabet))
        return alphabet

    def blocks(
        self, records: Iterator[Record], alphabet: tuple[str, ...] | None
    ) -> Iterator[Block]:
        """Positions in the alphabet, or numbers if there is none."""
        for lines, cells in self._batches(records):
            is_weight = self._is_weight(cells)
            if alphabet is None:
                values = numbers(cells, self.options.max_value)
                unread = np.isnan(values)
            else:
                values = _positions(cells, alphabet, self.options.missing is not None)
                unread = values == _UNKNOWN
            if is_weight.any():
                values = values.copy()
                values[is_weight] = numbers(cells.filter(is_weight), math.inf)
                unread[is_weight] = np.isnan(values[is_weight])
            if self.options.missing is not None and unread.any():
                unread &= ~(mapped(cells, is_missing) & np.isnan(values))
            if unread.any():
                at = int(unread.argmax())
                cause = complaint(cell := cells[at].as_py())
                if alphabet is not None and not is_weight[at]:
                    cause = f"{cell[:40]!r} is not in the alphabet {spelled(alphabet)}; correct it"
                elif is_words(cell) and not mapped(cells, is_numeral).any():
                    cause += ", or give visible='categorical' if the words are states"
                raise self._refusal(lines, at, cause)
            yield Block(values.reshape(len(lines), -1), lines)

    def _batches(self, records: Iterator[Record]) -> Iterator[tuple[list[int], pa.Array]]:
        """Line numbers, and the units' cells on those lines in one flat array."""
        width, positions = self.units.columns.count, np.asarray(self.units.positions)
        while batch := list(islice(records, max(1, CHUNK_VALUES // width))):
            texts = pa.array([record.text for record in batch], pa.large_string())
            cells = pc.split_pattern(texts, SEPARATOR).flatten()
            if len(positions) < width:
                cells = cells.take((np.arange(len(batch))[:, None] * width + positions).ravel())
            yield [record.line for record in batch], cells

    def _is_weight(self, cells: pa.Array) -> NDArray[np.bool_]:
        mask = np.zeros(len(cells), bool)
        if (unit := weight_unit(self.units, self.options, self.name)) is not None:
            mask[unit :: len(self.units.positions)] = True
        return mask

    def _refusal(self, lines: list[int], at: int, cause: str) -> InputError:
        row, unit = divmod(at, len(self.units.positions))
        return InputError(
            f"{self.name}, line {lines[row]}, {self.units.describe(unit)}: {cause}, or leave the "
            f"column out with {self.units.drop_option(unit)}"
            f"{NAMES_HINT if lines[row] == self.possible_header else ''}"
        )


def _positions(cells: pa.Array, alphabet: tuple[str, ...], gaps: bool) -> NDArray[np.float64]:
    def state(cell: str) -> float:
        found = position(cell, alphabet, gaps=gaps)
        return _UNKNOWN if found is None else float(found)

    return mapped(cells, state)
