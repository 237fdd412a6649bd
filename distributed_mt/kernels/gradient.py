"""Weighted sums of an RBM's sufficient statistics v, p(h | v) and v ⊗ p(h | v), in fixed point.

Each row's terms are rounded to integers before anything is added, so the sums are the same
however the rows are divided among threads, actors and messages.

Dense rows go to `subset_sums` and sparse ones to `runs`, with the same bits.
"""

from __future__ import annotations

from typing import Annotated, NamedTuple

import numpy as np
from numba import float32, float64, int32, int64, uint32, uint64

from .arguments import FixedPointRBM
from .bits import WORD, transpose_bits
from .exponential import sigmoid
from .fields import BLOCK, new_lists
from .jit import Array, inlined, kernel, reads, writes
from .memory import LINE, aligned
from .runs import Lists, add_listed, list_owners, list_units, shortest_lists, sum_listed
from .simd import convert, load, repeat, select, store, to_mask
from .subset_sums import add_products, new_tables, sum_panel, summed, table_cycles

ONE = 2**30
"""The integer that stands for a total weight of 1."""


class WeightedRows(NamedTuple):
    """A block of visible states, and the weight of each in the sums.

    Attributes:
        visible: (row, word), packed.
        weights: (row,), signed and in units of 1 / `ONE`.
        dither: (row,), added to a term's size before it is rounded down. A uniform dither rounds
            without bias (stochastic rounding).
    """

    visible: Annotated[Array, reads(uint64, 2)]
    weights: Annotated[Array, reads(float32, 1)]
    dither: Annotated[Array, reads(float32, 1)]


class KnownFields(NamedTuple):
    """The fields of a block's last rows, if a sweep has left them.

    Attributes:
        fields: As in `CachedFields`.
        rows: The row of `fields` for each of those last rows.
    """

    fields: Annotated[Array, reads(int32, 2)]
    rows: Annotated[Array, reads(int64, 1)]


class StatisticSums(NamedTuple):
    """The sums that are added to.

    Attributes:
        pairs: (panel, visible bit, 64), the sums of v ⊗ p(h | v).
        units: (bit,), the sums of v and then of p(h | v).
        positive: (hidden,), the sums of p(h | v) over just the rows of positive weight.
    """

    pairs: Annotated[Array, writes(int32, 3)]
    units: Annotated[Array, writes(int32, 1)]
    positive: Annotated[Array, writes(int32, 1)]


class GradientScratch(NamedTuple):
    """One thread's scratch space for a block of rows.

    Attributes:
        units, marks, owners, starts: As in `runs.Lists`.
        transposed: (word of rows, visible bit), the rows in which each bit is on.
        tables: See `subset_sums.new_tables`.
        running: (visible bit, 64), the cumulative sums of a panel's rows.
        terms: (row, 64), each row's fields for a panel's hidden units, and then its rounded terms.
    """

    units: Annotated[Array, writes(uint32, 1)]
    marks: Annotated[Array, writes(int64, 2)]
    owners: Annotated[Array, writes(uint32, 1)]
    starts: Annotated[Array, writes(int64, 1)]
    transposed: Annotated[Array, writes(uint64, 2)]
    tables: Annotated[Array, writes(int32, 2)]
    running: Annotated[Array, writes(int32, 2)]
    terms: Annotated[Array, writes(int32, 2)]


