"""What raw numbers mean: probabilities, spins, states or measurements, some of them missing."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..layers import (
    KINDS,
    MAX_STATES,
    Layer,
    layer_of,
    numbered,
)
from .storage import Packed, pack
from .symbols import spelled

_log = logging.getLogger("distributed_mt")

KEEP_HINT = " (or missing='keep' to keep the gaps, for impute or clamp)"
"""To be taken out of a message where gaps are of no use."""
MISSING_FIX = (
    "fill it in, or give missing='drop' to leave such rows out or missing=0 to fill them"
    + KEEP_HINT
)
STATES_HINT = "or visible='categorical' if the numbers are states"
REALS_HINT = "give visible='gaussian' if the numbers are measurements"
_MAX_REAL = 1e30
_USUAL_MISSING_CODES = (-1, -9, -99, -999, -9999, 9, 99, 999, 9999)

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Block:
    """Unscaled numbers, (rows, units), with NaN where one is missing, and each row's number."""

    values: NDArray[Any]
    rows: Sequence[int]
    weights: NDArray[np.float64] | None = None


@dataclass(frozen=True)
class Wording:
    """How messages point at a value of the array called `name`."""

    name: str

    def refusal(self, block: Block, wrong: Mask, cause: str, fix: str) -> InputError:
        """The error for the first of the `wrong` values."""
        row, unit = np.argwhere(wrong)[0]
        return InputError(
            f"{self.name} has {block.values[row, unit]!s} at row {block.rows[row]}, "
            f"column {unit} (counting from 0): {cause}; {fix}"
        )

    def scale_advice(self, block: Block, wrong: Mask) -> str:
        """The fix that an error suggests for values that are too large."""
        return (
            "divide by the largest possible value (255 for 8-bit images) or give it to read_data "
            "as max_value, and drop any labels"
        )


@dataclass(frozen=True)
class Content:
    """The checked and packed values of a source, with their layer and row weights."""

    packed: Packed
    coding: Layer
    weights: NDArray[np.float64] | None
    largest: float
    """The largest number before scaling."""
    kept: bytes | None = None
    """If any of the given rows were left out, whether each was kept."""


