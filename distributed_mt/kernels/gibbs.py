"""Block Gibbs sweeps of an RBM on the path p_β ∝ p_ref · exp(-β U), where U = E - E_ref.

A state is the visible words followed by the hidden words.
"""

from __future__ import annotations

from numba import boolean, float32, float64, int32, int64, uint64

from .arguments import CachedFields, Chains, FixedPointRBM, LayerWeights, SweepScratch
from .bits import WORD
from .conditionals import LayerInputs, NoiseKey, draw_binary, draw_categorical
from .fields import refresh
from .jit import Array, inlined, kernel, reads, writes
from .philox import ladder_of
from .simd import convert, lane_numbers, load, repeat, select, total


@inlined
def sum_where_on(state: Array, layer: range, values: Array) -> int:
    """The sum of the values at the bits that are on, in the words `layer` of a state."""
    # Masks read every value, but still beat a loop over the bits and its mispredicted ends.
    sums = repeat(0, int64, 8)
    for word in layer:
        for half in range(2):
            bits = repeat(state[word] >> uint64(32 * half), int32, 8)
            for lane in range(0, 32, 8):
                on = (bits << (31 - lane - lane_numbers(int32, 8))) < 0
                chosen = select(on, load(values, WORD * word + 32 * half + lane, 8), 0)
                sums += convert(chosen, int64)
    return total(sums)


@inlined
def sum_fields(
    rbm: FixedPointRBM, is_hidden: bool, states: Array,
    cache: CachedFields, rows: Array, scratch: SweepScratch,
) -> None:  # fmt: skip
    """Bring one layer's fields up to date with the other layer's state."""
    split = rbm.to_hidden.shape[1] // WORD
    needs_transpose = not is_hidden and not len(rbm.to_visible)
    panels = rbm.to_hidden if is_hidden or needs_transpose else rbm.to_visible
    source, target = (0, split) if is_hidden else (split, 0)
    n_others, n_bits = (rbm.n_visible, rbm.n_hidden) if is_hidden else (rbm.n_hidden, rbm.n_visible)
    weights = LayerWeights(panels, needs_transpose, rbm.bias, source, n_others, target, n_bits)
    refresh(weights, states, cache, rows, scratch)


@inlined
def draw_layer(
    rbm: FixedPointRBM, is_hidden: bool, chains: Chains, tick: int,
    cache: CachedFields, rows: Array, scratch: SweepScratch,
) -> None:  # fmt: skip
    """Draw one layer of each chain from its fields."""
    states, split = chains.states, rbm.to_hidden.shape[1] // WORD
    layer = range(split, states.shape[1]) if is_hidden else range(split)
    n_bits = rbm.n_hidden if is_hidden else rbm.n_visible
    for chain in range(len(states)):
        gain = float32(chains.betas[chain] * rbm.quantum)
        inputs = LayerInputs(cache.fields[rows[chain]], rbm.reference[scratch.clamps[chain]], gain)
        key = NoiseKey(chains.seed, tick, chains.streams[chain])
        if is_hidden or len(scratch.softmax_sums) == 1:
            draw_binary(states[chain], layer, n_bits, inputs, key, scratch.noise)
        else:
            draw_categorical(states[chain], layer, rbm.n_units, inputs, key, scratch)


@kernel(
    FixedPointRBM, Chains, boolean, CachedFields, reads(int64, 1), SweepScratch, writes(float64, 1)
)
def sweep(
    rbm: FixedPointRBM,
    chains: Chains,
    hidden_only: bool,
    cache: CachedFields,
    rows: Array,
    scratch: SweepScratch,
    energies: Array,
) -> None:
    """Sweep a block of chains h → v → h in place, and write the energy U of each.

    Chain c keeps its fields in row `rows[c]` of the `cache`.
    """
    states, clamps = chains.states, scratch.clamps
    split, end = rbm.to_hidden.shape[1] // WORD, states.shape[1]
    visible, hidden = range(split), range(split, end)
    for chain in range(len(states)):
        clamps[chain] = ladder_of(chains.streams[chain]) % len(rbm.bias)
    for tick in range(chains.first_tick, chains.first_tick + chains.n_sweeps):
        for half in range(1 if hidden_only else 0, 2):
            sum_fields(rbm, half == 1, states, cache, rows, scratch)
            draw_layer(rbm, half == 1, chains, tick, cache, rows, scratch)
        for chain in range(len(states)):
            cache.clamps[rows[chain]] = -1 if hidden_only else clamps[chain]
    # The hidden fields are those of the final visible layer, so they hold the coupling energy.
    for chain in range(len(states)):
        from_hidden = sum_where_on(states[chain], hidden, cache.fields[rows[chain]])
        from_visible = sum_where_on(states[chain], visible, rbm.bias[clamps[chain]])
        energies[chain] = -rbm.quantum * (from_hidden + from_visible)
