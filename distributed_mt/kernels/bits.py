"""Binary states packed 64 units to a word, unit 0 in the lowest bit, padding bits zero."""

from __future__ import annotations

import numpy as np
from numba import float32, float64, int64, uint8, uint64

from .jit import Array, inlined, kernel, reads, writes
from .philox import unit_noise
from .simd import convert, load, lowest_one, repeat, select, to_mask, to_word, total

WORD = 64


def words(n_units: int) -> int:
    """How many words hold `n_units`."""
    return -(-n_units // WORD)


def pack(units: Array) -> Array:
    """Zeros and ones of shape (..., unit) as uint64 of shape (..., word)."""
    packed = np.zeros((*units.shape[:-1], 8 * words(units.shape[-1])), np.uint8)
    packed[..., : -(-units.shape[-1] // 8)] = np.packbits(
        units.astype(np.bool_, copy=False), axis=-1, bitorder="little"
    )
    return packed.view(np.uint64)


def unpack(packed: Array, n_units: int) -> Array:
    """The first `n_units` bits of each row, as uint8."""
    as_bytes = np.ascontiguousarray(packed[..., : words(n_units)]).view(np.uint8)
    return np.unpackbits(as_bytes, axis=-1, count=n_units, bitorder="little")


@inlined
def without_lowest(word: int) -> int:
    """`word` with its lowest set bit cleared."""
    return word & (word - uint64(1))


@inlined
def transpose_bits(rows: Array, out: Array) -> None:
    """Write, for each word of 64 packed rows and each bit, the rows in which that bit is on."""
    for first in range(0, len(rows), WORD):
        for word in range(rows.shape[1]):
            square = out[first // WORD][WORD * word :]
            for row in range(WORD):
                square[row] = rows[first + row, word] if first + row < len(rows) else uint64(0)
            # Swap the off-diagonal quarters of ever smaller squares.
            size, low_bits = WORD // 2, uint64(2 ** (WORD // 2) - 1)
            while size:
                for pair in range(WORD // 2):
                    upper = uint64(pair + (pair & -size))
                    lower = upper + uint64(size)
                    differing = (square[upper] >> uint64(size) ^ square[lower]) & low_bits
                    square[upper] ^= differing << uint64(size)
                    square[lower] ^= differing
                size //= 2
                low_bits ^= low_bits << uint64(size)


@inlined
def _draw(
    values: Array, certain: float, seed: int, purpose: int, tick: int, streams: Array,
    row: Array, out: Array,
) -> None:  # fmt: skip
    for index in range(len(streams)):
        source = values[index % len(values)]
        for unit in range(len(source)):
            row[unit] = float32(source[unit]) / certain
        for word in range(out.shape[1]):
            bits = uint64(0)
            for half in range(2):
                start = WORD * word + 32 * half
                first, second = unit_noise(seed, purpose, tick, streams[index], 2 * word + half)
                off = to_word(first > load(row, start, 16))
                off |= to_word(second > load(row, start + 16, 16)) << uint64(16)
                bits |= off << uint64(32 * half)
            out[index, word] = ~bits


_KEYS_AND_ARRAYS = (uint64, int64, int64, reads(int64, 1), writes(float32, 1), writes(uint64, 2))


@kernel(reads(float32, 2), *_KEYS_AND_ARRAYS)
def _draw_floats(
    values: Array, seed: int, purpose: int, tick: int, streams: Array, row: Array, out: Array
) -> None:
    _draw(values, float32(1), seed, purpose, tick, streams, row, out)


@kernel(reads(uint8, 2), *_KEYS_AND_ARRAYS, preloaded=False)
def _draw_bytes(
    values: Array, seed: int, purpose: int, tick: int, streams: Array, row: Array, out: Array
) -> None:
    _draw(values, float32(255), seed, purpose, tick, streams, row, out)


def draw(probabilities: Array, seed: int, purpose: int, tick: int, streams: Array) -> Array:
    """Packed Bernoulli draws, one row per stream. 0 and 1 are certain.

    `probabilities` is float32, or uint8 in 255ths, with a row per stream or a single row for all.
    """
    out = np.empty((len(streams), words(probabilities.shape[1])), np.uint64)
    padded_row = np.zeros(WORD * out.shape[1], np.float32)
    fill = _draw_bytes if probabilities.dtype == np.uint8 else _draw_floats
    fill(probabilities, seed, purpose, tick, streams, padded_row, out)
    return out


SHARE = 2**32
"""Sums over chains count in this fraction of a ladder's weight, which makes them exact."""


@kernel(reads(uint64, 2), reads(float64, 1), reads(int64, 1), writes(int64, 2))
def add_weighted(states: Array, weights: Array, groups: Array, sums: Array) -> None:
    """Add each row's weight, in units of 1 / `SHARE`, to its group's sums at its set bits."""
    for row in range(len(states)):
        weight, ours = int64(weights[row] * SHARE + 0.5), sums[groups[row]]
        for word in range(len(ours) // WORD if weight else 0):
            bits = states[row, word]
            while bits:
                ours[WORD * word + lowest_one(bits)] += weight
                bits = without_lowest(bits)


@kernel(reads(uint64, 2), reads(int64, 1), reads(float32, 2), writes(float64, 1))
def dot(states: Array, groups: Array, table: Array, out: Array) -> None:
    """For each row, sum the entries of its group's row of `table` at the bits that are on."""
    for row in range(len(states)):
        sums, values = repeat(0.0, float64, WORD), table[groups[row]]
        for word in range(states.shape[1]):
            chosen = select(to_mask(states[row, word]), load(values, WORD * word, WORD), 0.0)
            sums += convert(chosen, float64)
        out[row] = total(sums)
