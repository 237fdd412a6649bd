"""An RBM made ready for the kernels."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..kernels import bits, gibbs, panels, philox
from ..kernels.bits import WORD
from ..kernels.fields import new_lists
from ..kernels.free_energy import free_energies
from ..kernels.jit import Array
from ..kernels.memory import aligned
from ..kernels.threads import Threads
from .parameters import Panels, padded_units
from .rbm import RBM, sigmoid, softplus
from .rbm_workspace import FieldCache, blocks
from .reference import Reference
from .target import Sweeps

LARGEST_FIELD = 2.0**18
"""Beyond this input to one unit, in nats, 32 bits would hold weights more coarsely than 0.0005."""

_NEVER = -1e4  # the reference logit of padding, which keeps it off


class FieldOverflowError(InputError):
    """The parameters are too large, or not finite."""


@dataclass(eq=False)
class RBMTarget:
    """Implements `Target` for a binary RBM. See `kernels.gibbs` for the arrays' meaning."""

    n_visible: int
    n_hidden: int
    to_hidden: Array
    bias: Array
    reference: Array
    quantum: float
    _to_visible: Array | None = field(default=None, repr=False)

    @classmethod
    def from_model(cls, model: RBM, reference: Reference) -> RBMTarget:
        """The path from `reference` to `model`."""
        with np.errstate(over="ignore"):
            parameters = Panels.from_arrays(model.weights, model.visible_bias, model.hidden_bias)
        return cls.from_parameters(parameters, reference, Threads())

    @classmethod
    def from_parameters(
        cls, parameters: Panels, reference: Reference, threads: Threads
    ) -> RBMTarget:
        """Round the parameters to the finest fixed point in which no field can overflow."""
        weights = parameters.pairs
        bias = parameters.units.astype(np.float64)
        bias -= padded_units(reference.visible, reference.hidden, 0.0)
        largest = float((_reach(weights, threads) + np.abs(bias)).max())
        if not largest <= LARGEST_FIELD:
            raise FieldOverflowError(
                f"one unit's weights and bias add up to {largest:.3g} nats in size, and at most "
                f"{LARGEST_FIELD:.0f} can be sampled accurately; scale the parameters down"
            )
        scale = 2.0 ** (30 - math.frexp(max(largest, 1.0))[1])
        to_hidden = aligned(weights.shape, np.int32)
        threads.split(
            len(weights),
            lambda _, part: panels.quantise(weights[part], scale, to_hidden[part]),
            cost=8 * weights[0].size,
        )
        return cls(
            parameters.n_visible,
            parameters.n_hidden,
            to_hidden,
            np.rint(bias * scale).astype(np.int32),
            padded_units(reference.visible, reference.hidden, _NEVER),
            1 / scale,
        )

    def __getstate__(self) -> dict[str, Any]:
        # Transposing again is cheaper than sending twice the bytes.
        return vars(replace(self, _to_visible=None))

    @property
    def n_words(self) -> int:
        """The length of a packed state."""
        return len(self.bias) // WORD

    @property
    def reference_log_partition(self) -> float:
        """log Σ exp(-E_ref)."""
        return float(softplus(self.reference.astype(np.float64)).sum())

    @property
    def chain_cost(self) -> int:
        """Roughly how many additions one layer's fields take for one chain."""
        return self.to_hidden.size // 4 + 16 * len(self.bias)

    def reference_energies(self, states: Array) -> Array:
        """E_ref: (chain,)."""
        out = np.empty(len(states))
        bits.dot(states, self.reference, out)
        return -out

    def draw_reference(self, seed: int, streams: Array) -> Array:
        """Exact draws at β = 0: (stream, word)."""
        rates = sigmoid(self.reference.astype(np.float64)).astype(np.float32)
        return bits.draw(rates[None], seed, philox.START, 0, streams)

    def pack(self, visible: Array, seed: int, streams: Array) -> Array:
        """Whole states for packed visible units, with hidden units drawn at β = 1."""
        states = np.zeros((len(streams), self.n_words), np.uint64)
        states[:, : visible.shape[1]] = visible
        order = Sweeps(np.ones(len(states)), streams, philox.derived_seed(seed, 0), range(1))
        workspace = self.workspace(len(states), Threads(), cache_bytes=0)
        self.sweep(states, order, workspace, hidden_only=True)
        return states

    def workspace(self, n_chains: int, threads: Threads, *, cache_bytes: int) -> FieldCache:
        """A workspace whose caches take at most `cache_bytes`."""
        return FieldCache(n_chains, self.n_words, threads, cache_bytes)

    def sweep(
        self, states: Array, order: Sweeps, workspace: FieldCache, *, hidden_only: bool = False
    ) -> Array:
        """Block Gibbs sweeps, h → v → h, in place. Returns U: (chain,)."""
        to_visible = self._transposed(workspace.threads)
        workspace.claim(self.bias)
        energies = np.empty(len(states))

        def sweep_share(thread: int, part: slice) -> None:
            for block in blocks(part):
                gibbs.sweep(
                    to_visible, self.to_hidden, self.bias, self.reference, self.quantum,
                    states[block], order.betas[block], order.streams[block], order.seed,
                    order.ticks.start, len(order.ticks), hidden_only,
                    workspace.rows(thread, block), workspace.fields, workspace.basis,
                    workspace.known, *workspace.lists[thread], energies[block],
                )  # fmt: skip

        cost = 2 * self.chain_cost * len(order.ticks)
        workspace.threads.split(len(states), sweep_share, cost=cost)
        return energies

    def means(self, states: Array) -> tuple[Array, Array]:
        """The share of `states` in which each visible unit, and each hidden unit, is on."""
        hidden = states[:, bits.words(self.n_visible) :]
        return (
            bits.unpack(states, self.n_visible).mean(axis=0),
            bits.unpack(hidden, self.n_hidden).mean(axis=0),
        )

    def free_energies(self, visible: Array, threads: Threads) -> Array:
        """F(v) at β = 1 for packed visible units: (rows,)."""
        out = np.empty(len(visible))

        def fill_share(_: int, part: slice) -> None:
            lists = new_lists(len(self.bias))
            for block in blocks(part):
                free_energies(
                    self.to_hidden, self.bias, self.reference, self.quantum,
                    visible[block], *lists, out[block],
                )  # fmt: skip

        threads.split(len(visible), fill_share, cost=self.chain_cost)
        return out

    def _transposed(self, threads: Threads) -> Array:
        if self._to_visible is None:
            source = self.to_hidden
            out = aligned((source.shape[1] // WORD, len(source) * WORD, WORD), np.int32)
            threads.split(
                len(source),
                lambda _, part: panels.transpose(source, part.start, part.stop, out),
                cost=8 * source[0].size,
            )
            self._to_visible = out
        return self._to_visible


def _reach(weights: Array, threads: Threads) -> Array:
    """For every unit, the sum of the sizes of its weights."""
    rows = np.empty(weights.shape[:2], np.float32)
    columns = np.empty((len(weights), WORD), np.float32)
    threads.split(
        len(weights),
        lambda _, part: panels.measure(weights[part], rows[part], columns[part]),
        cost=4 * weights[0].size,
    )
    return np.concatenate([rows.sum(axis=0), columns.ravel()])
