"""Sweeps of bits with pairwise couplings, one bit after another.

Each update depends on the one before it, so the vector lanes go to different chains. The
couplings are compressed rows in fixed point: those of bit i to earlier bits are entries
`starts[2i]` to `starts[2i + 1]`, and those to later bits run on to `starts[2i + 2]`. `bias`,
`reference` and `quantum` are as in `gibbs`.
"""

from __future__ import annotations

from numba import float32, float64, int32, int64, uint32, uint64

from .conditionals import LANES, bernoulli
from .jit import Array, inlined, kernel, reads, writes
from .philox import SWEEP, chain_noise, ladder_of
from .simd import convert, load, repeat, select, store
from .vector import Vector


@inlined
def _spread(states: Array, on: Array, spare: Array) -> None:
    """Write each bit of each chain as 0 or -1 into `on`, which is (bit, lane)."""
    for half in range(len(on) // 32):
        for lane in range(len(states)):
            spare[lane] = int32(states[lane, half // 2] >> uint64(32 * (half % 2)))
        bits = load(spare, 0, LANES)
        for offset in range(32):
            store(on, (32 * half + offset, 0), 0 - ((bits >> offset) & 1))


@inlined
def _gather(on: Array, states: Array, spare: Array) -> None:
    """The inverse of `_spread`."""
    for half in range(len(on) // 32):
        bits = repeat(0, int32, LANES)
        for offset in range(32):
            bits = bits | ((load(on, (32 * half + offset, 0), LANES) & 1) << offset)
        store(spare, 0, bits)
        for lane in range(len(states)):
            low = states[lane, half // 2] if half % 2 else uint64(0)
            states[lane, half // 2] = low | uint64(uint32(spare[lane])) << uint64(32 * (half % 2))


@inlined
def _by_lane(table: Array, clamps: Array, bit: int, spare: Array) -> Vector:
    """Each chain's entry for a bit. With one row for all, `spare` is not used."""
    if len(table) == 1:
        return repeat(table[0, bit], table.dtype, LANES)
    for lane in range(LANES):
        spare[lane] = table[clamps[lane], bit]
    return load(spare, 0, LANES)


@inlined
def _add_inputs(
    sums: Vector, on: Array, partners: Array, couplings: Array, start: int, stop: int
) -> Vector:
    for entry in range(start, stop):
        sums += load(on, (partners[uint64(entry)], 0), LANES) & couplings[uint64(entry)]
    return sums


@kernel(
    reads(int64, 1), reads(uint32, 1), reads(int32, 1), reads(int32, 2), reads(float32, 2), float64,
    writes(uint64, 2), reads(float64, 1), reads(int64, 1), uint64, int64, int64,
    writes(int32, 2), writes(int64, 2), writes(int32, 1), writes(float32, 1), writes(float64, 1),
    preloaded=False,
)  # fmt: skip
def sweep(
    starts: Array,
    partners: Array,
    couplings: Array,
    bias: Array,
    reference: Array,
    quantum: float,
    states: Array,
    betas: Array,
    streams: Array,
    seed: int,
    first_tick: int,
    n_sweeps: int,
    on: Array,
    longs: Array,
    wholes: Array,
    reals: Array,
    energies: Array,
) -> None:
    """Sweep chains in place, and write the energy U of each.

    `on` is scratch space of (64 × word, lane), `longs` of (2, lane), and the rest of (lane,).
    """
    n_bits, keys, clamps = len(starts) // 2, longs[0], longs[1]
    for first in range(0, len(states), LANES):
        some = states[first : first + LANES]
        for lane in range(LANES):  # lanes beyond the last chain repeat it, and are ignored
            chain = min(first + lane, len(states) - 1)
            keys[lane // 2 + LANES // 2 * (lane % 2)] = streams[chain]
            clamps[lane] = ladder_of(streams[chain]) % len(bias)
            reals[lane] = betas[chain] * quantum
        gain, even, odd = load(reals, 0, LANES), load(keys, 0, 8), load(keys, 8, 8)
        _spread(some, on, wholes)
        gained = repeat(0, int64, LANES)
        for tick in range(first_tick, first_tick + n_sweeps):
            gained = repeat(0, int64, LANES)
            for block in range((n_bits + 3) // 4):
                noises = chain_noise(seed, SWEEP, tick, even, odd, block)
                for bit in range(4 * block, min(4 * block + 4, n_bits)):
                    start, middle, stop = starts[2 * bit], starts[2 * bit + 1], starts[2 * bit + 2]
                    own = _by_lane(bias, clamps, bit, wholes)
                    later = _add_inputs(
                        repeat(0, int32, LANES), on, partners, couplings, middle, stop
                    )
                    earlier = _add_inputs(own, on, partners, couplings, start, middle)
                    logits = _by_lane(reference, clamps, bit, reals)
                    logits += convert(earlier + later, float32) * gain
                    drawn = bernoulli(logits, noises[bit & 3])
                    store(on, (bit, 0), select(drawn, repeat(-1, int32, LANES), 0))
                    # Earlier bits are final, so this counts each pair once in the new energy.
                    gained += convert(select(drawn, earlier, 0), int64)
        _gather(on, some, wholes)
        store(keys, 0, gained)
        for lane in range(len(some)):
            energies[first + lane] = -quantum * keys[lane]
