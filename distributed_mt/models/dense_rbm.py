"""An RBM with real-valued units, or at a temperature, made ready for the floating-point kernels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..kernels import panels, philox, units
from ..kernels.bits import WORD
from ..kernels.jit import Array
from ..kernels.matrices import deterministic_dot
from ..kernels.memory import LINE, aligned
from ..kernels.threads import Threads
from ..layers import HIDDEN_KINDS
from .bit_form import BitForm
from .dense_statistics import DenseStatistics
from .dense_visible import DiscreteSide, GaussianSide, centres_and_spreads, product
from .parameters import Panels
from .real_reference import RealReference
from .reference import Reference
from .slides import N_UNIFORMS, Slides
from .target import Sweeps, Workspace

_VALUES_PER_BLOCK = 1 << 17
_MIN_BLOCK = 108  # each block reads all the weights, which a long protein has megabytes of
_SWEEPS_PER_SLIDE = 2


@dataclass(eq=False)
class DenseRBM:
    """Implements `TrainableTarget` and `MarginalTarget`. A state is just the visible units.

    A sweep goes v → h → v, and its energy U is that of the new v with the h that it came from. That
    is all that an exchange needs, since the next sweep draws h anew. The reference's hidden units
    are the model's, given the mean of its visible ones.

    Attributes:
        weights: (panel, padded visible, 64), float32, on the features of `side`.
        visible_table: The `table` of `side`.
        hidden: The hidden layer.
        power: 1 / temperature. Unless it is 1, the hidden units are never drawn.
    """

    reference: Reference
    weights: Array
    visible_table: Array
    hidden: units.Units
    power: float = 1.0
    offset: float = 0.0

    has_hidden = True

    @classmethod
    def from_form(cls, form: BitForm, reference: Reference) -> Self:
        """The path from `reference` to a model."""
        weights, table = form.weights, form.visible[None].astype(np.float32)
        if form.coding.is_continuous:
            table = centres_and_spreads(form)
            form, weights = (
                form.shifted(deterministic_dot(table[0], weights)),
                weights * table[1, :, None],
            )
        pairs = Panels.from_arrays(weights, form.visible, form.hidden).pairs
        hidden = hidden_units(form.hidden_kind.kind, form.hidden_parameters)
        return cls(reference, pairs, table, hidden, form.power, form.power * form.offset)

    def __getstate__(self) -> dict[str, Any]:
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}  # without caches

    def towards(self, other: DenseRBM, share: float) -> Self:
        """The model that lies a `share` of the way to another, in the natural parameters.

        Its energy is then a mean of the two, so it has no mode that both of them lack.
        """

        def between(a: Any, b: Any) -> Any:
            return a + float(share) * (b - a)

        def spreads_between(a: Array, b: Array) -> Array:
            return 1 / np.sqrt(between(1 / np.square(a), 1 / np.square(b)))

        ours, theirs = self.visible_table, other.visible_table
        first: DenseRBM = self
        table, last = between(ours, theirs), other
        if isinstance(self.side, GaussianSide):
            table[1] = spreads_between(ours[1], theirs[1])
            table[0] = ours[0] + (table[0] - ours[0]) * np.square(table[1] / theirs[1])
            first, last = self._coupled_to(table), other._coupled_to(table)
        hidden = between(first.hidden.table, last.hidden.table)
        hidden[1::2] = spreads_between(first.hidden.table[1::2], last.hidden.table[1::2])
        names = ("weights", "power", "offset")
        moved = {name: between(getattr(first, name), getattr(last, name)) for name in names}
        return replace(
            self, visible_table=table, hidden=self.hidden._replace(table=hidden), **moved
        )

    def _coupled_to(self, table: Array) -> DenseRBM:
        """With the same p(h | v), written for the features of another table of Gaussian units."""
        (centres, spreads), hidden = self.visible_table, self.hidden.table.copy()
        changes = np.zeros((2, self.weights.shape[1], 1), np.float32)
        changes[:, : len(centres), 0] = (table[0] - centres) / spreads, table[1] / spreads
        hidden[::2] += (self.weights * changes[0]).sum(axis=1).ravel()
        return replace(
            self, weights=self.weights * changes[1], hidden=self.hidden._replace(table=hidden)
        )

    @cached_property
    def side(self) -> DiscreteSide | GaussianSide:
        """The visible layer."""
        if isinstance(self.reference, RealReference):
            return GaussianSide(self.reference, self.visible_table)
        return DiscreteSide(self.reference, self.visible_table)

    @property
    def n_words(self) -> int:
        """The length of a state."""
        return self.reference.coding.n_words

    @property
    def n_hidden(self) -> int:
        """The number of hidden units."""
        return self.hidden.size

    @property
    def n_statistics(self) -> int:
        return self.side.n_sums

    def visible(self, states: Array) -> Array:
        return states

    def add_statistics(self, states: Array, weights: Array, groups: Array, sums: Array) -> None:
        self.side.add_sums(states, weights, groups, sums)

    def model_energies(self, states: Array, energies: Array, streams: Array) -> Array:
        """The free energies F(v), since no hidden units are kept."""
        return self.free_energies(states, Threads())

    def pack(self, visible: Array, seed: int, streams: Array) -> Array:
        return np.array(visible[:, : self.n_words], order="C")

    def workspace(self, n_chains: int, threads: Threads, *, cache_bytes: int) -> Workspace:
        return Workspace(threads)

    def sweep(self, states: Array, order: Sweeps, workspace: Workspace) -> Array:
        def energies(chains: Array, own: Sweeps) -> Array:
            inputs, hidden = self._swept(chains, self.side.inputs(chains, self.weights), own)
            hot = self.reference.energies(chains, own.streams)
            if hidden is None:
                return self._free_energies(chains, inputs) - self.offset - hot
            means, cumulants = (x[self.reference.clamps_of(own.streams)] for x in self._hot_hidden)
            coupling = ((inputs - means) * hidden).astype(np.float64).sum(axis=1)
            return -coupling - cumulants - self.side.own_terms(chains) - hot

        return self._by_block(states, order, workspace.threads, energies)

    def draw_hidden(self, states: Array, order: Sweeps, workspace: Workspace) -> Array:
        """Does nothing, since every sweep starts by drawing them."""
        return np.zeros(len(states))

    def sweep_marginal(self, states: Array, order: Sweeps, workspace: Workspace) -> Array:
        def energies(chains: Array, own: Sweeps) -> Array:
            inputs, _ = self._swept(chains, self.side.inputs(chains, self.weights), own)
            return self._free_energies(chains, inputs)

        return self._by_block(states, order, workspace.threads, energies)

    def anneal(self, states: Array, order: Sweeps, workspace: Workspace) -> tuple[Array, Array]:
        """`sweep_marginal`. Returns the free energies before and after."""

        def energies(chains: Array, own: Sweeps) -> Array:
            before = self._free_energies(chains, inputs := self.side.inputs(chains, self.weights))
            return np.stack(
                [before, self._free_energies(chains, self._swept(chains, inputs, own)[0])], 1
            )

        before, after = self._by_block(states, order, workspace.threads, energies).T
        return before, after

    def free_energies(self, states: Array, threads: Threads) -> Array:
        """F(v) of each state."""
        order = Sweeps(np.ones(len(states)), np.zeros(len(states), np.int64), 0, range(0))
        return self.sweep_marginal(np.ascontiguousarray(states), order, Workspace(threads))

    def cumulants(self, inputs: Array) -> Array:
        """Σ Γ for each row of the hidden units' inputs."""
        out = np.empty(len(inputs))
        units.sum_cumulants(self.hidden, inputs, out)
        return out

    def moments(self, states: Array) -> Array:
        """(chain, 4, padded hidden), as `kernels.units.moments` gives them."""
        return self._moments(self.side.inputs(np.ascontiguousarray(states), self.weights))

    def hidden_means(self, rows: Array) -> Array:
        """(row, hidden), for rows of values or of their bits' chances."""
        if isinstance(self.side, GaussianSide):
            rows = (rows - self.visible_table[0]) / self.visible_table[1]
        return self._means_given(rows)

    def _mean_field_step(self, features: Array) -> Array:
        """The mean features of Gaussian units, given the hidden means that these features give."""
        hidden = np.ascontiguousarray(self._means_given(features))
        return self._visible_inputs(hidden)[:, : features.shape[1]]

    def _visible_inputs(self, hidden: Array) -> Array:
        return product(hidden, self.n_hidden, self._transposed, self.weights.shape[1] + WORD)

    def _means_given(self, features: Array) -> Array:
        rows = np.ascontiguousarray(features, np.float32)
        inputs = product(rows, rows.shape[1], self.weights, WORD * len(self.weights))
        return self._moments(inputs)[:, 0, : self.n_hidden]

    def _moments(self, inputs: Array) -> Array:
        out = aligned((len(inputs), 4, inputs.shape[1]), np.float32, zeroed=True)
        units.moments(self.hidden, inputs, out)
        return out

    def draw_visible(self, states: Array, hidden: Array, order: Sweeps, tick: int) -> None:
        """Draw `states` given float32 hidden units."""
        self.side.draw(states, self._visible_inputs(hidden), order, tick)

    def parameters(self) -> list[Array]:
        return [self.weights, self.visible_table, self.hidden.table]

    def with_parameters(self, parameters: Sequence[Array]) -> Self:
        weights, visible, hidden = parameters
        return replace(
            self, weights=weights, visible_table=visible, hidden=self.hidden._replace(table=hidden)
        )

    def statistics(self, threads: Threads) -> DenseStatistics:
        return DenseStatistics(threads)

    @property
    def chain_cost(self) -> int:
        """Roughly how many additions a sweep of one chain takes."""
        return self.weights.size + 64 * (self.weights.shape[1] + 8 * self.n_hidden)

    @property
    def block(self) -> int:
        """How many chains go through the kernels together."""
        return max(
            _MIN_BLOCK, _VALUES_PER_BLOCK // (self.weights.shape[1] + WORD * len(self.weights))
        )

    def _swept(self, states: Array, inputs: Array, order: Sweeps) -> tuple[Array, Array | None]:
        """Sweep in place. Returns the hidden units' new inputs, and their last draw if any."""
        hidden = None
        for tick in order.ticks:
            if self.power != 1:
                self.side.sweep_sites(states, self.hidden, self.weights, self.power, order, tick)
            else:
                inputs = self._heated(inputs, order)
                if isinstance(self.side, GaussianSide) and tick % _SWEEPS_PER_SLIDE == 0:
                    inputs = self._slid(self.side, states, inputs, order, tick)
                hidden = np.zeros_like(inputs)
                noise = units.Noise(order.seed, philox.HIDDEN, tick, order.streams)
                units.draw(self.hidden, inputs, noise, hidden)
                self.draw_visible(states, hidden, order, tick)
            inputs = self.side.inputs(states, self.weights)
        return inputs, hidden

    def _heated(self, inputs: Array, order: Sweeps) -> Array:
        """The hidden units' inputs at each chain's β, so written that β = 1 changes no bit."""
        if (order.betas == 1).all():
            return inputs
        means = self._hot_hidden[0][self.reference.clamps_of(order.streams)]
        return inputs + (1 - order.betas[:, None]).astype(np.float32) * (means - inputs)

    def _slid(
        self, side: GaussianSide, states: Array, inputs: Array, order: Sweeps, tick: int
    ) -> Array:
        """A Metropolis move by one of the `Slides`, with the hidden layer summed out."""
        noise = philox.uniforms(order.seed, philox.SLIDE, tick, order.streams, N_UNIFORMS + 1)
        steps, test = self._slides.steps(noise[:, :-1]), noise[:, -1]
        moved, gains = side.shifted(states, steps, order)
        there = self._heated(side.inputs(moved, self.weights), order)
        accepted = np.log1p(-test) < gains + self.cumulants(there) - self.cumulants(inputs)
        states[accepted] = moved[accepted]
        return np.where(accepted[:, None], there, inputs)

    def _free_energies(self, states: Array, inputs: Array) -> Array:
        return self.offset - self.power * (self.side.own_terms(states) + self.cumulants(inputs))

    def _by_block(
        self, states: Array, order: Sweeps, threads: Threads, work: Callable[[Array, Sweeps], Array]
    ) -> Array:
        results: dict[int, Array] = {}

        def work_on_share(_: int, part: slice) -> None:
            for start in range(part.start, part.stop, self.block):
                at = slice(start, min(start + self.block, part.stop))
                own = replace(order, betas=order.betas[at], streams=order.streams[at])
                results[start] = work(states[at], own)

        passes = len(order.ticks) * (1 if self.power == 1 else 4) + 0.25
        threads.split(len(states), work_on_share, cost=int(passes * self.chain_cost))
        return np.concatenate([results[start] for start in sorted(results)] or [np.empty(0)])

    @cached_property
    def _transposed(self) -> Array:
        source = self.weights.view(np.int32)
        out = aligned((source.shape[1] // LINE, len(source) * WORD, LINE), np.int32)
        panels.transpose(source, 0, len(source), out)
        return out.view(np.float32)

    @cached_property
    def _slides(self) -> Slides:
        count, n_hidden = self.visible_table.shape[1], self.n_hidden
        rows = self.weights[:, :count].swapaxes(1, 2).reshape(-1, count)[:n_hidden]
        biases, centre = self.hidden.table[0, :n_hidden], self.side.mean_features()[0]
        return Slides.of(rows, biases, centre, self._mean_field_step)

    @cached_property
    def _hot_hidden(self) -> tuple[Array, Array]:
        """For each clamp, the hidden units' inputs under the reference, and their Σ Γ."""
        features = self.side.mean_features()
        inputs = product(features, features.shape[1], self.weights, WORD * len(self.weights))
        return inputs, self.cumulants(inputs)


def hidden_units(kind: str, parameters: Any) -> units.Units:
    """A hidden layer as the kernels take it, from its parameters by name."""
    bias = parameters["bias"]
    table = np.ones((4, len(bias) + -len(bias) % WORD), np.float32)
    for row, side in ((0, ""), (2, "negative_")):
        table[row, : len(bias)] = parameters.get(f"{side}bias", bias)
        table[row + 1, : len(bias)] = 1 / np.sqrt(parameters.get(f"{side}precision", 1.0))
    return units.Units(HIDDEN_KINDS.index(kind), len(bias), table)
