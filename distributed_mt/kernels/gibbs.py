"""Block Gibbs sweeps of a binary RBM on the path p_β ∝ p_ref · exp(-β U), where U = E - E_ref.

A state is the visible words followed by the hidden words, and per-unit arrays have the same
order. `bias` holds the model's biases less the reference's logits, so that a unit's logit at β
is its reference logit plus β times its field.
"""

from __future__ import annotations

from numba import boolean, float32, float64, int32, int64, uint32, uint64

from .bits import WORD, without_lowest
from .exponential import decay
from .fields import refresh
from .jit import Array, inlined, kernel, reads, writes
from .philox import SWEEP, unit_noise
from .simd import convert, load, lowest_one, to_word
from .vector import Vector


@inlined
def _bernoulli(logits: Vector, noise: Vector) -> int:
    # Draw the less likely outcome, whose probability e / (1 + e) keeps its precision when tiny.
    small = decay(logits)
    return to_word((logits > 0.0) ^ (noise * (small + 1.0) < small))


@inlined
def _draw_layer(
    state: Array,
    layer: range,
    fields: Array,
    reference: Array,
    gain: float,
    seed: int,
    tick: int,
    stream: int,
) -> None:
    for word in layer:
        bits = uint64(0)
        for half in range(2):
            unit = WORD * word + 32 * half
            first, second = unit_noise(seed, SWEEP, tick, stream, 2 * word + half)
            low = load(reference, unit, 16) + convert(load(fields, unit, 16), float32) * gain
            unit += 16
            high = load(reference, unit, 16) + convert(load(fields, unit, 16), float32) * gain
            drawn = _bernoulli(low, first) | _bernoulli(high, second) << uint64(16)
            bits |= drawn << uint64(32 * half)
        state[word] = bits


@inlined
def _sum_where_on(state: Array, layer: range, values: Array) -> int:
    total = 0
    for word in layer:
        bits = state[word]
        while bits:
            total += values[uint64(WORD * word + lowest_one(bits))]
            bits = without_lowest(bits)
    return total


@kernel(
    reads(int32, 3), reads(int32, 3), reads(int32, 1), reads(float32, 1), float64,
    writes(uint64, 2), reads(float64, 1), reads(int64, 1), uint64, int64, int64, boolean,
    reads(int64, 1), writes(int32, 2), writes(uint64, 2), writes(boolean, 1),
    writes(uint32, 1), writes(int64, 2), writes(float64, 1),
)  # fmt: skip
def sweep(
    to_visible: Array,
    to_hidden: Array,
    bias: Array,
    reference: Array,
    quantum: float,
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
    energies: Array,
) -> None:
    """Sweep a block of chains h → v → h in place, and write the energy U of each.

    `quantum` is the value of one fixed-point step. `fields.refresh` explains `rows` to `marks`.
    """
    split, end = len(to_visible), states.shape[1]
    visible, hidden = range(split), range(split, end)
    for tick in range(first_tick, first_tick + n_sweeps):
        for half in range(1 if hidden_only else 0, 2):
            panels = to_hidden if half else to_visible
            source, layer = (visible, hidden) if half else (hidden, visible)
            refresh(
                panels, bias, source.start, layer.start, states,
                rows, fields, basis, known, units, marks,
            )  # fmt: skip
            for chain in range(len(states)):
                gain = float32(betas[chain] * quantum)
                _draw_layer(
                    states[chain], layer, fields[rows[chain]], reference,
                    gain, seed, tick, streams[chain],
                )  # fmt: skip
        for row in rows:
            known[row] = not hidden_only
    # The hidden fields are those of the final visible layer, so they hold the coupling energy.
    for chain in range(len(states)):
        from_hidden = _sum_where_on(states[chain], hidden, fields[rows[chain]])
        energies[chain] = -quantum * (from_hidden + _sum_where_on(states[chain], visible, bias))
