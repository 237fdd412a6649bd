"""The two passes that multiply the centred gradient by a low-rank correction on either side.

Both work in place on the int32 panels of the weights' gradient. Between them, the panels hold the
bits of float32 values, which saves a second matrix. `centres` and `slopes`, the biases' gradients,
are padded as a packed state is. Gradients are in units of 1 / `gradient.ONE` throughout.
"""

from __future__ import annotations

from numba import float32, int32, int64

from .bits import WORD
from .jit import Array, inlined, kernel, reads, writes
from .simd import convert, load, reinterpret, repeat, select, store, total
from .vector import Vector

TILE = 32
"""The rows of a panel that are worked on together, while they are in the fastest cache."""

MAX_SUM = 2.0**31 - 128
"""The largest float32 that fits an int32."""


@inlined
def _load_floats(sums: Array, panel: int, row: int) -> Vector:
    return reinterpret(load(sums, (panel, row, 0), WORD), float32)


@inlined
def _centring(centres: Array, slopes: Array, row: int, hidden: int) -> Vector:
    """What centring takes from one row of a panel, whose first unit is at `hidden`."""
    return load(slopes, hidden, WORD) * centres[row] + load(centres, hidden, WORD) * slopes[row]


@kernel(
    writes(int32, 3), int64, int64, reads(float32, 1), reads(float32, 1),
    reads(float32, 2), reads(float32, 1), writes(float32, 2), preloaded=False,
)  # fmt: skip
def centre_and_shrink_columns(
    sums: Array,
    first_panel: int,
    last_panel: int,
    centres: Array,
    slopes: Array,
    directions: Array,
    shares: Array,
    components: Array,
) -> None:
    """Centre some panels, and take from each column `shares` of its components along `directions`.

    `directions` is (visible, direction), unpadded. `components` is scratch, (direction, 64).
    """
    n_rows, n_directions = directions.shape
    for panel in range(first_panel, last_panel):
        hidden = sums.shape[1] + WORD * panel
        for index in range(n_directions):
            store(components, (index, 0), repeat(0.0, float32, WORD))
        for start in range(0, n_rows, TILE):
            tile = directions[start : start + TILE]
            for row in range(start, start + len(tile)):
                values = convert(load(sums, (panel, row, 0), WORD), float32)
                values -= _centring(centres, slopes, row, hidden)
                store(sums, (panel, row, 0), reinterpret(values, int32))
            for index in range(n_directions):
                running = load(components, (index, 0), WORD)
                for offset in range(len(tile)):
                    running += _load_floats(sums, panel, start + offset) * tile[offset, index]
                store(components, (index, 0), running)
        for index in range(n_directions):
            store(components, (index, 0), load(components, (index, 0), WORD) * shares[index])
        for row in range(n_rows):
            values = _load_floats(sums, panel, row)
            for index in range(n_directions):
                values -= load(components, (index, 0), WORD) * directions[row, index]
            store(sums, (panel, row, 0), reinterpret(values, int32))


@kernel(
    writes(int32, 3), int64, int64, reads(float32, 1), reads(float32, 1),
    reads(float32, 3), reads(float32, 1), float32, writes(float32, 2), preloaded=False,
)  # fmt: skip
def shrink_rows_and_uncentre(
    sums: Array,
    first_row: int,
    last_row: int,
    centres: Array,
    slopes: Array,
    directions: Array,
    shares: Array,
    scale: float,
    components: Array,
) -> None:
    """Shrink some rows likewise, multiply them by `scale`, and add what centring will take away.

    The results are int32 again, and saturate. `directions` is (panel, direction, 64), and
    `components` is scratch, (`TILE`, direction).
    """
    n_directions = len(shares)
    for start in range(first_row, last_row, TILE):
        n_rows = min(TILE, last_row - start)
        for offset in range(n_rows):
            for index in range(n_directions):
                components[offset, index] = 0.0
        for panel in range(len(sums)):
            for offset in range(n_rows):
                values = _load_floats(sums, panel, start + offset)
                for index in range(n_directions):
                    products = values * load(directions, (panel, index, 0), WORD)
                    components[offset, index] += total(products)
        for offset in range(n_rows):
            for index in range(n_directions):
                components[offset, index] *= shares[index]
        for panel in range(len(sums)):
            hidden = sums.shape[1] + WORD * panel
            for offset in range(n_rows):
                values = _load_floats(sums, panel, start + offset)
                for index in range(n_directions):
                    values -= load(directions, (panel, index, 0), WORD) * components[offset, index]
                values = values * scale + _centring(centres, slopes, start + offset, hidden)
                values = select(values < MAX_SUM, values, MAX_SUM)
                values = select(values > -MAX_SUM, values, -MAX_SUM)
                store(sums, (panel, start + offset, 0), convert(values, int32))
