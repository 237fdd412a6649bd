"""The whole state of a run between two steps, and its form in a checkpoint."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ...coding import Coding, checked_kind
from ...kernels.jit import Array
from ...learning.monitor import Fit
from ...learning.optimiser import Arrays, OptimiserState
from ...models.modes import Modes
from ...models.rbm import RBM
from ...models.reference import Reference
from ...results.recording import DrawBlock
from ...results.run import EpochMetrics
from ...results.tallies import Lowest, Totals
from ...results.timing import Timing
from ...settings.chains import ChainSettings
from ...storage.checkpoint import Checkpoint
from ...storage.model_file import RBM_PARAMETERS, RBM_RATES
from ...tempering.diagnostics import Diagnostics
from ...tempering.gaps import Gaps
from ...tempering.state import ChainState


@dataclass(frozen=True, eq=False, kw_only=True)
class RunState:
    """The part that training and sampling share. `gaps` count from the last tuning."""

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
    def _shared_fields(stored: Checkpoint, settings: ChainSettings) -> dict[str, Any]:
        facts, arrays = stored.facts, stored.arrays
        logits = arrays["reference_visible"], arrays["reference_hidden"]
        shape = logits[0].shape[-1], logits[1].shape[-1]
        visible, alphabet = checked_kind(facts.get("visible"), facts.get("alphabet"))
        coding = Coding(visible or "binary", shape[0] // len(alphabet or "1"), alphabet)
        betas, levels = tuple(facts.get("betas", settings.betas)), facts.get("levels")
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
            "gaps": Gaps.from_json(facts["gaps"]) if "gaps" in facts else Gaps.empty(len(betas)),
            "reference": Reference(coding, *logits),
            "modes": modes,
            "diagnostics": Diagnostics.from_json(facts["diagnostics"]),
            "timing": Timing(**facts["timing"]),
        }


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingState(RunState):
    """`model`, `metrics` and `diagnostics` stand as of the last good epoch.

    Attributes:
        this_epoch: The diagnostics since then.
        first_fit: How the starting model fitted the training data.
        kept_epoch: The epoch that `model` is from, which `keep_best` may hold at an earlier one.
    """

    optimiser: OptimiserState
    model: RBM
    metrics: tuple[EpochMetrics, ...]
    this_epoch: Diagnostics
    first_fit: Fit
    kept_epoch: int = 0

    def to_checkpoint(self, row_weights: dict[str, Array]) -> Checkpoint:
        """Plain facts and arrays, among which the data sets' weights go by the names given."""
        model, optimiser = self.model, self.optimiser
        rates = {name: getattr(model, name) for name in RBM_RATES}
        rates["hidden_centres"] = optimiser.hidden_centres
        facts = {
            "metrics": [vars(row) for row in self.metrics],
            "this_epoch": self.this_epoch.to_json(),
            "first_fit": asdict(self.first_fit),
            "kept_epoch": self.kept_epoch,
            "n_updates": optimiser.n_updates,
            "n_averaged": optimiser.n_averaged,
            "image_shape": model.image_shape,
            "columns": model.columns,
        }
        arrays = {
            **_named("current", optimiser.parameters),
            **_named("velocity", optimiser.velocity),
            **_named("squares", optimiser.squares),
            **_named("average", optimiser.average),
            **_named("fast", optimiser.fast),
            **_named("model", (model.weights, model.visible_bias, model.hidden_bias)),
            **{name: values for name, values in rates.items() if values is not None},
            **row_weights,
        }
        return self._as_checkpoint(facts, arrays)

    @classmethod
    def from_checkpoint(cls, stored: Checkpoint, settings: ChainSettings) -> TrainingState:
        """The inverse of `to_checkpoint`."""
        facts, arrays = stored.facts, stored.arrays
        velocity, squares, average, fast = (
            _found(prefix, arrays) if f"{prefix}_weights" in arrays else None
            for prefix in ("velocity", "squares", "average", "fast")
        )
        return cls(
            **cls._shared_fields(stored, settings),
            optimiser=OptimiserState(
                _found("current", arrays),
                velocity,
                squares,
                average,
                arrays.get("hidden_centres"),
                facts.get("n_updates", stored.step),
                facts.get("n_averaged", 0),
                fast,
            ),
            kept_epoch=facts.get("kept_epoch", len(facts["metrics"])),
            model=RBM(
                *_found("model", arrays),
                **{name: arrays[name] for name in RBM_RATES if name in arrays},
                visible=facts.get("visible"),
                alphabet=facts.get("alphabet"),
                image_shape=facts["image_shape"],
                columns=facts["columns"],
            ),
            metrics=tuple(EpochMetrics(**row) for row in facts["metrics"]),
            this_epoch=Diagnostics.from_json(facts["this_epoch"]),
            first_fit=Fit(**facts["first_fit"]),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class SamplingState(RunState):
    """`diagnostics` leave warm-up out.

    Attributes:
        sums, lowest: As in `Recording`, over all the steps.
        marks: `sums` as floats after some earlier numbers of draws, which cut them into batches.
        run: Tells this run's files of draws from those of a run that replaces it.
        parts: The first draw of each file of draws, and then the first that is in no file.
        held: The draws that are in no file.
    """

    sums: Totals
    run: str
    lowest: Lowest | None = None
    marks: tuple[tuple[int, Array], ...] = ()
    parts: tuple[int, ...] = (0,)
    held: tuple[DrawBlock, ...] = ()

    def to_checkpoint(self, status: str) -> Checkpoint:
        """Plain facts and arrays, once every draw is in a file."""
        assert not self.held
        arrays = {"sums_whole": self.sums.whole, "sums_parts": self.sums.parts}
        arrays |= {f"sums_at_{n_draws}": sums for n_draws, sums in self.marks}
        if self.lowest is not None:
            arrays |= {"lowest_energies": self.lowest.energies, "lowest_states": self.lowest.states}
        return self._as_checkpoint({"run": self.run, "parts": self.parts, "status": status}, arrays)

    @classmethod
    def from_checkpoint(cls, stored: Checkpoint, settings: ChainSettings) -> SamplingState:
        """The inverse of `to_checkpoint`."""
        arrays, lowest = stored.arrays, None
        if "sums" in stored.facts:  # version 1
            sums = Totals.of(np.array([stored.facts["sums"]], object))
        else:
            sums = Totals(arrays["sums_whole"], arrays["sums_parts"])
        if "lowest_states" in arrays:
            lowest = Lowest(arrays["lowest_energies"], arrays["lowest_states"])
        return cls(
            **cls._shared_fields(stored, settings),
            sums=sums,
            lowest=lowest,
            marks=tuple((int(name[8:]), x) for name, x in arrays.items() if name[:8] == "sums_at_"),
            run=stored.facts["run"],
            parts=tuple(stored.facts["parts"]),
        )


def _named(prefix: str, values: Arrays | None) -> dict[str, Array]:
    return {f"{prefix}_{name}": x for name, x in zip(RBM_PARAMETERS, values or (), strict=False)}


def _found(prefix: str, arrays: dict[str, Array]) -> Arrays:
    weights, visible, hidden = (arrays[f"{prefix}_{name}"] for name in RBM_PARAMETERS)
    return weights, visible, hidden
