"""Free energies of rows whose hidden fields are known, and of those rows with one unit changed."""

from __future__ import annotations

import math
from typing import Annotated, NamedTuple

from numba import float32, float64, int32, int64, uint64

from .arguments import FixedPointRBM
from .bits import WORD
from .exponential import exp_minus_abs, logarithm, sigmoid
from .gibbs import sum_where_on
from .jit import Array, inlined, kernel, reads, writes
from .memory import LINE
from .simd import convert, load, product, repeat, select, store, to_mask, total

_UNITS_PER_LOGARITHM = 32 * LINE  # each factor is at most 2, so their product stays finite


class RowFits(NamedTuple):
    """Some rows, and what is written for each.

    Attributes:
        states: (row, word), packed.
        fields: (row, bit), in fixed point. Only the hidden units' are read.
        units: (row, unit), the visible units that are to be predicted from the others.
        free_energies: (row,).
        surprises: (row,), the sum over its `units` of -log p(that unit | the others).
    """

    states: Annotated[Array, reads(uint64, 2)]
    fields: Annotated[Array, reads(int32, 2)]
    units: Annotated[Array, reads(int64, 2)]
    free_energies: Annotated[Array, writes(float64, 1)]
    surprises: Annotated[Array, writes(float64, 1)]


@inlined
def _is_on(state: Array, bit: int) -> bool:
    return state[bit // WORD] >> uint64(bit % WORD) & uint64(1) != 0


@inlined
def _log_weight(rbm: FixedPointRBM, fields: Array, off: int, on: int) -> float:
    """The part of -F(v) that changes when bit `off` is cleared and `on` is set. -1 is no bit."""
    split, reference, result = rbm.to_hidden.shape[1], rbm.reference[0], 0.0
    for start in range(0, rbm.n_hidden, _UNITS_PER_LOGARITHM):
        linear, factors = repeat(0.0, float64, LINE), repeat(1.0, float32, LINE)
        for unit in range(start, min(start + _UNITS_PER_LOGARITHM, rbm.n_hidden), LINE):
            sums, panel = load(fields, split + unit, LINE), rbm.to_hidden[unit // WORD]
            if off >= 0:
                sums -= load(panel, (off, unit % WORD), LINE)
            if on >= 0:
                sums += load(panel, (on, unit % WORD), LINE)
            logits = load(reference, split + unit, LINE) + convert(sums, float32) * rbm.quantum
            linear += convert(select(logits > 0.0, logits, 0.0), float64)
            factors = factors * (exp_minus_abs(logits) + 1.0)
        result += total(linear) + logarithm(product(convert(factors, float64)))
    if off >= 0:
        result -= reference[off] + rbm.quantum * rbm.bias[0, off]
    if on >= 0:
        result += reference[on] + rbm.quantum * rbm.bias[0, on]
    return result


@inlined
def _surprise(rbm: FixedPointRBM, state: Array, fields: Array, unit: int, own: float) -> float:
    """-log p(unit | the others). A categorical unit has a bit for each state, `n_units` apart."""
    off, n_bits = -1, rbm.n_visible // rbm.n_units
    for bit in range(unit, rbm.n_visible, rbm.n_units):
        off = bit if _is_on(state, bit) else off
    peak, odds = 0.0, 1.0
    for bit in range(unit, rbm.n_visible, rbm.n_units):
        if bit != off or n_bits == 1:
            gain = _log_weight(rbm, fields, off, -1 if bit == off else bit) - own
            small = math.exp(-abs(gain - peak))
            peak, odds = (gain, odds * small + 1) if gain > peak else (peak, odds + small)
    return peak + logarithm(odds)


@kernel(FixedPointRBM, RowFits)
def fit_rows(rbm: FixedPointRBM, rows: RowFits) -> None:
    """Write each row's free energy at β = 1, and its surprise."""
    visible = range(rbm.to_hidden.shape[1] // WORD)
    for row in range(len(rows.states)):
        state, fields, logits = rows.states[row], rows.fields[row], repeat(0.0, float64, WORD)
        for word in visible:
            on = select(to_mask(state[word]), load(rbm.reference[0], WORD * word, WORD), 0.0)
            logits += convert(on, float64)
        biases = total(logits) + rbm.quantum * sum_where_on(state, visible, rbm.bias[0])
        own = _log_weight(rbm, fields, -1, -1)
        rows.free_energies[row], rows.surprises[row] = -biases - own, 0.0
        for unit in rows.units[row]:
            rows.surprises[row] += _surprise(rbm, state, fields, unit, own)


@kernel(FixedPointRBM, reads(int32, 2), float32, writes(int32, 1))
def add_hidden_means(rbm: FixedPointRBM, fields: Array, weight: float, sums: Array) -> None:
    """Add each row's p(h | v) times `weight`, rounded to the nearest integer, to `sums`."""
    split = rbm.to_hidden.shape[1]
    for row in range(len(fields)):
        for unit in range(0, rbm.n_hidden, LINE):
            inputs = convert(load(fields, (row, split + unit), LINE), float32) * rbm.quantum
            means = sigmoid(load(rbm.reference[0], split + unit, LINE) + inputs)
            store(sums, unit, load(sums, unit, LINE) + convert(means * weight + 0.5, int32))
