"""All that tempering knows about a model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol, TypeVar

from ..kernels.jit import Array
from ..kernels.threads import Threads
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

    A state is a row of uint64 words, which starts with the bits of the visible units.

    Attributes:
        offset: The constant in E = U + E_ref + offset.
    """

    reference: Reference
    offset: float

    def pack(self, visible: Array, seed: int, streams: Array) -> Array:
        """Whole states for packed visible units, one per stream, with the rest drawn at β = 1."""

    def workspace(self, n_chains: int, threads: Threads, *, cache_bytes: int) -> Space:
        """A workspace whose caches take at most `cache_bytes`."""

    def sweep(self, states: Array, order: Sweeps, workspace: Space) -> Array:
        """Update `states` in place, each leaving its p_β unchanged. Returns U: (chain,)."""
