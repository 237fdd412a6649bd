"""The named tuples that several kernels take. Each field's annotation gives its compiled type."""

from __future__ import annotations

from typing import Annotated, NamedTuple

from numba import float32, float64, int32, int64, uint32, uint64

from .jit import Array, reads, writes


class FixedPointRBM(NamedTuple):
    """An RBM and its reference. Per-bit arrays are in the order of a packed state's bits.

    Attributes:
        to_hidden: (panel, visible bit, 64), the weights; see `kernels.panels`.
        to_visible: The transpose of `to_hidden`, or empty if that has not been made.
        bias: (clamp, bit), the model's biases less the reference's logits.
        reference: (clamp, bit), the reference's logits, which are not in fixed point.
        quantum: The value of one fixed-point step.
        n_units: The number of visible units, which take `n_visible` bits.
    """

    to_hidden: Annotated[Array, reads(int32, 3)]
    to_visible: Annotated[Array, reads(int32, 3)]
    bias: Annotated[Array, reads(int32, 2)]
    reference: Annotated[Array, reads(float32, 2)]
    quantum: Annotated[float, float64]
    n_units: Annotated[int, int64]
    n_visible: Annotated[int, int64]
    n_hidden: Annotated[int, int64]


class Chains(NamedTuple):
    """A block of chains, and the sweeps that they are to make.

    Attributes:
        states: (chain, word), packed.
        betas: (chain,), each chain's inverse temperature.
        streams: (chain,), each chain's random stream.
        first_tick: The number of the first sweep, counted from the start of the run.
    """

    states: Annotated[Array, writes(uint64, 2)]
    betas: Annotated[Array, reads(float64, 1)]
    streams: Annotated[Array, reads(int64, 1)]
    seed: Annotated[int, uint64]
    first_tick: Annotated[int, int64]
    n_sweeps: Annotated[int, int64]


class CachedFields(NamedTuple):
    """Fields that were summed earlier, and what they were summed for.

    Attributes:
        fields: (row, bit), in fixed point.
        states: (row, word), the state that each row of `fields` belongs to.
        clamps: (row,), the row of the biases that it started from, or -1 if it is not valid.
    """

    fields: Annotated[Array, writes(int32, 2)]
    states: Annotated[Array, writes(uint64, 2)]
    clamps: Annotated[Array, writes(int64, 1)]


class SweepScratch(NamedTuple):
    """One thread's scratch space for sweeping a block of chains.

    Attributes:
        units: The weight rows to add and to subtract, for one chain after another.
        marks: (chain, 4), whether to start from the cached fields, then offsets into `units`.
        clamps: (chain,), each chain's row of the biases.
        tables: See `subset_sums.new_tables`.
        noise: (bit,), uniform random numbers.
        softmax_sums: (state, lane), with one row if the visible units are binary.
        chosen: (lane,), the states drawn for some categorical units.
    """

    units: Annotated[Array, writes(uint32, 1)]
    marks: Annotated[Array, writes(int64, 2)]
    clamps: Annotated[Array, writes(int64, 1)]
    tables: Annotated[Array, writes(int32, 2)]
    noise: Annotated[Array, writes(float32, 1)]
    softmax_sums: Annotated[Array, writes(float32, 2)]
    chosen: Annotated[Array, writes(int32, 1)]


class LayerWeights(NamedTuple):
    """The weights into one layer. This tuple is made inside a kernel, so it declares no types.

    Attributes:
        panels: Panels that are `WORD` or `LINE` columns wide.
        needs_transpose: Whether the panels are those of the other direction. They are then
            transposed piece by piece, which for a single pass is quicker than making a copy.
        bias: (clamp, bit), the biases of both layers.
        source: The word of a state at which the other layer starts.
        n_source_bits: The number of bits in the other layer.
        target: The word of a state at which this layer starts.
        n_bits: The number of bits in this layer.
    """

    panels: Array
    needs_transpose: bool
    bias: Array
    source: int
    n_source_bits: int
    target: int
    n_bits: int
