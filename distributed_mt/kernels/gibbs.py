"""Block Gibbs sweeps of an RBM on the path p_β ∝ p_ref · exp(-β U), where U = E - E_ref.

A state is the visible words followed by the hidden words, and per-bit arrays have the same order.
`bias` holds the model's biases less the reference's logits. Both have a row for each clamp.
"""

from __future__ import annotations

from numba import boolean, float32, float64, int32, int64, uint32, uint64

from .bits import WORD
from .conditionals import draw_binary, draw_categorical
from .fields import refresh
from .jit import Array, inlined, kernel, reads, writes
from .philox import ladder_of
from .simd import convert, lane_numbers, load, repeat, select, total


@inlined
def _sum_where_on(state: Array, layer: range, values: Array) -> int:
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


@kernel(
    reads(int32, 3), reads(int32, 3), reads(int32, 2), reads(float32, 2), float64,
    int64, int64, int64,
    writes(uint64, 2), reads(float64, 1), reads(int64, 1), uint64, int64, int64, boolean,
    reads(int64, 1), writes(int32, 2), writes(uint64, 2), writes(int64, 1),
    writes(uint32, 1), writes(int64, 2), writes(int64, 1), writes(int32, 2), writes(float32, 1),
    writes(float32, 2), writes(int32, 1), writes(float64, 1),
)  # fmt: skip
def sweep(
    to_visible: Array,
    to_hidden: Array,
    bias: Array,
    reference: Array,
    quantum: float,
    n_units: int,
    n_visible: int,
    n_hidden: int,
    states: Array,
    betas: Array,
    streams: Array,
    seed: int,
    first_tick: int,
    n_sweeps: int,
    hidden_only: bool,
    rows: Array,
    fields: Array,
    basis: Array,
    known: Array,
    units: Array,
    marks: Array,
    clamps: Array,
    tables: Array,
    noise: Array,
    sums: Array,
    chosen: Array,
    energies: Array,
) -> None:
    """Sweep a block of chains h → v → h in place, and write the energy U of each.

    `quantum` is the value of one fixed-point step. `fields.refresh` explains `rows` to `tables`.
    `to_visible` is the transpose of `to_hidden`, or empty if that has not been made.
    The `n_units` visible units take `n_visible` bits, and are categorical if `sums` has a row for
    more than one state.
    """
    split, end = to_hidden.shape[1] // WORD, states.shape[1]
    visible, hidden = range(split), range(split, end)
    for chain in range(len(states)):
        clamps[chain] = ladder_of(streams[chain]) % len(bias)
    for tick in range(first_tick, first_tick + n_sweeps):
        for half in range(1 if hidden_only else 0, 2):
            across = not half and not len(to_visible)
            panels = to_hidden if half or across else to_visible
            source, layer = (visible, hidden) if half else (hidden, visible)
            n_bits = n_hidden if half else n_visible
            refresh(
                panels, across, bias, source.start, layer.start, n_bits, states,
                rows, fields, basis, known, units, marks, clamps, tables,
            )  # fmt: skip
            for chain in range(len(states)):
                state, inputs, logits = states[chain], fields[rows[chain]], reference[clamps[chain]]
                gain, stream = float32(betas[chain] * quantum), streams[chain]
                if half or len(sums) == 1:
                    draw_binary(
                        state, layer, n_bits, inputs, logits, gain, seed, tick, stream, noise
                    )
                else:
                    draw_categorical(
                        state, layer, inputs, logits, gain, seed, tick, stream,
                        n_units, sums, chosen,
                    )  # fmt: skip
        for chain in range(len(states)):
            known[rows[chain]] = -1 if hidden_only else clamps[chain]
    # The hidden fields are those of the final visible layer, so they hold the coupling energy.
    for chain in range(len(states)):
        from_hidden = _sum_where_on(states[chain], hidden, fields[rows[chain]])
        from_visible = _sum_where_on(states[chain], visible, bias[clamps[chain]])
        energies[chain] = -quantum * (from_hidden + from_visible)
