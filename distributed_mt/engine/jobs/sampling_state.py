"""The whole state of a sampling run between two steps, and its form in a checkpoint."""

from __future__ import annotations

from dataclasses import asdict, dataclass

from ...adaptation.phases import Phases
from ...kernels.jit import Array
from ...results.tallies import Lowest, Totals
from ...storage.checkpoint import Checkpoint
from .run_state import RunState

_MARK_PREFIX = "sums_at_"


@dataclass(frozen=True, eq=False, kw_only=True)
class SamplingState(RunState):
    """A sampling run, without its draws. `diagnostics` leave warm-up out.

    Attributes:
        sums, lowest: As in `Recording`, over all the steps.
        marks: `sums` as floats after some earlier numbers of draws, which cut them into batches.
        phases: What probes found before the first step, if there were any.
    """

    sums: Totals
    lowest: Lowest | None = None
    marks: tuple[tuple[int, Array], ...] = ()
    phases: Phases | None = None

    def to_checkpoint(self) -> Checkpoint:
        """The state as JSON facts and plain arrays."""
        arrays = {"sums_whole": self.sums.whole, "sums_parts": self.sums.parts}
        arrays |= {f"{_MARK_PREFIX}{n_draws}": sums for n_draws, sums in self.marks}
        if self.lowest is not None:
            arrays |= {"lowest_energies": self.lowest.energies, "lowest_states": self.lowest.states}
        facts = {} if self.phases is None else {"phases": asdict(self.phases)}
        return self._as_checkpoint(facts, arrays)

    @classmethod
    def from_checkpoint(cls, stored: Checkpoint) -> SamplingState:
        """The inverse of `to_checkpoint`."""
        arrays, lowest = stored.arrays, None
        if "lowest_states" in arrays:
            lowest = Lowest(arrays["lowest_energies"], arrays["lowest_states"])
        return cls(
            **cls._shared_fields(stored),
            sums=Totals(arrays["sums_whole"], arrays["sums_parts"]),
            lowest=lowest,
            phases=Phases.from_json(stored.facts["phases"]) if "phases" in stored.facts else None,
            marks=tuple(
                (int(name.removeprefix(_MARK_PREFIX)), sums)
                for name, sums in arrays.items()
                if name.startswith(_MARK_PREFIX)
            ),
        )
