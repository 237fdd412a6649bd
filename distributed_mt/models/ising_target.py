"""An Ising model made ready for the kernels."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..kernels import heat_bath
from ..kernels.arguments import Chains
from ..kernels.bits import WORD
from ..kernels.conditionals import LANES
from ..kernels.jit import Array
from ..kernels.memory import aligned
from ..kernels.threads import Threads
from .fixed_point import scale_for
from .ising import Ising
from .packed import PackedTarget
from .reference import Reference
from .target import Sweeps, Workspace


class IsingWorkspace(Workspace):
    """Each thread's scratch space for `heat_bath.sweep`."""

    def __init__(self, n_words: int, threads: Threads) -> None:
        super().__init__(threads)
        self.scratch = [
            heat_bath.LaneScratch(
                on=aligned((WORD * n_words, LANES), np.int32),
                streams=aligned((LANES,), np.int64),
                clamps=aligned((LANES,), np.int64),
                integers=aligned((LANES,), np.int32),
                floats=aligned((LANES,), np.float32),
            )
            for _ in range(threads.count)
        ]


@dataclass(eq=False)
class IsingTarget(PackedTarget):
    """Implements `Target`. `heat_bath.FixedPointIsing` explains the arrays."""

    reference: Reference
    offset: float
    starts: Array
    partners: Array
    couplings: Array
    bias: Array
    quantum: float

    @classmethod
    def from_model(cls, model: Ising, reference: Reference) -> IsingTarget:
        """The path from `reference` to `model`, in terms of the bits x = (s + 1) / 2."""
        count = model.n_visible
        own = 2 * model.fields - reference.free_table[:, :count]
        reach, sizes = np.zeros(count), np.zeros(2 * count, np.int64)
        for rows, columns, values in _off_diagonal(model):
            reach += 2 * np.bincount(rows, np.abs(values), count)
            sizes += np.bincount(2 * rows + (columns > rows), minlength=2 * count)
        scale = scale_for(float((reach + np.abs(own)).max()))
        starts, bias, end = np.concatenate([[0], np.cumsum(sizes)]), np.rint(scale * own), 0
        partners, couplings = np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.int32)
        for rows, columns, values in _off_diagonal(model):
            # Rounding before the change of variables keeps s and -s exactly as likely as they were.
            halves, part = np.rint(2 * scale * values), slice(end, end := end + len(rows))
            bias -= np.bincount(rows, halves, count)
            partners[part], couplings[part] = columns, (2 * halves).astype(np.int64)
        return cls(
            reference, model._offset, starts, partners, couplings, bias.astype(np.int32), 1 / scale
        )

    def pack(self, visible: Array, seed: int, streams: Array) -> Array:
        """The spins are the whole state."""
        return visible

    def workspace(self, n_chains: int, threads: Threads, *, cache_bytes: int) -> IsingWorkspace:
        """Scratch space. Nothing is cached."""
        return IsingWorkspace(self.reference.table.shape[1] // WORD, threads)

    def sweep(self, states: Array, order: Sweeps, workspace: IsingWorkspace) -> Array:
        """Heat-bath sweeps over the spins in order, in place. Returns U: (chain,)."""
        energies, ticks = np.empty(len(states)), order.ticks
        model = heat_bath.FixedPointIsing(
            self.starts, self.partners, self.couplings,
            self.bias, self.reference.table, self.quantum,
        )  # fmt: skip

        def sweep_share(thread: int, vectors: slice) -> None:
            part = slice(LANES * vectors.start, LANES * vectors.stop)
            betas, streams = order.betas[part], order.streams[part]
            chains = Chains(states[part], betas, streams, order.seed, ticks.start, len(ticks))
            heat_bath.sweep(model, chains, workspace.scratch[thread], energies[part])

        cost = LANES * (len(self.couplings) + 10 * len(self.starts)) * len(ticks)
        workspace.threads.split(-(-len(states) // LANES), sweep_share, cost=cost)
        return energies


def _off_diagonal(model: Ising) -> Iterator[tuple[Array, Array, Array]]:
    for rows, columns, values in model._entries():
        is_off = rows != columns
        yield rows[is_off], columns[is_off], values[is_off]
