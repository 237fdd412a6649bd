"""Turning cells into numbers or states, whether they come from lines of text or from Arrow."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...errors import InputError
from ...layers import MAX_STATES
from ..storage import require_memory
from ..symbols import infer_alphabet, is_blank, position, spelled
from ..values import Block
from .cells import is_missing, is_number, is_numeral, is_words, number
from .columns import logger
from .options import Options
from .suspects import possible_labels
from .table import NAMES_HINT, Table

TEXT_TYPE = pa.large_string()
_THOUSANDS = re.compile(r"\s*[+\-−]?[1-9]\d{0,2}[,.]\d{3}\s*")

# Makes the error for the cell at a position, given the cause and the fix.
_Refusal = Callable[[int, str], InputError]


class Batch(NamedTuple):
    """Some rows. Each part has the cells of one or more units, row by row: numbers or text."""

    rows: Sequence[int]
    parts: Iterable[pa.Array]
    weights: pa.Array | None
    names: Sequence[str]


@dataclass(frozen=True)
class Converter:
    """Gives blocks to a `table` that has none yet. Each call of `batches` starts from the top."""

    table: Table
    batches: Callable[[], Iterator[Batch]]
    options: Options
    name: str

    def numbers(self, alphabet: tuple[str, ...] | None = None) -> Table:
        """The table of the cells' numbers, or of their positions in an alphabet."""
        names: list[str] = []
        convert = partial(self._states, alphabet) if alphabet else self._numbers

        def block(batch: Batch) -> Block:
            names.extend(batch.names)
            parts = [convert(*part).reshape(len(batch.rows), -1) for part in self._parts(batch)]
            values = parts[0] if len(parts) == 1 else np.vstack([part.T for part in parts]).T
            refusal = partial(self._refusal, batch.rows, None, 1)
            weights = batch.weights and self._numbers(batch.weights, refusal, math.inf)
            return Block(values, batch.rows, weights)

        blocks = map(block, self.batches())
        return replace(self.table, blocks=blocks, alphabet=alphabet, names=names)

    def symbols(self, *, with_numerals: bool) -> Table:
        """The table of states. Without the option `alphabet`, finding one takes another pass."""
        options, found = self.options, set[str]()
        require_memory(self.table.n_rows * len(self.table.units.positions), self.name)
        if options.alphabet:
            return self.numbers(options.alphabet)
        if not with_numerals and (doubt := possible_labels(self.table.units, options, self.name)):
            raise InputError(doubt)
        for cells, refusal in (part for batch in self.batches() for part in self._parts(batch)):
            distinct = cells.unique().drop_null().to_pylist() if cells.type == TEXT_TYPE else []
            distinct = [cell for cell in distinct if cell.strip() not in options.missing_cells]
            for cell in filter(is_numeral, [] if with_numerals else distinct):
                cause = f"{cell!r} is a number among symbols; correct it"
                raise refusal(pc.index(cells, cell).as_py(), cause)
            found.update(cell.strip() for cell in distinct if not is_blank(cell))
            if len(found) > MAX_STATES:
                break
        alphabet = infer_alphabet(found, self.name)
        if options.visible is None and max(map(len, alphabet)) > 1:
            logger.warning("%s: read as states: the words %s", self.name, spelled(alphabet))
        return self.numbers(alphabet)

    def _parts(self, batch: Batch) -> Iterator[tuple[pa.Array, _Refusal]]:
        first = 0
        for cells in batch.parts:
            width = len(cells) // len(batch.rows)
            yield cells, partial(self._refusal, batch.rows, first, width)
            first += width

    def _refusal(
        self, rows: Sequence[int], first: int | None, width: int, at: int, cause: str
    ) -> InputError:
        """The error for a cell of the part that starts at unit `first`, or of the weights."""
        row, unit = rows[at // width], None if first is None else first + at % width
        if unit is not None and self.table.units.droppable:
            cause += f", or leave the column out with {self.table.units.drop_option(unit)}"
        cause += NAMES_HINT if row == self.table.possible_header else ""
        return InputError(f"{self.name}, {self.table.place(row, unit)}: {cause}")

    def _numbers(self, cells: pa.Array, refusal: _Refusal, largest: float = 0) -> NDArray[Any]:
        """A cell such as 1,234 is refused if 1234 is at most `largest`, unless other cells show
        that commas mark decimals. If they do, the same goes for 1.234."""
        if pa.types.is_integer(cells.type) and not cells.null_count:
            return cells.to_numpy()
        # Text that is all digits is parsed, and then checked, faster as integers.
        is_whole = cells.type == TEXT_TYPE and bytes(cells.buffers()[2] or b"").isdigit()
        try:
            values = cells.cast(pa.int32() if is_whole else pa.float64(), safe=False)
            return values.to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            distinct = cells.unique().drop_null().to_pylist()
        commas = any("," in c and is_number(c) and not _THOUSANDS.fullmatch(c) for c in distinct)

        def meaning(cell: str) -> float | str:
            if (value := number(cell)) is None:
                if is_missing(cell):
                    return math.nan
                fix = "correct it or remove the row"
                if is_words(cell) and not any(map(is_numeral, distinct)):
                    fix += ", or give visible='categorical' if the words are states"
                return f"{cell[:40]!r} is not a number; {fix}"
            is_grouped = ("." if commas else ",") in cell and _THOUSANDS.fullmatch(cell)
            if is_grouped and abs(value) * 1000 <= (largest or self.options.largest):
                return f"{cell!r} may mark decimals or thousands; mark only decimals, with a point"
            return value

        return self._mapped(cells, meaning, refusal)

    def _states(self, alphabet: Sequence[str], cells: pa.Array, refusal: _Refusal) -> NDArray[Any]:
        """Numbers are positions, but only in an alphabet that the user gave."""
        if cells.type != TEXT_TYPE:
            if not self.options.alphabet and cells.null_count < len(cells):
                cause = "the other cells hold symbols but this is a number; correct it"
                raise refusal(cells.is_valid().index(True).as_py(), cause)
            values = self._numbers(cells, refusal, math.inf)
            return np.where(np.isin(values, self.options.missing_numbers), np.nan, values)

        def meaning(cell: str) -> float | str:
            found = position(cell, alphabet, gaps=self.options.missing is not None)
            if found is None and self.options.alphabet and cell.strip().isdecimal():
                return float(cell)
            unknown = f"{cell[:40]!r} is not in the alphabet {spelled(alphabet)}; correct it"
            return unknown if found is None else found

        return self._mapped(cells, meaning, refusal)

    def _mapped(
        self, cells: pa.Array, meaning: Callable[[str], float | str], refusal: _Refusal
    ) -> NDArray[Any]:
        """What each cell means, asking once about each distinct one. Text is a complaint."""
        encoded, gaps = cells.fill_null("").dictionary_encode(), self.options.missing_cells
        distinct = encoded.dictionary.to_pylist()
        meanings = [math.nan if cell.strip() in gaps else meaning(cell) for cell in distinct]
        for code, complaint in enumerate(meanings):
            if isinstance(complaint, str):
                raise refusal(pc.index(encoded.indices, code).as_py(), complaint)
        return np.array(meanings, np.float64)[encoded.indices.to_numpy()]
