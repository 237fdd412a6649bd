"""Sweeps of bits with pairwise couplings, one bit after another.

Each update depends on the one before it, so the vector lanes go to different chains.
"""

from __future__ import annotations

from typing import Annotated, NamedTuple

from numba import float32, float64, int32, int64, uint32, uint64

from .arguments import Chains
from .conditionals import LANES, bernoulli
from .jit import Array, inlined, kernel, reads, writes
from .philox import SWEEP, chain_noise, ladder_of
from .simd import convert, load, repeat, select, store
from .vector import Vector


class FixedPointIsing(NamedTuple):
    """An Ising model in bits, and its reference.

    The couplings are compressed sparse rows: those of bit i to earlier bits are entries
    `starts[2i]` to `starts[2i + 1]`, and those to later bits run on to `starts[2i + 2]`.
    `bias`, `reference` and `quantum` are as in `FixedPointRBM`.
    """

    starts: Annotated[Array, reads(int64, 1)]
    partners: Annotated[Array, reads(uint32, 1)]
    couplings: Annotated[Array, reads(int32, 1)]
    bias: Annotated[Array, reads(int32, 2)]
    reference: Annotated[Array, reads(float32, 2)]
    quantum: Annotated[float, float64]


class LaneScratch(NamedTuple):
    """One thread's scratch space, with a lane for each chain.

    Attributes:
        on: (64 × word, lane), each bit as 0 or -1.
        streams: (lane,), the random streams, even lanes first, and at the end the energies.
        clamps: (lane,), each chain's row of the biases.
        integers: (lane,), room to gather a vector.
        floats: (lane,), room to gather a vector.
    """

    on: Annotated[Array, writes(int32, 2)]
    streams: Annotated[Array, writes(int64, 1)]
    clamps: Annotated[Array, writes(int64, 1)]
    integers: Annotated[Array, writes(int32, 1)]
    floats: Annotated[Array, writes(float32, 1)]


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
def _add_inputs(sums: Vector, on: Array, model: FixedPointIsing, start: int, stop: int) -> Vector:
    partners, couplings = model.partners, model.couplings
    for entry in range(start, stop):
        sums += load(on, (partners[uint64(entry)], 0), LANES) & couplings[uint64(entry)]
    return sums


@kernel(FixedPointIsing, Chains, LaneScratch, writes(float64, 1), preloaded=False)
def sweep(model: FixedPointIsing, chains: Chains, scratch: LaneScratch, energies: Array) -> None:
    """Sweep chains in place, and write the energy U of each."""
    states, streams, starts = chains.states, chains.streams, model.starts
    on, keys, clamps, integers, floats = scratch
    n_bits = len(starts) // 2
    for first in range(0, len(states), LANES):
        some = states[first : first + LANES]
        for lane in range(LANES):  # lanes beyond the last chain repeat it, and are ignored
            chain = min(first + lane, len(states) - 1)
            keys[lane // 2 + LANES // 2 * (lane % 2)] = streams[chain]
            clamps[lane] = ladder_of(streams[chain]) % len(model.bias)
            floats[lane] = chains.betas[chain] * model.quantum
        gain, even, odd = load(floats, 0, LANES), load(keys, 0, 8), load(keys, 8, 8)
        _spread(some, on, integers)
        gained = repeat(0, int64, LANES)
        for tick in range(chains.first_tick, chains.first_tick + chains.n_sweeps):
            gained = repeat(0, int64, LANES)
            for block in range((n_bits + 3) // 4):
                noises = chain_noise(chains.seed, SWEEP, tick, even, odd, block)
                for bit in range(4 * block, min(4 * block + 4, n_bits)):
                    start, middle, stop = starts[2 * bit], starts[2 * bit + 1], starts[2 * bit + 2]
                    own = _by_lane(model.bias, clamps, bit, integers)
                    later = _add_inputs(repeat(0, int32, LANES), on, model, middle, stop)
                    earlier = _add_inputs(own, on, model, start, middle)
                    logits = _by_lane(model.reference, clamps, bit, floats)
                    logits += convert(earlier + later, float32) * gain
                    drawn = bernoulli(logits, noises[bit & 3])
                    store(on, (bit, 0), select(drawn, repeat(-1, int32, LANES), 0))
                    # Earlier bits are final, so this counts each pair once in the new energy.
                    gained += convert(select(drawn, earlier, 0), int64)
        _gather(on, some, integers)
        store(keys, 0, gained)
        for lane in range(len(some)):
            energies[first + lane] = -model.quantum * keys[lane]
