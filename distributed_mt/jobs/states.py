"""The whole state of a run between two steps, and its form in a checkpoint."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ..io.checkpoint import Checkpoint
from ..kernels.jit import Array
from ..learning.monitor import Fit
from ..learning.optimiser import Arrays, OptimiserState
from ..models.rbm import RBM
from ..models.reference import Reference
from ..results.run import EpochMetrics
from ..roles.timing import Timing
from ..tempering.diagnostics import Diagnostics
from ..tempering.recorder import DrawBlock
from ..tempering.state import ChainState

_PARAMETERS = ("weights", "visible_bias", "hidden_bias")
_RATES = ("base_rates", "hidden_base_rates")


@dataclass(frozen=True, eq=False, kw_only=True)
class RunState:
    """The part that training and sampling share."""

    chains: ChainState
    reference: Reference
    diagnostics: Diagnostics
    timing: Timing

    def _as_checkpoint(self, facts: dict[str, Any], arrays: dict[str, Array]) -> Checkpoint:
        return Checkpoint(
            self.chains.step,
            {"diagnostics": self.diagnostics.to_json(), "timing": asdict(self.timing), **facts},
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
        arrays = stored.arrays
        reference = Reference(arrays["reference_visible"], arrays["reference_hidden"])
        shape = len(reference.visible), len(reference.hidden)
        return {
            "chains": ChainState(arrays["states"], arrays["from_hot"], stored.step, shape),
            "reference": reference,
            "diagnostics": Diagnostics.from_json(stored.facts["diagnostics"]),
            "timing": Timing(**stored.facts["timing"]),
        }


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingState(RunState):
    """`model`, `metrics` and `diagnostics` stand as of the last good epoch.

    Attributes:
        this_epoch: The diagnostics since then.
        first_fit: How the starting model fitted the training data.
    """

    optimiser: OptimiserState
    model: RBM
    metrics: tuple[EpochMetrics, ...]
    this_epoch: Diagnostics
    first_fit: Fit

    def to_checkpoint(self) -> Checkpoint:
        """Plain facts and arrays."""
        model = self.model
        rates = {name: getattr(model, name) for name in _RATES if getattr(model, name) is not None}
        facts = {
            "metrics": [vars(row) for row in self.metrics],
            "this_epoch": self.this_epoch.to_json(),
            "first_fit": asdict(self.first_fit),
            "image_shape": model.image_shape,
            "columns": model.columns,
        }
        arrays = {
            **_named("current", self.optimiser.parameters),
            **_named("velocity", self.optimiser.velocity),
            **_named("model", (model.weights, model.visible_bias, model.hidden_bias)),
            **rates,
        }
        return self._as_checkpoint(facts, arrays)

    @classmethod
    def from_checkpoint(cls, stored: Checkpoint) -> TrainingState:
        """The inverse of `to_checkpoint`."""
        facts, arrays = stored.facts, stored.arrays
        velocity = _found("velocity", arrays) if "velocity_weights" in arrays else None
        return cls(
            **cls._shared_fields(stored),
            optimiser=OptimiserState(_found("current", arrays), velocity),
            model=RBM(
                *_found("model", arrays),
                **{name: arrays[name] for name in _RATES if name in arrays},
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
        sums: (padded visible,), Python integers in an object array: see `Recording`.
        run: Tells this run's files of draws from those of a run that replaces it.
        parts: The first draw of each file of draws, and then the first that is in no file.
        held: The draws that are in no file.
    """

    sums: Array
    run: str
    parts: tuple[int, ...] = (0,)
    held: tuple[DrawBlock, ...] = ()

    def to_checkpoint(self, status: str) -> Checkpoint:
        """Plain facts and arrays, once every draw is in a file."""
        assert not self.held
        facts = {"sums": self.sums.tolist(), "run": self.run, "parts": self.parts, "status": status}
        return self._as_checkpoint(facts, {})

    @classmethod
    def from_checkpoint(cls, stored: Checkpoint) -> SamplingState:
        """The inverse of `to_checkpoint`."""
        sums = np.array(stored.facts["sums"], object)
        return cls(
            **cls._shared_fields(stored),
            sums=sums,
            run=stored.facts["run"],
            parts=tuple(stored.facts["parts"]),
        )


def _named(prefix: str, values: Arrays | None) -> dict[str, Array]:
    return {f"{prefix}_{name}": x for name, x in zip(_PARAMETERS, values or (), strict=False)}


def _found(prefix: str, arrays: dict[str, Array]) -> Arrays:
    weights, visible, hidden = (arrays[f"{prefix}_{name}"] for name in _PARAMETERS)
    return weights, visible, hidden
