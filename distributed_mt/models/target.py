"""All that the roles and the paths know about a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, TypeAlias, TypeVar

import numpy as np

from ..kernels.jit import Array
from ..kernels.threads import Threads
from .modes import Modes
from .reference import Reference


@dataclass(frozen=True)
class Sweeps:
    """An order to sweep some chains.

    Attributes:
        betas: (chain,), each one's inverse temperature.
        streams: (chain,), each one's random stream.
        seed: The run's seed.
        ticks: The sweeps to make, numbered from the start of the run.
    """

    betas: Array
    streams: Array
    seed: int
    ticks: range


class Workspace:
    """Threads, scratch space and caches for some chains. It never affects a result."""

    def __init__(self, threads: Threads) -> None:
        self.threads = threads

    def follow(self, origins: Array) -> None:
        """Hint that chain c is now the one that was at `origins[c]`, which is a permutation."""


Space = TypeVar("Space", bound=Workspace)


class Target(Protocol[Space]):
    """A model and a reference, which define the path p_β ∝ p_ref · exp(-β U).

    A state is a row of an array, whose content only the target reads.

    Attributes:
        offset: The constant in E = U + E_ref + offset.
    """

    reference: Reference
    offset: float

    @property
    def has_hidden(self) -> bool:
        """Whether a state holds more than its visible units."""

    @property
    def n_statistics(self) -> int:
        """The number of sums that `add_statistics` keeps for a group."""

    def visible(self, states: Array) -> Array:
        """A view of the part of (..., state) that is the visible units."""

    def add_statistics(self, states: Array, weights: Array, groups: Array, sums: Array) -> None:
        """Add each chain's weighted visible statistics to its group's row of the int64 `sums`."""

    def model_energies(self, states: Array, energies: Array, streams: Array) -> Array:
        """The model's energies E of chains whose U are `energies`: (chain,)."""

    def pack(self, visible: Array, seed: int, streams: Array) -> Array:
        """Whole states for packed visible units, one per stream, with the rest drawn at β = 1."""

    def workspace(self, n_chains: int, threads: Threads, *, cache_bytes: int) -> Space:
        """A workspace whose caches take at most `cache_bytes`."""

    def sweep(self, states: Array, order: Sweeps, workspace: Space) -> Array:
        """Update `states` in place, each leaving its p_β unchanged. Returns U: (chain,)."""


class JumpingTarget(Target[Space], Protocol):
    """A target whose chains can jump between modes."""

    def jump(self, states: Array, order: Sweeps, modes: Modes, threads: Threads) -> None:
        """Try a jump if one is due among the order's ticks. A sweep must follow."""


@dataclass(frozen=True, eq=False)
class WeightedChains:
    """Some chains' part of the gradient's model term, before it is summed.

    Attributes:
        states: (chain, ...).
        weights: (chain,), signed fractions of the whole term.
        dither: (chain,), uniforms with which each chain's terms are rounded without bias.
    """

    states: Array
    weights: Array
    dither: Array

    @classmethod
    def join(cls, parts: Sequence[WeightedChains], like: Array) -> WeightedChains:
        """All the chains of `parts`, of which there may be none. `like` has some other states."""
        arrays = [(like[:0], np.empty(0), np.empty(0)), *(vars(x).values() for x in parts)]
        return cls(*map(np.concatenate, zip(*arrays, strict=True)))


GradientSums: TypeAlias = Sequence[Array]
"""Sums of sufficient statistics, largest first. They are integers, so any order adds the same."""


class Statistics(Protocol):
    """Sums the sufficient statistics of chains, under any target of one shape."""

    def add(self, target: Any, chains: WeightedChains, batch: Array | None, rows: range) -> None:
        """Add those of `chains`, and some `rows`' share of their mean over any `batch` of data."""

    def collect(self) -> GradientSums:
        """The sums of the one or more calls to `add` since the last. The next writes over them."""


class TrainableTarget(Target[Space], Protocol):
    """A target with hidden units, whose chains give the model term of a gradient (eq. 2)."""

    def draw_hidden(self, states: Array, order: Sweeps, workspace: Space) -> Array:
        """Draw the hidden units given the visible ones, in place. Returns U: (chain,)."""

    def parameters(self) -> list[Array]:
        """All that learning changes, largest first."""

    def with_parameters(self, parameters: Sequence[Array]) -> Self:
        """This target with the `parameters` of another."""

    def statistics(self, threads: Threads) -> Statistics:
        """What sums its statistics, and those of the targets that learning makes of it."""


class MarginalTarget(TrainableTarget[Space], Protocol):
    """A target whose hidden units can be summed out. Its reference is uniform, but for clamps."""

    def sweep_marginal(self, states: Array, order: Sweeps, workspace: Space) -> Array:
        """Sweep v → h → v in place, perhaps no times. Returns the free energies F(v): (chain,)."""
