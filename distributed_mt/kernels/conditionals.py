"""Draws of a whole layer, whose units are independent given their fields."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import float32, int32, uint64

from .arguments import SweepScratch
from .bits import WORD
from .exponential import exp_minus_abs
from .jit import Array, inlined
from .philox import SWEEP, unit_noise
from .simd import convert, load, prefetch, repeat, select, store, to_word
from .vector import Vector

LANES = 16


class LayerInputs(NamedTuple):
    """One chain's inputs. A bit's logit is its `reference` logit plus `gain` times its field.

    `gain` is β times the value of one fixed-point step.
    """

    fields: Array
    reference: Array
    gain: float


class NoiseKey(NamedTuple):
    """What fixes the random numbers of one sweep of one chain; see `kernels.philox`."""

    seed: int
    tick: int
    stream: int


@inlined
def _noise(key: NoiseKey, block: int) -> tuple[Vector, Vector]:
    return unit_noise(key.seed, SWEEP, key.tick, key.stream, block)


@inlined
def bernoulli(logits: Vector, noise: Vector) -> Vector:
    """A mask of the lanes that come out on."""
    # Draw the less likely outcome, whose probability e / (1 + e) keeps its precision when tiny.
    small = exp_minus_abs(logits)
    return (logits > 0.0) ^ (noise * (small + 1.0) < small)


@inlined
def _logits(inputs: LayerInputs, bit: int, width: int) -> Vector:
    reference = load(inputs.reference, bit, width)
    return reference + convert(load(inputs.fields, bit, width), float32) * inputs.gain


@inlined
def draw_binary(
    state: Array, layer: range, n_bits: int, inputs: LayerInputs, key: NoiseKey, noise: Array
) -> None:
    """Draw the `n_bits` in the words `layer` of a state, each by itself. `noise` is scratch."""
    # Two passes, because each is a long chain of dependent steps. Apart, they fit the registers
    # and the processor overlaps several turns of the loop.
    for block in range(2 * layer.start, 2 * layer.start + (n_bits + 31) // 32):
        first, second = _noise(key, block)
        store(noise, 32 * block, first)
        store(noise, 32 * block + LANES, second)
    n_whole, n_left = divmod(n_bits + LANES - 1, WORD)
    last = layer.start + n_whole
    for word in range(layer.start, last):
        logits = _logits(inputs, WORD * word, WORD)
        state[word] = to_word(bernoulli(logits, load(noise, WORD * word, WORD)))
    if last < layer.stop:  # padding is always off, so it need not be drawn
        bits = uint64(0)
        for part in range(n_left // LANES):
            bit = WORD * last + LANES * part
            on = bernoulli(_logits(inputs, bit, LANES), load(noise, bit, LANES))
            bits |= to_word(on) << uint64(LANES * part)
        state[last] = bits


@inlined
def _softmax(inputs: LayerInputs, unit: int, n_units: int, noise: Vector, sums: Array) -> Vector:
    """A state for each of some adjacent units. `sums` is scratch space, (state, lane)."""
    peak, mode = repeat(-np.inf, float32, LANES), repeat(0, int32, LANES)
    for state in range(len(sums)):
        logits = _logits(inputs, state * n_units + unit, LANES)
        store(sums, (state, 0), logits)
        mode, peak = select(logits > peak, state, mode), select(logits > peak, logits, peak)
    # The likeliest state comes last, so that the others get the small, finely spaced uniforms.
    running = repeat(0.0, float32, LANES)
    for state in range(len(sums)):
        prefetch(inputs.fields, state * n_units + unit + 2 * LANES)  # too many streams to guess
        running += select(
            (mode ^ state) > 0, exp_minus_abs(load(sums, (state, 0), LANES) - peak), 0.0
        )
        store(sums, (state, 0), running)
    threshold, chosen = noise * (running + 1.0), mode
    for state in range(len(sums) - 1, -1, -1):
        chosen = select(threshold < load(sums, (state, 0), LANES), state, chosen)
    return chosen


@inlined
def draw_categorical(
    state: Array, layer: range, n_units: int, inputs: LayerInputs, key: NoiseKey,
    scratch: SweepScratch,
) -> None:  # fmt: skip
    """Draw the first layer of a state, whose bits are laid out as `OneHotLayer` says.

    Lanes beyond the last unit read on into the next layer, and are ignored.
    """
    sums, chosen = scratch.softmax_sums, scratch.chosen
    for word in layer:
        state[word] = 0
    for start in range(0, n_units, 2 * LANES):
        for half, noise in enumerate(_noise(key, start // (2 * LANES))):
            unit = start + LANES * half
            if unit < n_units:
                store(chosen, 0, _softmax(inputs, unit, n_units, noise, sums))
            for lane in range(min(LANES, n_units - unit)):
                bit = uint64(chosen[lane] * n_units + unit + lane)
                state[bit >> uint64(6)] |= uint64(1) << (bit & uint64(WORD - 1))
