"""Counter-based random numbers: Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).

A number is a pure function of the seed and of what it is for, so it does not matter which worker
asks for it, or when. The key is the seed, and the counter is

    (purpose << 24 | position,  ladder,  low 32 bits of tick,  temperature << 16 | rest of tick).

A *stream* is a (ladder, temperature) pair in one integer, and a *tick* counts steps or sweeps.
"""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numba import float32, float64, int32, int64, uint64

from .jit import Array, inlined, kernel, reads, writes
from .simd import convert, lane_numbers, reinterpret, repeat, store
from .vector import Vector

# Purposes. Their values are part of what a seed means: add to them, never renumber.
SWEEP = 0
START = 1
EXCHANGE = 2
ROUNDING = 3
SHUFFLE = 4
BINARISE = 5
WEIGHTS = 6
MONITOR = 7
DERIVE = 8
SCORE = 9
RESAMPLE = 10
CHECK = 11
JUMP = 12
LANDING = 13
RESERVOIR = 14
GROUPING = 15
HIDDEN = 16
SLIDE = 17

# Branches of `derived_seed`, never renumbered either. One that ends in S is the first of a series.
PACKING = 0
COOLING = 1
CHECKS = 2
RESHUFFLE = 7
STREAMING = 8
BALANCING = 9
DIRECTIONS = 10
ENERGIES = 11
FIRST_CHAINS = 12
DESIGNING = 13
BUILDING = 15
IMPUTATIONS = 16
TUNINGS = 1 << 32
ANNEALINGS = 1 << 33
SURVEYS = 1 << 34
POPULATIONS = 1 << 42
LAYERS = 1 << 40
DESCENTS = 1 << 41

_LOW = 0xFFFFFFFF

Counter: TypeAlias = tuple[Vector, Vector, Vector, Vector]


def streams(ladders: Any, temperatures: Any = 0) -> Array:
    """The stream of each (ladder, temperature), flattened with ladders varying slowest."""
    ladder = np.asarray(ladders, np.int64).reshape(-1, 1)
    return (ladder | np.asarray(temperatures, np.int64) << 32).ravel()


@inlined
def ladder_of(stream: int) -> int:
    """The ladder that a stream belongs to."""
    return stream & _LOW


def ladders_of(streams: Array) -> Array:
    """The ladder that each stream belongs to, for use outside a kernel."""
    return streams & _LOW


@inlined
def _round(counter: Counter, key: int, number: int) -> Counter:
    # 32-bit words ride in 64-bit lanes with rubbish above them, because the widening multiply
    # ignores the upper half anyway. That saves every shuffle.
    c0, c1, c2, c3 = counter
    k0, k1 = int64(key & _LOW) + number * 0x9E3779B9, int64(key >> 32) + number * 0xBB67AE85
    first, second = (c0 & _LOW) * 0xD2511F53, (c2 & _LOW) * 0xCD9E8D57
    return (second >> 32) ^ (c1 ^ k0), second, (first >> 32) ^ (c3 ^ k1), first


@inlined
def _five_rounds(counter: Counter, key: int, start: int) -> Counter:
    # Written out, as LLVM will not unroll them. It can then move the keys, and the parts of the
    # first rounds that no position affects, out of the caller's loop.
    counter = _round(_round(counter, key, start), key, start + 1)
    return _round(_round(_round(counter, key, start + 2), key, start + 3), key, start + 4)


@inlined
def philox(c0: Vector, c1: Vector, c2: Vector, c3: Vector, key: int) -> tuple[Vector, Vector]:
    """Encrypt one counter per lane. Returns output words (0, 1) and (2, 3), low word first."""
    c0, c1, c2, c3 = _five_rounds(_five_rounds((c0, c1, c2, c3), key, 0), key, 5)
    return (c0 & _LOW) | (c1 << 32), (c2 & _LOW) | (c3 << 32)


@inlined
def _block(seed: int, purpose: int, tick: int, stream: int, block: int) -> tuple[Vector, Vector]:
    """Two vectors of 8 × 64 random bits."""
    return philox(
        lane_numbers(int64, 8) + ((purpose << 24) + 8 * block),
        repeat(stream & _LOW, int64, 8),
        repeat(tick & _LOW, int64, 8),
        repeat((stream >> 32 << 16) | (tick >> 32), int64, 8),
        seed,
    )


@inlined
def _open_interval(bits: Vector) -> Vector:
    return (convert(reinterpret(bits, int32) >> 1, float32) + 0.5) * 2.0**-31


@inlined
def unit_noise(
    seed: int, purpose: int, tick: int, stream: int, block: int
) -> tuple[Vector, Vector]:
    """Uniforms for units 32 × `block` onwards: two vectors of 16 float32 in (0, 1].

    Their spacing is 2^-31 near zero, so compare them with the smaller of p and 1 - p.
    """
    first, second = _block(seed, purpose, tick, stream, block)
    return _open_interval(first), _open_interval(second)


@inlined
def chain_noise(
    seed: int, purpose: int, tick: int, even: Vector, odd: Vector, block: int
) -> tuple[Vector, Vector, Vector, Vector]:
    """Uniforms like those of `unit_noise`, for units 4 × `block` onwards, with a lane per chain.

    `even` and `odd` hold the streams of the chains in those lanes, 8 each.
    """
    position, low = repeat((purpose << 24) + block, int64, 8), repeat(tick & _LOW, int64, 8)
    a, b = philox(position, even, low, (even >> 32 << 16) | (tick >> 32), seed)
    c, d = philox(position, odd, low, (odd >> 32 << 16) | (tick >> 32), seed)
    return (
        _open_interval((a & _LOW) | (c << 32)),
        _open_interval((a >> 32) | (c >> 32 << 32)),
        _open_interval((b & _LOW) | (d << 32)),
        _open_interval((b >> 32) | (d >> 32 << 32)),
    )


@inlined
def _half_open_interval(bits: Vector) -> Vector:
    return reinterpret((bits >> 12) | (1023 << 52), float64) - 1.0


@kernel(uint64, int64, int64, reads(int64, 1), writes(float64, 1), writes(float64, 2))
def _fill(seed: int, purpose: int, tick: int, streams: Array, spare: Array, out: Array) -> None:
    for row in range(len(streams)):
        for start in range(0, out.shape[1], 16):
            first, second = _block(seed, purpose, tick, streams[row], start // 16)
            store(spare, 0, _half_open_interval(first))
            store(spare, 8, _half_open_interval(second))
            for offset in range(min(16, out.shape[1] - start)):
                out[row, start + offset] = spare[offset]


def uniforms(seed: int, purpose: int, tick: int, streams: Array, count: int) -> Array:
    """`count` (at most 2^25) float64 uniforms in [0, 1) per stream: shape (stream, count)."""
    out = np.empty((len(streams), count))
    _fill(seed, purpose, tick, streams, np.empty(16), out)
    return out


def long_uniforms(seed: int, purpose: int, tick: int, count: int) -> Array:
    """Any number of uniforms that belong to no chain: shape (count,)."""
    width = 1024
    return uniforms(seed, purpose, tick, streams(range(-(-count // width))), width).ravel()[:count]


def derived_seed(seed: int, branch: int) -> int:
    """The seed of a side computation, whose numbers are independent of those of `seed`."""
    return int(uniforms(seed, DERIVE, branch, streams(0), 1)[0, 0] * 2**52)
