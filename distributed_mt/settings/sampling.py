"""The settings of a sampling run."""

from __future__ import annotations

from dataclasses import dataclass

from ..kernels import bits
from .chains import ChainSettings


@dataclass(frozen=True, kw_only=True)
class SampleSettings(ChainSettings):
    """The resolved settings of a sampling run.

    Attributes:
        first_step: Where it starts, which `init` may set.
        n_clamps: The rows of a table of clamps, or 0 if there is none, or just one bare row.
        most_groups: Each clamp's ladders are summed in up to this many groups, to compare them.
    """

    n_draws: int
    warmup: int
    thin: int
    keep: str
    first_step: int = 0
    n_clamps: int = 0
    most_groups: int = 1

    @property
    def n_groups(self) -> int:
        """Ladder l is summed in group l modulo this, which is a multiple of the clamps."""
        return min(self.n_ladders, self.most_groups * max(1, self.n_clamps))

    @property
    def warm_step(self) -> int:
        """The first step after warm-up."""
        return self.first_step + self.warmup

    @property
    def n_kept_temperatures(self) -> int:
        """How many of a ladder's chains a draw holds."""
        return {"none": 0, "cold": 1, "all": self.n_temperatures}[self.keep]

    def bytes_per_draw(self, n_bits: int) -> int:
        """The memory that one draw of every ladder takes."""
        return self.n_ladders * self.n_kept_temperatures * 8 * (bits.words(n_bits) + 2)

    def draws_before(self, step: int) -> int:
        """How many draws the steps before `step` give."""
        return max(0, step - self.warm_step) // self.thin
