"""An RBM of any kinds of unit, swept in plain NumPy by its layers' own draws."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..data import row_chunks
from ..errors import InputError
from ..kernels import philox
from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..layers import Layer, Parameters
from .packed import PackedTarget
from .rbm import RBM
from .reference import Reference
from .target import Sweeps, Workspace


@dataclass(frozen=True, eq=False)
class TemperedLayer:
    """One layer along the path, whose parameters go linearly from the reference's to the model's.

    Attributes:
        cold: The model's parameters.
        hot: The reference's parameters, with a first axis for the clamps.
        is_clamped: (clamp, unit), whether a unit is held.
        clamped_values: (clamp, unit), the values at which those units are held.
    """

    layer: Layer
    cold: Parameters
    hot: Parameters
    is_clamped: Array
    clamped_values: Array

    @classmethod
    def of(cls, layer: Layer, parameters: Parameters, logits: Array) -> TemperedLayer:
        """From the model's parameters and the reference's logits, which are infinite if held."""
        logits = np.atleast_2d(logits).astype(np.float64)
        return cls(
            layer,
            {name: values.astype(np.float64) for name, values in parameters.items()},
            layer.reference_parameters(np.where(np.isinf(logits), 0.0, logits)),
            np.isinf(logits[:, : layer.n_units]),
            layer.from_bits(np.isposinf(logits).view(np.uint8)),
        )

    @property
    def n_uniforms(self) -> int:
        """How many uniforms a draw of the whole layer takes."""
        return self.layer.n_units * self.layer.n_uniforms

    def draw(self, inputs: Array, betas: Array, streams: Array, noise: Array) -> Array:
        """Each chain's units at its own β, given their inputs at β = 1: (chain, unit)."""
        layer, clamps = self.layer, philox.ladders_of(streams) % len(self.is_clamped)
        betas = betas.reshape(-1, *(1 for _ in layer.shape))
        parameters = {
            name: betas * cold + (1 - betas) * self.hot[name][clamps]
            for name, cold in self.cold.items()
        }
        noise = noise.reshape(-1, layer.n_units, layer.n_uniforms)
        values = layer.draw(betas * inputs.reshape(-1, *layer.shape), parameters, noise)
        if not np.isin(values, layer.values).all():
            raise InputError(
                f"the draw of {layer.kind} units gave a value outside {layer.values}; correct it"
            )
        return np.where(self.is_clamped[clamps], self.clamped_values[clamps], values)

    def outputs(self, values: Array) -> Array:
        """The statistic that the weights multiply, with a row for each chain."""
        return self.layer.statistics(values)["bias"].reshape(len(values), -1)

    def energies(self, values: Array, inputs: Array | float = 0.0) -> Array:
        """The layer's own terms of the model's energy, and those of any inputs: (chain,)."""
        terms = self.outputs(values) * inputs
        for name, statistic in self.layer.statistics(values).items():
            terms = terms + (statistic * self.cold[name]).reshape(len(values), -1)
        return -np.ascontiguousarray(terms).sum(axis=1)


@dataclass(eq=False)
class LayerTarget(PackedTarget):
    """Implements `Target` by block Gibbs sampling, for units that the kernels cannot draw.

    Attributes:
        weights: (visible statistic, hidden statistic), in float64.
    """

    reference: Reference
    visible_side: TemperedLayer
    hidden_side: TemperedLayer
    weights: Array
    offset: float = 0.0

    @classmethod
    def from_model(cls, model: RBM, reference: Reference) -> LayerTarget:
        """The path from `reference` to `model`."""
        hidden = model.hidden_layer
        if hidden.n_bits != reference.hidden.shape[-1]:
            raise InputError(
                f"hidden {hidden.kind} units cannot be sampled, since a reference has one bit for "
                "each hidden unit; use hidden units that have two values"
            )
        return cls(
            reference,
            TemperedLayer.of(model.coding, model._parameters_of("visible"), reference.visible),
            TemperedLayer.of(hidden, model._parameters_of("hidden"), reference.hidden),
            model.weights.astype(np.float64).reshape(-1, model.n_hidden),
            model._offset,
        )

    def pack(self, visible: Array, seed: int, streams: Array) -> Array:
        """Whole states for packed visible units, with hidden units drawn at β = 1."""
        n_words = self.visible_side.layer.n_words + self.hidden_side.layer.n_words
        states = np.zeros((len(streams), n_words), np.uint64)
        states[:, : visible.shape[1]] = visible
        seed = philox.derived_seed(seed, philox.PACKING)
        order = Sweeps(np.ones(len(states)), streams, seed, range(1))
        self.sweep(states, order, Workspace(Threads()), hidden_only=True)
        return states

    def workspace(self, n_chains: int, threads: Threads, *, cache_bytes: int) -> Workspace:
        """A workspace with no caches."""
        return Workspace(threads)

    def sweep(
        self, states: Array, order: Sweeps, workspace: Workspace, *, hidden_only: bool = False
    ) -> Array:
        """Gibbs sweeps, h → v → h, in place. Returns U: (chain,)."""
        energies = np.empty(len(states))

        def sweep_share(_: int, part: slice) -> None:
            for chunk in row_chunks(part.stop - part.start, sum(self.weights.shape)):
                at = slice(part.start + chunk.start, part.start + chunk.stop)
                share = Sweeps(order.betas[at], order.streams[at], order.seed, order.ticks)
                energies[at] = self._swept(states[at], share, hidden_only)

        cost = 2 * self.weights.size * len(order.ticks)
        workspace.threads.split(len(states), sweep_share, cost=cost)
        return energies - self.reference.energies(states, order.streams) - self.offset

    def _swept(self, states: Array, order: Sweeps, hidden_only: bool) -> Array:
        """Sweep some chains on this thread. Returns the model's energies E: (chain,)."""
        lower, upper, split = self.visible_side, self.hidden_side, self.visible_side.layer.n_words
        visible, hidden = lower.layer.unpack(states), upper.layer.unpack(states[:, split:])
        betas, streams, count = order.betas, order.streams, lower.n_uniforms + upper.n_uniforms
        for tick in order.ticks:
            noise = philox.uniforms(order.seed, philox.SWEEP, tick, streams, count)
            if not hidden_only:
                inputs = _product(upper.outputs(hidden), self.weights.T)
                visible = lower.draw(inputs, betas, streams, noise[:, : lower.n_uniforms])
            inputs = _product(lower.outputs(visible), self.weights)
            hidden = upper.draw(inputs, betas, streams, noise[:, lower.n_uniforms :])
        states[:, :split], states[:, split:] = lower.layer.pack(visible), upper.layer.pack(hidden)
        return lower.energies(visible) + upper.energies(hidden, inputs)


def _product(rows: Array, matrix: Array) -> Array:
    """`rows @ matrix`, summed in a fixed order. BLAS rounds a row by how many come with it."""
    out = np.zeros((len(rows), matrix.shape[1]))
    for column, weights in zip(rows.T, matrix, strict=True):
        out += column[:, None] * weights
    return out