def new_scratch(n_bits: int) -> GradientScratch:
    """For rows of `n_bits`, padding included."""
    return GradientScratch(
        *new_lists(n_bits),
        owners=np.empty(BLOCK * n_bits, np.uint32),
        starts=np.empty(2 * n_bits + 1, np.int64),
        transposed=np.empty((BLOCK // WORD, n_bits), np.uint64),
        tables=new_tables(BLOCK),
        running=aligned((n_bits, WORD), np.int32),
        terms=aligned((BLOCK, WORD), np.int32),
    )


@kernel(writes(uint64, 2), reads(float64, 1), reads(float64, 1), writes(float32, 2))
def keep_rows(visible: Array, fractions: Array, dither: Array, out: Array) -> int:
    """Move the rows that round to anything to the front, and return their number.

    `out` gets their weights and their dither, as in `WeightedRows`.
    """
    count = 0
    for row in range(len(visible)):
        weight, noise = float32(fractions[row] * ONE), float32(dither[row])
        if abs(weight) + noise >= 1:
            out[0, count], out[1, count] = weight, noise
            for word in range(visible.shape[1] if count < row else 0):
                visible[count, word] = visible[row, word]
            count += 1
    return count


@inlined
def _add_visible(rows: WeightedRows, unit_sums: Array) -> None:
    visible, weights, dither = rows.visible, rows.weights, rows.dither
    for row in range(len(visible)):
        size = int32(abs(weights[row]) + dither[row])
        signed = repeat(-size if weights[row] < 0 else size, int32, WORD)
        for word in range(visible.shape[1]):
            terms = select(to_mask(visible[row, word]), signed, 0)
            store(unit_sums, WORD * word, load(unit_sums, WORD * word, WORD) + terms)


@inlined
def _write_terms(
    rbm: FixedPointRBM, panel: int, n_lines: int, rows: WeightedRows, terms: Array,
    sums: StatisticSums,
) -> None:  # fmt: skip
    """Turn each row's sums of weights into its rounded terms, and add those to the units' sums."""
    for column in range(0, LINE * n_lines, LINE):
        unit = WORD * panel + column
        bit = rbm.to_hidden.shape[1] + unit
        bias, reference = load(rbm.bias[0], bit, LINE), load(rbm.reference[0], bit, LINE)
        every, positive = load(sums.units, bit, LINE), load(sums.positive, unit, LINE)
        for row in range(len(rows.weights)):
            weight, fields = rows.weights[row], bias + load(terms, (row, column), LINE)
            logits = reference + convert(fields, float32) * rbm.quantum
            sizes = convert(sigmoid(logits) * abs(weight) + rows.dither[row], int32)
            signed = 0 - sizes if weight < 0 else sizes
            store(terms, (row, column), signed)
            every += signed
            if weight > 0:
                positive += sizes
        store(sums.units, bit, every)
        store(sums.positive, unit, positive)
    for column in range(LINE * n_lines, WORD, LINE):
        for row in range(len(rows.weights)):
            store(terms, (row, column), repeat(0, int32, LINE))


@kernel(FixedPointRBM, int64, int64, WeightedRows, KnownFields, GradientScratch, StatisticSums)
def accumulate(
    rbm: FixedPointRBM,
    first_panel: int,
    last_panel: int,
    rows: WeightedRows,
    known: KnownFields,
    scratch: GradientScratch,
    sums: StatisticSums,
) -> None:
    """Add a block of rows to the sums of some panels. Panel 0 takes the visible units with it."""
    visible, tables, terms = rows.visible, scratch.tables, scratch.terms
    n_rows, n_panels, n_visible = len(visible), last_panel - first_panel, rbm.n_visible
    n_fresh = n_rows - len(known.rows)
    by_runs, n_listed = shortest_lists(visible)
    lists = Lists(by_runs, scratch.units, scratch.marks, scratch.owners, scratch.starts)
    # Roughly the cycles of each way. They decide no result.
    list_cycles = n_listed * (12 + 11 * n_panels) + 30 * n_visible * n_panels
    n_hidden = min(rbm.n_hidden, WORD * last_panel) - WORD * first_panel
    is_dense = 2 * table_cycles(n_rows, n_visible, n_hidden) < list_cycles
    if is_dense:
        transpose_bits(visible, scratch.transposed)
    else:
        list_units(visible, lists)
        list_owners(n_rows, lists)
    if first_panel == 0:
        _add_visible(rows, sums.units)
    for panel in range(first_panel, last_panel):
        weights, pairs = rbm.to_hidden[panel], sums.pairs[panel]
        n_lines = (min(WORD, rbm.n_hidden - WORD * panel) + LINE - 1) // LINE
        if is_dense and n_fresh:
            sum_panel(weights, n_visible, n_lines, visible[:n_fresh], 0, tables)
            for line in range(n_lines):
                for row in range(n_fresh):
                    store(terms, (row, LINE * line), summed(tables, n_fresh, line, row))
        elif n_fresh and n_lines == 1:
            sum_listed(weights, n_fresh, lists, scratch.running, terms, LINE)
        elif n_fresh:
            sum_listed(weights, n_fresh, lists, scratch.running, terms, WORD)
        bit = rbm.to_hidden.shape[1] + WORD * panel
        for row in range(n_fresh, n_rows):
            fields = load(known.fields, (known.rows[row - n_fresh], bit), WORD)
            store(terms, (row, 0), fields - load(rbm.bias, (0, bit), WORD))
        _write_terms(rbm, panel, n_lines, rows, terms, sums)
        if is_dense:
            add_products(scratch.transposed, n_visible, terms, n_rows, n_lines, tables, pairs)
        elif n_lines == 1:
            add_listed(terms, lists, pairs, LINE)
        else:
            add_listed(terms, lists, pairs, WORD)