@dataclass
class Interpreter:
    """Checks and converts blocks in one pass, which also settles the kind of unit if it is open."""

    wording: Wording
    visible: str | None
    alphabet: tuple[str, ...] | None
    missing: str | float | None
    max_value: float = 1

    def read(self, blocks: Iterable[Block], expected_rows: int = 0) -> Content:
        """Compact the blocks."""
        kind = KINDS[self.visible or "binary"]
        kind(0).require_tuned("read as data or trained")
        self._largest = 0.0
        self._weights, self._kept = bytearray(), bytearray()
        self._first_minus: InputError | None = None  # to raise if these turn out not to be spins
        self._only_signs = True
        self._is_used = np.zeros(MAX_STATES, np.bool_)
        states = kind.has_alphabet
        packed = pack(self._converted(blocks, kind), self.wording.name, kind, expected_rows)
        if states and not self.alphabet:
            self._note_unused_states()
        alphabet = self.alphabet or numbered(max(2, int(self._largest) + 1)) if states else None
        visible = self.visible or ("spin" if self._first_minus else "binary")
        weights = np.frombuffer(self._weights) if self._weights else None
        coding, kept = layer_of(visible, packed.n_units, alphabet), bytes(self._kept)
        return Content(packed, coding, weights, self._largest, None if all(kept) else kept)

    def _converted(self, blocks: Iterable[Block], kind: type[Layer]) -> Iterator[NDArray[Any]]:
        convert = self._states if kind.has_alphabet else self._probabilities
        convert = self._reals if kind.is_continuous else convert
        n_given = n_kept = 0
        for given in blocks:
            block = self._with_gaps_settled(given)
            if self.missing == "drop":
                self._kept += (~np.isnan(given.values).any(axis=1)).tobytes()
            n_given, n_kept = n_given + len(given.values), n_kept + len(block.values)
            if block.values.size:
                self._largest = max(self._largest, float(np.fmax.reduce(block.values, axis=None)))
                self._weights += b"" if block.weights is None else block.weights.tobytes()
                yield convert(block)
        if n_given and not n_kept:
            raise InputError(
                f"every row of {self.wording.name} has a missing value; "
                "leave the empty columns out with drop_columns, or fill them with missing=0"
            )
        if n_kept < n_given:
            lost = f"{n_given - n_kept:,} of {n_given:,}"
            _log.warning("%s: left out for missing values: %s rows", self.wording.name, lost)

    def _with_gaps_settled(self, block: Block) -> Block:
        if block.values.dtype.kind != "f" or self.missing == "keep":
            return block
        gaps = np.isnan(block.values)
        if not gaps.any():
            return block
        if self.missing is None:
            raise self.wording.refusal(block, gaps, "the value is missing", MISSING_FIX)
        if self.missing != "drop":
            filled = np.where(gaps, np.float64(self.missing), block.values)
            return Block(filled, block.rows, block.weights)
        whole = ~gaps.any(axis=1)
        weights = None if block.weights is None else block.weights[whole]
        return Block(block.values[whole], np.asarray(block.rows)[whole].tolist(), weights)

    def _states(self, block: Block) -> NDArray[np.float32]:
        n_states = len(self.alphabet) if self.alphabet else MAX_STATES
        values = block.values.astype(np.float64)
        wrong = (values < 0) | (values >= n_states) | (np.floor(values) < values)
        if wrong.any():
            within = f" in the alphabet {spelled(self.alphabet)}" if self.alphabet else ""
            fix = f"number the states with whole numbers from 0 to {n_states - 1}"
            fix += _code_hint(block, wrong)
            if float(values[wrong][0]) % 1 > 0:
                fix += ", or give max_value if they are dosages, or " + REALS_HINT
            raise self._refusal(block, wrong, f"is not a state{within}", fix)
        if not self.alphabet:
            self._is_used[values[values >= 0].astype(np.intp)] = True
        return values.astype(np.float32)

    def _note_unused_states(self) -> None:
        largest = int(self._largest)
        unused = np.flatnonzero(~self._is_used[:largest])
        if unused.size and largest > 1:
            runs = np.split(unused, np.flatnonzero(np.diff(unused) > 1) + 1)
            spans = [f"{run[0]}" + f" to {run[-1]}" * (len(run) > 1) for run in runs]
            fix = "number the states from 0 with no gaps"
            if unused[-1] == largest - 1:
                fix = f"if {largest} marks a missing value, give missing_values={largest}"
            notice = "%s: of the states 0 to %d, %s never occur; %s"
            _log.warning(notice, self.wording.name, largest, ", ".join(spans[:8]), fix)

    def _reals(self, block: Block) -> NDArray[np.float32]:
        with np.errstate(over="ignore"):
            values = np.divide(block.values, self.max_value, dtype=np.float64).astype(np.float32)
        if (wrong := np.abs(values) > _MAX_REAL).any():
            raise self._refusal(block, wrong, "is too large", "correct it, or rescale its column")
        return values

    def _probabilities(self, block: Block) -> NDArray[Any]:
        if self.max_value == 255 and self.visible != "spin":  # grey levels are stored as they are
            with np.errstate(invalid="ignore"):
                levels = block.values.astype(np.uint8, copy=False)
            if levels is block.values or (levels == block.values).all():
                return levels
        with np.errstate(all="ignore"):
            scaled = block.values
            if self.max_value != 1:
                scaled = np.divide(scaled, self.max_value, dtype=np.float64)
            values = np.ascontiguousarray(scaled, dtype=np.float32)
        lowest, highest = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
        minus = (values == -1) & (self.max_value == 1) if lowest < 0 else np.False_
        if (lowest < 0 or highest > 1) and (wrong := ((values < 0) & ~minus) | (values > 1)).any():
            raise self._out_of_range(block, wrong)
        if lowest < 0 and not self._first_minus:
            fix = "spins are -1 and +1 alone, so correct the others, or rescale them all to [0, 1]"
            fix += f", or {REALS_HINT}" * (self.visible is None) + _code_hint(block, minus)
            self._first_minus = self._refusal(block, minus, "is among values that are not ±1", fix)
        self._only_signs = self._only_signs and not (np.abs(values) < 1).any()
        if self._first_minus and not self._only_signs:
            raise self._first_minus
        if self.visible == "spin" and (wrong := (values > 0) & (values < 1)).any():
            raise self._refusal(block, wrong, "is not a spin", "give -1 and +1, or 0 and 1")
        return np.maximum(values, np.float32(0)) if lowest < 0 else values

    def _out_of_range(self, block: Block, wrong: Mask) -> InputError:
        value = float(block.values[wrong][0])
        is_open, is_whole = self.visible is None, not (np.nan_to_num(block.values) % 1).any()
        if np.isinf(value):
            fix = "correct it or remove the row"
        elif not is_whole and self.max_value == 1:
            fix = f"{REALS_HINT}, or rescale them to [0, 1] if they are probabilities"
        elif value < 0:
            fix = "rescale the values so that the lowest is 0, or give spins as -1 and +1"
            fix += f", or {REALS_HINT}" * is_open
        else:
            fix = self.wording.scale_advice(block, wrong)
            if is_open:
                fix += f", {STATES_HINT}" * (self._largest < MAX_STATES) + f", or {REALS_HINT}"
        fix += _code_hint(block, wrong)
        return self._refusal(block, wrong, f"is outside [0, {self.max_value:g}]", fix)

    def _refusal(self, block: Block, wrong: Any, cause: str, fix: str) -> InputError:
        value = float(block.values[wrong][0])
        filled = " (which may have been filled in)" if value == self.missing else ""
        return self.wording.refusal(block, wrong, f"{value:.9g}{filled} {cause}", fix)


def _code_hint(block: Block, wrong: Any) -> str:
    """More advice, if a wrong value is a usual code for a missing one and stands apart."""
    found = set(block.values[np.isfinite(block.values)].tolist())
    for code in set(block.values[wrong].tolist()).intersection(_USUAL_MISSING_CODES):
        if code == min(found) < 0 or (code == max(found) and code - 1 not in found):
            return f" (if {code:g} marks a missing value, give missing_values={code:g} instead)"
    return ""
