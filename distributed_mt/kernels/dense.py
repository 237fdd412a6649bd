"""The loops of an RBM that has real-valued units: its two layers' inputs, and its statistics.

Weights are float32 panels, (panel, row, column). A row's sum runs in one fixed order, so its bits
do not depend on the rows that come with it.
"""

from __future__ import annotations

from typing import Annotated, NamedTuple

from numba import float32, float64, int32, int64, uint32, uint64

from .bits import SHARE, WORD
from .conditionals import LANES, LayerInputs, NoiseKey, draw_binary, draw_categorical
from .fields import add_rows, list_ones
from .jit import Array, inlined, kernel, reads, writes
from .philox import ladder_of
from .simd import convert, load, repeat, select, store
from .units import Noise
from .vector import Vector

TILE = 6
"""The rows of a product that share each load of weights. Their sums fit AVX2's registers."""
PAIR_UNIT = 2**24
"""The integer that stands for 1 in the sums of pairs, which leaves room for values up to 128."""

_MAX_TERM = 2.0**30


@kernel(reads(float32, 2), int64, reads(float32, 3), writes(float32, 2), preloaded=False)
def multiply(rows: Array, n_inner: int, panels: Array, out: Array) -> None:
    """Write `rows` times the first `n_inner` rows of the weights. `out` has whole `TILE`s."""
    width, last = panels.shape[2], len(rows) - 1
    for column in range(0, min(out.shape[1], len(panels) * width), LANES):
        panel, at = panels[column // width], column % width
        for row in range(0, len(rows), TILE):
            u, v = rows[row], rows[min(row + 1, last)]
            w, x = rows[min(row + 2, last)], rows[min(row + 3, last)]
            y, z = rows[min(row + 4, last)], rows[min(row + 5, last)]
            a = b = c = d = e = f = repeat(0.0, float32, LANES)
            for signed in range(n_inner):
                inner = uint64(signed)
                line = load(panel, (inner, at), LANES)
                a, b = a + line * u[inner], b + line * v[inner]
                c, d = c + line * w[inner], d + line * x[inner]
                e, f = e + line * y[inner], f + line * z[inner]
            for offset, sums in enumerate((a, b, c, d, e, f)):
                store(out, (row + offset, column), sums)


@inlined
def _list_on(state: Array, n_words: int, listed: Array) -> int:
    end = 0
    for word in range(n_words):
        end = list_ones(state[word], word, listed, end)
    return end


@kernel(reads(uint64, 2), reads(float32, 3), writes(uint32, 1), writes(float32, 2), preloaded=False)
def add_up_rows(states: Array, panels: Array, listed: Array, out: Array) -> None:
    """Write the sum of the weights of each state's bits that are on. `listed` is scratch."""
    for index in range(len(panels)):  # a panel stays in the cache, which repays listing again
        for row in range(len(states)):
            end = _list_on(states[row], panels.shape[1] // WORD, listed)
            sums = add_rows(repeat(0.0, float32, WORD), panels[index], listed, 0, end, WORD)
            store(out, (row, WORD * index), sums)


class Bits(NamedTuple):
    """Discrete visible units. A bit's logit is its `reference` + β × (its `bias` + its input).

    Attributes:
        reference, bias: (clamp, padded bit).
        n_bits: More than `n_units` if they are categorical.
    """

    reference: Annotated[Array, reads(float32, 2)]
    bias: Annotated[Array, reads(float32, 2)]
    n_units: Annotated[int, int64]
    n_bits: Annotated[int, int64]


class DrawScratch(NamedTuple):
    """As in `SweepScratch`."""

    noise: Annotated[Array, writes(float32, 1)]
    softmax_sums: Annotated[Array, writes(float32, 2)]
    chosen: Annotated[Array, writes(int32, 1)]


@kernel(
    Bits, writes(float32, 2), reads(float64, 1), Noise, DrawScratch, writes(uint64, 2),
    preloaded=False,
)  # fmt: skip
def draw_bits(
    layer: Bits, inputs: Array, betas: Array, noise: Noise, scratch: DrawScratch, states: Array
) -> None:
    """Draw each state's visible units. The `inputs` are used up."""
    words = range((layer.n_bits + WORD - 1) // WORD)
    for row in range(len(states)):
        clamp, fields = ladder_of(noise.streams[row]) % len(layer.bias), inputs[row]
        for at in range(0, len(fields), LANES):
            store(fields, at, load(fields, at, LANES) + load(layer.bias, (clamp, at), LANES))
        given = LayerInputs(fields, layer.reference[clamp], float32(betas[row]))
        key = NoiseKey(noise.seed, noise.tick, noise.streams[row])
        if layer.n_bits == layer.n_units:
            draw_binary(states[row], words, layer.n_bits, given, key, scratch.noise)
        else:
            draw_categorical(states[row], words, layer.n_units, given, key, scratch)  # type: ignore[arg-type]


@kernel(reads(float32, 2), reads(float64, 1), reads(int64, 1), writes(int64, 2), preloaded=False)
def add_weighted_values(values: Array, weights: Array, groups: Array, sums: Array) -> None:
    """Add each row's weighted values, in units of 1 / `SHARE`, to its group's sums."""
    for row in range(len(values)):
        for at in range(0, sums.shape[1], LANES):
            terms = convert(load(values, (row, at), LANES), float64) * (weights[row] * SHARE)
            whole = convert(terms + select(terms > 0.0, terms * 0.0 + 0.5, -0.5), int64)
            store(sums, (groups[row], at), load(sums, (groups[row], at), LANES) + whole)


class WeightedMeans(NamedTuple):
    """Some rows' signed `weights`, and the `dither` that rounds their terms without bias.

    Attributes:
        moments: (row, moment, padded hidden), of which the first is the mean.
    """

    moments: Annotated[Array, reads(float32, 3)]
    weights: Annotated[Array, reads(float64, 1)]
    dither: Annotated[Array, reads(float64, 1)]


@inlined
def _weighted(rows: WeightedMeans, row: int, panel: int, limit: float) -> Vector:
    terms = load(rows.moments, (row, 0, WORD * panel), WORD) * (rows.weights[row] * PAIR_UNIT)
    return select(terms > limit, limit, select(terms < -limit, -limit, terms))


@inlined
def _rounded(terms: Vector, dither: float) -> Vector:
    return convert(select(terms > 0.0, terms + dither, terms - dither), int32)


@kernel(reads(uint64, 2), WeightedMeans, writes(uint32, 1), writes(int32, 3), preloaded=False)
def add_pairs_of_bits(states: Array, rows: WeightedMeans, listed: Array, sums: Array) -> None:
    """Add each row's weighted hidden means to the sums of the bits that are on."""
    for row in range(len(states)):
        end = _list_on(states[row], sums.shape[1] // WORD, listed)
        for panel in range(len(sums)):
            terms = _rounded(_weighted(rows, row, panel, _MAX_TERM), rows.dither[row])
            for index in range(end):
                at = (panel, listed[index], 0)
                store(sums, at, load(sums, at, WORD) + terms)


@kernel(reads(float32, 2), WeightedMeans, writes(int32, 3), preloaded=False)
def add_pairs_of_values(values: Array, rows: WeightedMeans, sums: Array) -> None:
    """Add each row's weighted hidden means, times each visible value, to that unit's sums."""
    for panel in range(len(sums)):
        for row in range(len(values)):
            largest = float32(1)
            for value in values[row]:
                largest = max(largest, abs(value))
            means = _weighted(rows, row, panel, _MAX_TERM / largest)
            for unit in range(values.shape[1]):
                terms = _rounded(means * values[row, unit], rows.dither[row])
                store(sums, (panel, unit, 0), load(sums, (panel, unit, 0), WORD) + terms)
