"""All that tempering knows about a model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol, TypeVar

from ..kernels.jit import Array
from ..kernels.threads import Threads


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


class Workspace(Protocol):
    """Scratch space and caches for a fixed number of chains. It never affects a result."""

    def follow(self, origins: Array) -> None:
        """Hint that chain c is now the one that was at `origins[c]`, which is a permutation."""


Space = TypeVar("Space", bound=Workspace)


class Target(Protocol[Space]):
    """A model and a reference, which define the path p_β ∝ p_ref · exp(-β U), U = E - E_ref.

    A state is a row of uint64 words whose first `n_visible` bits are what a draw shows.
    """

    @property
    def n_visible(self) -> int:
        """The number of units that a draw shows."""

    @property
    def n_words(self) -> int:
        """The length of a packed state."""

    @property
    def reference_log_partition(self) -> float:
        """log Σ exp(-E_ref)."""

    def reference_energies(self, states: Array) -> Array:
        """E_ref: (chain,)."""

    def draw_reference(self, seed: int, streams: Array) -> Array:
        """Exact draws at β = 0: (stream, word)."""

    def pack(self, visible: Array, seed: int, streams: Array) -> Array:
        """Whole states for packed visible units, one per stream, with the rest drawn at β = 1."""

    def workspace(self, n_chains: int, threads: Threads, *, cache_bytes: int) -> Space:
        """A workspace whose caches take at most `cache_bytes`."""

    def sweep(self, states: Array, order: Sweeps, workspace: Space) -> Array:
        """Update `states` in place, each leaving its p_β unchanged. Returns U: (chain,)."""
