"""An RBM made ready for the kernels."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ..kernels import gibbs, jumps, panels, philox
from ..kernels.arguments import Chains, FixedPointRBM
from ..kernels.bits import WORD
from ..kernels.fields import BLOCK
from ..kernels.gradient import KnownFields
from ..kernels.jit import Array
from ..kernels.memory import LINE, aligned
from ..kernels.panels import RoundedWeights
from ..kernels.threads import Threads
from .bit_form import BitForm
from .fixed_point import scale_for
from .modes import Modes
from .packed import PackedTarget
from .parameters import Panels
from .rbm import RBM
from .rbm_workspace import NO_FIELDS, FieldCache, blocks
from .reference import Reference
from .target import Sweeps

# In training, a model is mostly swept once. Only one that is read more often is transposed first.
_MAX_PASSES_UNTRANSPOSED = 2
_MIN_WEIGHTS_TO_LOOK_UP = 1 << 15
_TICKS_PER_JUMP = 4  # a jump costs a sweep or two
_NOT_TRANSPOSED = np.empty((0, 0, LINE), np.int32)


@dataclass(eq=False)
class RBMTarget(PackedTarget):
    """Implements `Target`. `n_visible` counts bits; `FixedPointRBM` explains the arrays."""

    n_visible: int
    n_hidden: int
    to_hidden: Array
    bias: Array
    reference: Reference
    quantum: float
    offset: float = 0.0
    _to_visible: Array | None = field(default=None, repr=False)
    _n_passes: int = field(default=0, repr=False)
    _swept: FieldCache | None = field(default=None, init=False, repr=False)
    _fixed_point: FixedPointRBM | None = field(default=None, init=False, repr=False)

    @classmethod
    def from_model(cls, model: RBM, reference: Reference) -> Self:
        """The path from `reference` to `model`."""
        with np.errstate(over="ignore"):
            return cls.from_form(model._in_bits(), reference, Threads())

    @classmethod
    def from_form(cls, form: BitForm, reference: Reference, threads: Threads) -> Self:
        """The path from `reference` to a model that is already in bits."""
        parameters = Panels.from_arrays(form.weights, form.visible, form.hidden)
        return replace(cls.from_parameters(parameters, reference, threads), offset=form.offset)

    @classmethod
    def from_parameters(
        cls,
        parameters: Panels,
        reference: Reference,
        threads: Threads,
        ready: RoundedWeights | None = None,
    ) -> Self:
        """Round the parameters to the finest fixed point in which no field can overflow."""
        weights, biases, logits = parameters.pairs, parameters.units, reference.free_table
        rows, columns = (
            (ready.row_sums, ready.column_sums) if ready else _measured(weights, threads)
        )
        scale = scale_for(panels.largest_field(biases, logits, rows, columns))
        is_ready = ready is not None and ready.scale == scale
        to_hidden = ready.weights if ready and is_ready else _quantised(weights, scale, threads)
        bias = np.empty(logits.shape, np.int32)
        panels.quantise_biases(biases, logits, scale, bias)
        return cls(parameters.n_visible, parameters.n_hidden, to_hidden, bias, reference, 1 / scale)

    def __getstate__(self) -> dict[str, Any]:
        # Transposing again is cheaper than sending twice the bytes.
        return vars(replace(self, _to_visible=None, _n_passes=0))

    @property
    def fixed_point(self) -> FixedPointRBM:
        """The model and its reference as the kernels take them."""
        if self._fixed_point is None:
            to_visible = _NOT_TRANSPOSED if self._to_visible is None else self._to_visible
            self._fixed_point = FixedPointRBM(
                self.to_hidden, to_visible, self.bias, self.reference.table, self.quantum,
                self.reference.coding.n_units, self.n_visible, self.n_hidden,
            )  # fmt: skip
        return self._fixed_point

    @property
    def n_words(self) -> int:
        """The length of a packed state."""
        return self.bias.shape[1] // WORD

    @property
    def chain_cost(self) -> int:
        """Roughly how many additions one layer's fields take for one chain."""
        return self.to_hidden.size // 4 + 16 * self.bias.shape[1]

    def pack(self, visible: Array, seed: int, streams: Array) -> Array:
        """Whole states for packed visible units, with hidden units drawn at β = 1."""
        states = np.zeros((len(streams), self.n_words), np.uint64)
        states[:, : visible.shape[1]] = visible
        seed = philox.derived_seed(seed, philox.PACKING)
        order = Sweeps(np.ones(len(states)), streams, seed, range(1))
        workspace = self.workspace(len(states), Threads(), cache_bytes=0)
        self.sweep(states, order, workspace, hidden_only=True)
        return states

    def workspace(self, n_chains: int, threads: Threads, *, cache_bytes: int) -> FieldCache:
        """A workspace whose caches take at most `cache_bytes`."""
        per_unit = self.reference.coding.bits_per_unit
        return FieldCache(n_chains, self.n_words, per_unit, threads, cache_bytes)

    def sweep(
        self, states: Array, order: Sweeps, workspace: FieldCache, *, hidden_only: bool = False
    ) -> Array:
        """Gibbs sweeps, h → v → h, in place. Returns U: (chain,)."""
        threads, ticks = workspace.threads, order.ticks
        if self._to_visible is None and not hidden_only:
            self._count_passes(len(states), len(ticks), threads)
        workspace.claim(self.bias)
        self._swept = workspace
        rbm, energies = self.fixed_point, np.empty(len(states))

        def sweep_share(thread: int, part: slice) -> None:
            cache, scratch = workspace.cache, workspace.scratch[thread]
            for block in blocks(part):
                betas, streams = order.betas[block], order.streams[block]
                chains = Chains(states[block], betas, streams, order.seed, ticks.start, len(ticks))
                rows = workspace.rows(thread, block)
                gibbs.sweep(rbm, chains, hidden_only, cache, rows, scratch, energies[block])

        cost = 2 * self.chain_cost * len(ticks)
        threads.split(len(states), sweep_share, cost=cost)
        return energies

    def known_fields(self, visible: Array) -> KnownFields:
        """What its latest sweeps in this process, which must be over, left for the last rows."""
        if self._swept is None or self.to_hidden.size < _MIN_WEIGHTS_TO_LOOK_UP:
            return NO_FIELDS
        return self._swept.find(self.bias, visible)

    def hidden_fields(self, visible: Array, part: slice) -> Iterator[tuple[slice, Array]]:
        """Each block of a part of some packed rows, and its fields until the next: (row, bit)."""
        count = min(BLOCK, part.stop - part.start)
        workspace = self.workspace(count, Threads(), cache_bytes=0)
        for block in blocks(part):
            count = block.stop - block.start
            states = np.zeros((count, self.n_words), np.uint64)
            states[:, : visible.shape[1]] = visible[block]
            order = Sweeps(np.ones(count), np.zeros(count, np.int64), 0, range(1))
            self.sweep(states, order, workspace, hidden_only=True)
            yield block, workspace.cache.fields[:count]

    def jump(self, states: Array, order: Sweeps, modes: Modes, threads: Threads) -> None:
        """Try a jump between modes, if one is due among the order's ticks."""
        due = order.ticks[-order.ticks.start % _TICKS_PER_JUMP :]
        if not due:
            return
        if self._to_visible is None:
            self._transpose(threads)

        def jump_share(_: int, part: slice) -> None:
            scratch = self._jump_scratch()
            for block in blocks(part):
                hidden, noise = modes.propose(order.seed, due[0], order.streams[block])
                proposals = jumps.Proposals(modes.mixture, hidden, noise)
                jumps.jump(self.fixed_point, proposals, states[block], order.betas[block], scratch)

        threads.split(len(states), jump_share, cost=4 * self.chain_cost)

    def log_hidden_weights(self, hidden: Array, threads: Threads) -> Array:
        """log Σ_v exp(-E(v, h)) for packed hidden units, with no unit clamped: (rows,)."""
        if self._to_visible is None:
            self._transpose(threads)
        rbm, hidden, out = self.fixed_point, np.ascontiguousarray(hidden), np.empty(len(hidden))
        threads.split(
            len(hidden),
            lambda _, part: jumps.log_weights(rbm, hidden[part], self._jump_scratch(), out[part]),
            cost=2 * self.chain_cost,
        )
        return out - self.offset

    def _jump_scratch(self) -> jumps.JumpScratch:
        return jumps.JumpScratch(
            np.empty(self.n_hidden, np.uint32), np.zeros(self.bias.shape[1], np.float32)
        )

    def _count_passes(self, n_chains: int, n_sweeps: int, threads: Threads) -> None:
        """Transpose the weights once they have been read often enough for that to pay."""
        self._n_passes += n_sweeps * math.ceil(n_chains / (BLOCK * threads.count))
        if self._n_passes > _MAX_PASSES_UNTRANSPOSED:
            self._transpose(threads)

    def _transpose(self, threads: Threads) -> None:
        source = self.to_hidden
        # Panels one cache line wide, so that most of one stays in the fastest cache.
        out = aligned((source.shape[1] // LINE, len(source) * WORD, LINE), np.int32)
        threads.split(
            len(source),
            lambda _, part: panels.transpose(source, part.start, part.stop, out),
            cost=8 * source[0].size,
        )
        self._to_visible, self._fixed_point = out, None


def _quantised(weights: Array, scale: float, threads: Threads) -> Array:
    out = aligned(weights.shape, np.int32)
    threads.split(
        len(weights),
        lambda _, part: panels.quantise(weights[part], scale, out[part]),
        cost=8 * weights[0].size,
    )
    return out


def _measured(weights: Array, threads: Threads) -> tuple[Array, Array]:
    rows = np.empty(weights.shape[:2], np.float32)
    columns = np.empty((len(weights), WORD), np.float32)
    threads.split(
        len(weights),
        lambda _, part: panels.measure(weights[part], rows[part], columns[part]),
        cost=4 * weights[0].size,
    )
    return rows, columns
