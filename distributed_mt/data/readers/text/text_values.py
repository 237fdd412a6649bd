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
from distributed_mt.data.readers.text.cell_values import Refusal, numbers, positions
from distributed_mt.data.readers.text.cells import is_numeral
from distributed_mt.data.readers.text.records import SEPARATOR, Record
from distributed_mt.data.symbols import infer_alphabet, is_blank, spelled
from distributed_mt.errors import InputError
from distributed_mt.layers import MAX_STATES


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
        symbols, _ = self._split()
        for lines, cells in self._batches(records):
            chosen, refusal = self._take(cells, lines, symbols)
            distinct = chosen.unique().to_pylist()
            for cell in filter(is_numeral, distinct):
                cause = f"{cell!r} is a number among symbols; correct it"
                raise refusal(pc.index(chosen, cell).as_py(), cause)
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
        units, weights = self._split()
        for lines, cells in self._batches(records):
            chosen, refusal = self._take(cells, lines, units)
            if alphabet is None:
                values = numbers(chosen, self.options.largest, refusal)
            else:
                values = positions(chosen, alphabet, self.options, refusal)
            values = values.reshape(len(lines), -1)
            if len(weights):
                chosen, refusal = self._take(cells, lines, weights)
                values = np.insert(values, weights[0], numbers(chosen, math.inf, refusal), axis=1)
            yield Block(values, lines)

    def _split(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Which of `units` are truly units, and which holds the weights, if one does."""
        every = np.arange(len(self.units.positions))
        is_weight = every == weight_unit(self.units, self.options, self.name)
        return every[~is_weight], every[is_weight]

    def _batches(self, records: Iterator[Record]) -> Iterator[tuple[list[int], pa.Array]]:
        """Line numbers, and the cells on those lines in one flat array."""
        while batch := list(islice(records, max(1, CHUNK_VALUES // self.units.columns.count))):
            texts = pa.array([record.text for record in batch], pa.large_string())
            yield [record.line for record in batch], pc.split_pattern(texts, SEPARATOR).flatten()

    def _take(
        self, cells: pa.Array, lines: list[int], units: NDArray[np.intp]
    ) -> tuple[pa.Array, Refusal]:
        """The cells of some of the units, and the way to refuse one of them."""

        def refusal(at: int, cause: str) -> InputError:
            line, unit = lines[at // len(units)], units[at % len(units)]
            return InputError(
                f"{self.name}, line {line}, {self.units.describe(unit)}: {cause}, or leave the "
                f"column out with {self.units.drop_option(unit)}"
                f"{NAMES_HINT if line == self.possible_header else ''}"
            )

        if len(units) < (width := self.units.columns.count):
            starts = np.arange(len(lines))[:, None] * width
            cells = cells.take((starts + np.asarray(self.units.positions)[units]).ravel())
        return cells, refusal
