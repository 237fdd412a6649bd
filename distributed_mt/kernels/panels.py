"""The weight matrix as the sweeps want it: in panels, in 32-bit fixed point, and transposed.

A *panel* is 64 columns of the matrix stored contiguously, which fits a core's own cache and
matches one word of a packed state. Arrays of panels have shape (panel, row, 64), with both sides
of the matrix padded with zeros to a multiple of 64.
"""

from __future__ import annotations

from typing import Annotated, NamedTuple

import numpy as np
from numba import float32, float64, int32, int64

from .bits import WORD
from .jit import Array, inlined, kernel, reads, writes
from .simd import convert, interleave, load, reinterpret, repeat, select, store, total

ROWS_AHEAD = 8
"""How far ahead a pass over a panel asks for the rows that it will write."""


class RoundedWeights(NamedTuple):
    """Weights rounded to fixed point at a guess of the `scale`, and their sums from `measure`."""

    weights: Annotated[Array, writes(int32, 3)]
    scale: Annotated[float, float32]
    row_sums: Annotated[Array, writes(float32, 2)]
    column_sums: Annotated[Array, writes(float32, 2)]


@inlined
def measure_row(panel: Array, row: int, column_sums: Array) -> float:
    """Add a row's |weight| to `column_sums`, and return their sum."""
    sizes = reinterpret(reinterpret(load(panel, (row, 0), WORD), int32) & 0x7FFFFFFF, float32)
    store(column_sums, 0, load(column_sums, 0, WORD) + sizes)
    return total(sizes)


@kernel(reads(float32, 3), writes(float32, 2), writes(float32, 2))
def measure(panels: Array, row_sums: Array, column_sums: Array) -> None:
    """Sum |weight| along each row, (panel, row), and down each column, (panel, 64)."""
    for panel in range(len(panels)):
        store(column_sums, (panel, 0), repeat(0.0, float32, WORD))
        for row in range(panels.shape[1]):
            row_sums[panel, row] = measure_row(panels[panel], row, column_sums[panel])


@inlined
def quantise_row(panel: Array, row: int, scale: float, out: Array) -> None:
    """Round `scale` × a row's weights to the nearest integers."""
    scaled = load(panel, (row, 0), WORD) * scale
    # Just under a half, so that a large float, already whole, is not rounded up.
    half = select(scaled < 0.0, repeat(-0.49999997, float32, WORD), 0.49999997)
    store(out, (row, 0), convert(scaled + half, int32))


@kernel(reads(float32, 3), float32, writes(int32, 3))
def quantise(panels: Array, scale: float, out: Array) -> None:
    """`quantise_row` for every row."""
    for panel in range(len(panels)):
        for row in range(panels.shape[1]):
            quantise_row(panels[panel], row, scale, out[panel])


@inlined
def round_row(panels: Array, panel: int, row: int, out: RoundedWeights) -> None:
    """Measure and quantise a row."""
    out.row_sums[panel, row] = measure_row(panels[panel], row, out.column_sums[panel])
    quantise_row(panels[panel], row, out.scale, out.weights[panel])


@kernel(reads(float32, 3), int64, int64, RoundedWeights, preloaded=False)
def round_panels(panels: Array, start: int, stop: int, out: RoundedWeights) -> None:
    """`measure` and `quantise` some panels in one pass."""
    for panel in range(start, stop):
        store(out.column_sums, (panel, 0), repeat(0.0, float32, WORD))
        for row in range(panels.shape[1]):
            round_row(panels, panel, row, out)


@kernel(reads(float32, 1), reads(float32, 2), reads(float32, 2), reads(float32, 2))
def largest_field(biases: Array, reference: Array, row_sums: Array, column_sums: Array) -> float:
    """The largest input that any unit can get under any row of `reference`, or NaN if any is."""
    largest, split = 0.0, row_sums.shape[1]
    for bit in range(len(biases)):
        reach = float32(0) if bit < split else column_sums[(bit - split) // WORD, bit % WORD]
        for panel in range(len(row_sums) if bit < split else 0):
            reach += row_sums[panel, bit]
        for clamp in range(len(reference)):
            size = reach + abs(float64(biases[bit]) - reference[clamp, bit])
            largest = size if size > largest or size != size else largest
    return largest


@kernel(reads(float32, 1), reads(float32, 2), float64, writes(int32, 2))
def quantise_biases(biases: Array, reference: Array, scale: float, out: Array) -> None:
    """Round `scale` × the biases less each row of `reference` to the nearest integers."""
    for clamp in range(len(reference)):
        for bit in range(len(biases)):
            out[clamp, bit] = np.rint((float64(biases[bit]) - reference[clamp, bit]) * scale)


@inlined
def transpose_square(
    source: Array, row: int, column: int, out: Array, out_row: int, out_column: int
) -> None:
    """Transpose the 8 × 8 square at (row, column) by three perfect shuffles."""
    a, b = load(source, (row, column), 8), load(source, (row + 1, column), 8)
    c, d = load(source, (row + 2, column), 8), load(source, (row + 3, column), 8)
    e, f = load(source, (row + 4, column), 8), load(source, (row + 5, column), 8)
    g, h = load(source, (row + 6, column), 8), load(source, (row + 7, column), 8)
    for _ in range(3):
        (a, b), (c, d), (e, f), (g, h) = (
            interleave(a, e),
            interleave(b, f),
            interleave(c, g),
            interleave(d, h),
        )
    for offset, line in enumerate((a, b, c, d, e, f, g, h)):
        store(out, (out_row + offset, out_column), line)


@kernel(reads(int32, 3), int64, int64, writes(int32, 3))
def transpose(panels: Array, start: int, stop: int, out: Array) -> None:
    """Write the part of the transposed matrix that comes from panels `start` to `stop`.

    The panels of `out` may have any width that is a multiple of 8.
    """
    for panel in range(start, stop):
        for row in range(0, panels.shape[1], 8):
            part, out_column = out[row // out.shape[2]], row % out.shape[2]
            for column in range(0, WORD, 8):
                transpose_square(
                    panels[panel], row, column, part, WORD * panel + column, out_column
                )
