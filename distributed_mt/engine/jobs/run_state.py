"""The state that training and sampling share, and its form in a checkpoint."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

from ...kernels.jit import Array
from ...layers import checked_kind, layer_of
from ...models.modes import Modes
from ...models.real_reference import RealReference
from ...models.reference import Reference
from ...results.timing import Timing
from ...storage.checkpoint import Checkpoint
from ...tempering.diagnostics import Diagnostics
from ...tempering.gaps import Gaps
from ...tempering.state import ChainState


@dataclass(frozen=True, eq=False, kw_only=True)
class RunState:
    """The chains and their statistics between two steps. `gaps` count from the last tuning."""

    chains: ChainState
    reference: Reference
    diagnostics: Diagnostics
    gaps: Gaps
    timing: Timing
    modes: Modes | None = None

    def _as_checkpoint(self, facts: dict[str, Any], arrays: dict[str, Array]) -> Checkpoint:
        if (modes := self.modes) is not None:
            arrays = {**arrays, "mode_rates": modes.rates, "mode_chances": modes.chances}
        return Checkpoint(
            self.chains.step,
            {
                "visible": self.chains.coding.visible,
                "alphabet": self.chains.coding.alphabet,
                "n_hidden": self.chains.shape[1],
                "betas": self.chains.betas,
                "levels": self.chains.levels,
                "diagnostics": self.diagnostics.to_json(),
                "gaps": self.gaps.to_json(),
                "timing": asdict(self.timing),
                **facts,
            },
            {
                "states": self.chains.packed,
                "from_hot": self.chains.from_hot,
                "reference_visible": self.reference.visible,
                "reference_hidden": self.reference.hidden,
                **arrays,
            },
        )

    @staticmethod
    def _shared_fields(stored: Checkpoint) -> dict[str, Any]:
        facts, arrays = stored.facts, stored.arrays
        logits = arrays["reference_visible"], arrays["reference_hidden"]
        shape = logits[0].shape[-1], logits[1].shape[-1]
        visible, alphabet = checked_kind(facts["visible"], facts["alphabet"])
        coding = layer_of(str(visible), shape[0] // len(alphabet or "1"), alphabet)
        betas, levels = tuple(facts["betas"]), facts["levels"]
        shape = shape[0], facts.get("n_hidden", shape[1])
        modes = None
        if "mode_rates" in arrays:
            modes = Modes(arrays["mode_rates"], arrays["mode_chances"])
        return {
            "chains": ChainState(
                arrays["states"],
                arrays["from_hot"],
                stored.step,
                shape,
                coding,
                betas,
                None if levels is None else tuple(levels),
            ),
            "gaps": Gaps.from_json(facts["gaps"]),
            "reference": (RealReference if coding.is_continuous else Reference)(coding, *logits),
            "modes": modes,
            "diagnostics": Diagnostics.from_json(facts["diagnostics"]),
            "timing": Timing(**facts["timing"]),
        }
