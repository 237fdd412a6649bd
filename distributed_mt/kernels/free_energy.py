"""Free energies of packed visible states, from the same fixed-point weights as the sweeps."""

from __future__ import annotations

import math

from numba import float32, float64, int64, uint32, uint64

from .arguments import FixedPointRBM
from .bits import WORD
from .exponential import exp_minus_abs
from .fields import add_rows, list_ones
from .jit import Array, kernel, reads, writes
from .simd import convert, load, product, select, total


@kernel(FixedPointRBM, reads(uint64, 2), writes(uint32, 1), writes(int64, 2), writes(float64, 1))
def free_energies(
    rbm: FixedPointRBM, visible: Array, units: Array, marks: Array, out: Array
) -> None:
    """Write F(v) = -log Σ_h exp(-E(v, h)) for a block of rows. `units` and `marks` are scratch."""
    to_hidden, bias, reference, quantum = rbm.to_hidden, rbm.bias[0], rbm.reference[0], rbm.quantum
    n_visible, end = to_hidden.shape[1], 0
    for row in range(len(visible)):
        marks[row, 0] = end
        for word in range(n_visible // WORD):
            end = list_ones(visible[row, word], word, units, end)
        marks[row, 1] = end
        out[row] = 0.0
        for unit in units[marks[row, 0] : end]:
            out[row] -= reference[unit] + quantum * bias[unit]
    for panel in range(len(to_hidden)):
        column = n_visible + WORD * panel
        for row in range(len(visible)):
            fields = load(bias, column, WORD)
            fields = add_rows(fields, to_hidden[panel], units, marks[row, 0], marks[row, 1], WORD)
            logits = load(reference, column, WORD) + convert(fields, float32) * quantum
            # softplus(x) = max(x, 0) + log(1 + exp(-|x|)), with one logarithm for 64 units.
            linear = total(convert(select(logits > 0.0, logits, 0.0), float64))
            out[row] -= linear + math.log(product(convert(exp_minus_abs(logits), float64) + 1.0))
