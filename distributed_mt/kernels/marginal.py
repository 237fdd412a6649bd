"""Sweeps and free energies of an RBM's visible units, with the hidden ones summed out."""

from __future__ import annotations

from numba import float32, float64, int32, int64

from .arguments import CachedFields, Chains, FixedPointRBM, SweepScratch
from .bits import WORD
from .exponential import exp_minus_abs, logarithm
from .gibbs import draw_layer, sum_fields, sum_where_on
from .jit import Array, inlined, kernel, reads, writes
from .philox import ladder_of
from .simd import convert, lane_numbers, load, product, repeat, select, total

_LANES = 16
_UNITS_PER_LOGARITHM = 32 * _LANES  # each factor is at most 2, so their product stays finite


@inlined
def _summed_out(fields: Array, first: int, n_hidden: int, quantum: float) -> float:
    """Σ log(1 + exp(field)) over the hidden units, whose fields start at `first`."""
    result = 0.0
    for start in range(0, n_hidden, _UNITS_PER_LOGARITHM):
        linear, factors = repeat(0.0, float64, _LANES), repeat(1.0, float32, _LANES)
        for unit in range(start, min(start + _UNITS_PER_LOGARITHM, n_hidden), _LANES):
            logits = convert(load(fields, first + unit, _LANES), float32) * quantum
            is_real = lane_numbers(int32, _LANES) < n_hidden - unit
            linear += convert(select(is_real & (logits > 0.0), logits, 0.0), float64)
            factors = factors * select(is_real, exp_minus_abs(logits) + 1.0, 1.0)
        result += total(linear) + logarithm(product(convert(factors, float64)))
    return result


@inlined
def _write_free_energies(
    rbm: FixedPointRBM, states: Array, cache: CachedFields, rows: Array, clamps: Array, out: Array
) -> None:
    split = rbm.to_hidden.shape[1] // WORD
    for chain in range(len(states)):
        own = sum_where_on(states[chain], range(split), rbm.bias[clamps[chain]])
        hidden = _summed_out(cache.fields[rows[chain]], WORD * split, rbm.n_hidden, rbm.quantum)
        out[chain] = -rbm.quantum * own - hidden


@kernel(
    FixedPointRBM, Chains, CachedFields, reads(int64, 1), SweepScratch, writes(float64, 1),
    writes(float64, 1), preloaded=False,
)  # fmt: skip
def sweep(
    rbm: FixedPointRBM,
    chains: Chains,
    cache: CachedFields,
    rows: Array,
    scratch: SweepScratch,
    before: Array,
    after: Array,
) -> None:
    """Sweep a block of chains v → h → v in place, perhaps no times, and write F(v) `after` that.

    F(v) is also written `before` any sweeps, unless that is empty. The reference must be uniform,
    but for its clamps. The rest is as in `gibbs.sweep`.
    """
    states, last = chains.states, 2 * chains.n_sweeps
    for chain in range(len(states)):
        scratch.clamps[chain] = ladder_of(chains.streams[chain]) % len(rbm.bias)
        cache.clamps[rows[chain]] = -1
    for half in range(last + 1):
        is_hidden = half % 2 == 0
        sum_fields(rbm, is_hidden, states, cache, rows, scratch)
        if half == last or (half == 0 and len(before)):
            out = after if half == last else before
            _write_free_energies(rbm, states, cache, rows, scratch.clamps, out)
        if half < last:
            draw_layer(rbm, is_hidden, chains, chains.first_tick + half // 2, cache, rows, scratch)
        for chain in range(len(states) if half == 1 else 0):  # both layers' fields are now cached
            cache.clamps[rows[chain]] = scratch.clamps[chain]
