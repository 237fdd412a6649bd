"""The means of an RBM's hidden units given packed visible rows, from float32 parameters."""

from __future__ import annotations

from numba import float32, int64, uint64

from .bits import WORD, without_lowest
from .exponential import sigmoid
from .jit import Array, kernel, reads, writes
from .simd import load, lowest_one, store


@kernel(
    reads(float32, 3), reads(float32, 1), reads(uint64, 2), int64, int64, writes(float32, 2),
    preloaded=False,
)  # fmt: skip
def hidden_means(
    weights: Array, biases: Array, visible: Array, first_row: int, last_row: int, out: Array
) -> None:
    """Write p(h | v) for some rows, in multiples of 2^-23. `out` is (row, padded hidden)."""
    for panel in range(len(weights)):
        for row in range(first_row, last_row):
            store(out, (row, WORD * panel), load(biases, WORD * panel, WORD))
        # One word's weights fit the fastest cache, so all the rows take their turn at them.
        for word in range(weights.shape[1] // WORD):
            for row in range(first_row, last_row):
                fields, bits = load(out, (row, WORD * panel), WORD), visible[row, word]
                while bits:
                    fields += load(weights, (panel, WORD * word + lowest_one(bits), 0), WORD)
                    bits = without_lowest(bits)
                store(out, (row, WORD * panel), fields)
        for row in range(first_row, last_row):
            means = sigmoid(load(out, (row, WORD * panel), WORD))
            # Rounding keeps products of the means from turning subnormal, which is slow.
            store(out, (row, WORD * panel), (means + 1.0) - 1.0)
