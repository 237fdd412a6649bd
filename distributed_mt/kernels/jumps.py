"""Metropolis jumps of an RBM's hidden layer, with the visible one summed out.

A proposal comes from a mixture q of independent units, whatever the state that it would replace.
It is accepted with probability min(1, p_β(h') q(h) / (p_β(h) q(h'))).
"""

from __future__ import annotations

import math
from typing import Annotated, NamedTuple

from numba import float32, float64, int32, uint32, uint64

from .arguments import FixedPointRBM
from .exponential import exp_minus_abs, exp_negative
from .fields import add_rows, list_ones
from .jit import Array, inlined, kernel, reads, writes
from .memory import LINE
from .simd import convert, lane_numbers, largest, load, product, repeat, select, store, total
from .swap_odds import capped
from .vector import Vector

MAX_MODES = 32
"""The largest number of components in the mixture. Each has a vector lane."""

_UNITS_PER_LOG = 8 * LINE  # this many factors, each below 128, cannot overflow


class Proposals(NamedTuple):
    """A proposed hidden layer for each chain of a block.

    Attributes:
        mixture: (hidden + 1, `MAX_MODES`), a column for each component of q: the units' logits,
            and last the log-probability of that component with all its units off.
        hidden: (chain, word), packed draws from q.
        noise: (chain,), the uniform numbers that decide on acceptance.
    """

    mixture: Annotated[Array, reads(float64, 2)]
    hidden: Annotated[Array, reads(uint64, 2)]
    noise: Annotated[Array, reads(float64, 1)]


class JumpScratch(NamedTuple):
    """Room for the list of hidden `units` that are on, and for the visible bits' `logits`."""

    units: Annotated[Array, writes(uint32, 1)]
    logits: Annotated[Array, writes(float32, 1)]


@inlined
def _peak_and_sum(logits: Array, unit: int, n_units: int, n_bits: int) -> tuple[Vector, Vector]:
    """For a line of units, the largest logit and Σ exp(logit - largest) over the states."""
    peak = load(logits, unit, LINE)
    if n_units == n_bits:  # a binary unit's other state has a logit of 0
        return select(peak > 0.0, peak, 0.0), convert(exp_minus_abs(peak), float64) + 1.0
    for bit in range(unit + n_units, n_bits, n_units):
        peak = select(load(logits, bit, LINE) > peak, load(logits, bit, LINE), peak)
    sums = repeat(0.0, float64, LINE)
    for bit in range(unit, n_bits, n_units):
        sums += convert(exp_minus_abs(load(logits, bit, LINE) - peak), float64)
    return peak, sums


@inlined
def _summed_out(logits: Array, n_units: int, n_bits: int) -> float:
    """log Σ_v exp(logits · v)."""
    result = 0.0
    for start in range(0, n_units, _UNITS_PER_LOG):
        peaks, factors = repeat(0.0, float64, LINE), repeat(1.0, float64, LINE)
        for unit in range(start, min(start + _UNITS_PER_LOG, n_units), LINE):
            peak, sums = _peak_and_sum(logits, unit, n_units, n_bits)
            real = lane_numbers(int32, LINE) < n_units - unit
            peaks += convert(select(real, peak, 0.0), float64)
            factors = factors * select(real, sums, 1.0)
        result += total(peaks) + math.log(product(factors))
    return result


@inlined
def _log_mixture(mixture: Array, units: Array, n_on: int) -> float:
    all_off = load(mixture, (len(mixture) - 1, 0), MAX_MODES)
    logs = add_rows(all_off, mixture, units, 0, n_on, MAX_MODES)
    return largest(logs) + math.log(total(exp_negative(logs - largest(logs))))


@inlined
def _log_weight(rbm: FixedPointRBM, units: Array, n_on: int, beta: float, logits: Array) -> float:
    """log p_β(h), unnormalised, for the h in which the first `n_on` of the `units` are on."""
    bias, reference, gain = rbm.bias[0], rbm.reference[0], beta * rbm.quantum
    first_hidden, own = rbm.to_hidden.shape[1], 0.0
    for unit in units[:n_on]:
        own += reference[first_hidden + unit] + gain * bias[first_hidden + unit]
    for bit in range(0, rbm.n_visible, LINE):
        sums = add_rows(load(bias, bit, LINE), rbm.to_visible[bit // LINE], units, 0, n_on, LINE)
        store(logits, bit, load(reference, bit, LINE) + convert(sums, float32) * gain)
    return own + _summed_out(logits, rbm.n_units, rbm.n_visible)


@kernel(FixedPointRBM, reads(uint64, 2), JumpScratch, writes(float64, 1), preloaded=False)
def log_weights(rbm: FixedPointRBM, hidden: Array, scratch: JumpScratch, out: Array) -> None:
    """Write log Σ_v exp(-E(v, h)) for each packed h. `rbm.to_visible` must have been made."""
    for row in range(len(hidden)):
        n_on = 0
        for word in range(hidden.shape[1]):
            n_on = list_ones(hidden[row, word], word, scratch.units, n_on)
        out[row] = _log_weight(rbm, scratch.units, n_on, 1.0, scratch.logits)


@kernel(
    FixedPointRBM, Proposals, writes(uint64, 2), reads(float64, 1), JumpScratch, preloaded=False
)
def jump(
    rbm: FixedPointRBM, proposals: Proposals, states: Array, betas: Array, scratch: JumpScratch
) -> None:
    """Accept or reject each chain's proposal. Its visible units must then be drawn anew.

    `rbm.to_visible` must have been made.
    """
    units, split = scratch.units, states.shape[1] - proposals.hidden.shape[1]
    for chain in range(len(states)):
        hidden, log_odds = states[chain][split:], 0.0
        for is_proposal in range(2):
            n_on = 0
            for word in range(len(hidden)):
                bits = proposals.hidden[chain, word] if is_proposal else hidden[word]
                n_on = list_ones(bits, word, units, n_on)
            weight = _log_weight(rbm, units, n_on, betas[chain], scratch.logits)
            log_odds = weight - _log_mixture(proposals.mixture, units, n_on) - log_odds
        if proposals.noise[chain] < capped(1.0, log_odds):
            for word in range(len(hidden)):
                hidden[word] = proposals.hidden[chain, word]
