"""All that the roles, the moves and the exchanges know about a path."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

from ...kernels.jit import Array
from ...kernels.threads import Threads
from ...models.target import Target, Workspace
from ..gaps import Gaps
from ..ratios import SwapRatios


@dataclass(frozen=True)
class RungSweeps:
    """The sweeps that some chains are to make in one step.

    Attributes:
        rungs: (chain,), the rung of each one. Rung 0 is the model.
        streams, seed, ticks: As in `Sweeps`.
    """

    rungs: Array
    streams: Array
    seed: int
    step: int
    ticks: range


class Path(Protocol):
    """A distribution for each rung, with a way to sweep at it and to compare it with the others.

    A chain's *score* is whatever gives its log density at the rungs: its energy on the linear
    path, and a row of log densities on a `TabledPath`. The roles pass scores on unread.
    """

    @property
    def target(self) -> Target:
        """The model at rung 0."""

    @property
    def skips_gaps(self) -> bool:
        """Whether a single step may leave some neighbouring rungs uncompared."""

    def ending_at(self, target: Any) -> Self:
        """The same path to a model that learning has moved."""

    def workspace(self, rungs: Array, threads: Threads, *, cache_bytes: int) -> Workspace:
        """A workspace for chains at these rungs, whose caches take at most `cache_bytes`."""

    def sweep(self, states: Array, order: RungSweeps, workspace: Any) -> Array:
        """Update `states` in place, leaving each rung's distribution unchanged. Returns scores."""

    def swap_ratios(self, scores: Array) -> SwapRatios:
        """The ratios of the swaps in some ladders, from (ladder, slot, ...) scores."""

    def add_gaps(self, ratios: SwapRatios, sums: Array) -> None:
        """Add some ladders to the sums of `Gaps`, whose rows are padded to whole lanes."""

    def gap_levels(self, gaps: Gaps) -> tuple[float, ...]:
        """For each gap, a guess at log(Z(hotter) / Z(colder)), per unit of β."""

    def add_bridges(
        self, ratios: SwapRatios, levels: Sequence[float], groups: Array, sums: Array
    ) -> None:
        """Add Bennett's two terms for each gap to `sums`, (group, 2, padded gap).

        They are centred on the `gap_levels` of the warm-up. `groups` has the group of each ladder.
        """

    def model_energies(
        self, states: Array, scores: Array, order: RungSweeps, threads: Threads
    ) -> Array:
        """The model's energy E of each chain, at whatever rung: (chain,)."""
