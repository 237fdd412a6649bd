"""The whole state of a training run between two steps, and its form in a checkpoint."""

from __future__ import annotations

from dataclasses import asdict, dataclass

from ...adaptation.on_trajectory import Trail
from ...data.focus import Focus
from ...kernels.jit import Array
from ...learning.monitor import Fit
from ...learning.optimiser import Arrays, OptimiserState
from ...learning.principal_directions import Directions
from ...models.rbm import RBM, rbm_in
from ...results.run import EpochMetrics
from ...storage.checkpoint import Checkpoint
from ...storage.model_file import RBM_PARAMETERS, RBM_RATES
from ...tempering.diagnostics import Diagnostics
from .run_state import RunState
from .trail_checkpoint import trail_in, units_in, with_trail

_LAYERS = ("visible", "hidden")
_PARAMETERS = (*RBM_PARAMETERS, "shapes")


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingState(RunState):
    """A training run. `model`, `metrics` and `diagnostics` are as of the last good epoch.

    Attributes:
        this_epoch: The diagnostics since then.
        first_fit: How the starting model fitted the training data.
        kept_epoch: The epoch that `model` is from, which `keep_best` may hold at an earlier one.
        trail: The rungs and the reservoir, if the run is on the trajectory.
    """

    optimiser: OptimiserState
    model: RBM
    metrics: tuple[EpochMetrics, ...]
    this_epoch: Diagnostics
    first_fit: Fit
    kept_epoch: int = 0
    trail: Trail | None = None

    def to_checkpoint(self) -> Checkpoint:
        """The state as JSON facts and plain arrays."""
        model, optimiser = self.model, self.optimiser
        rates = {name: getattr(model, name) for name in RBM_RATES}
        rates |= {"hidden_centres": optimiser.hidden_centres, "stretched": optimiser.stretched}
        facts = {
            "metrics": [vars(row) for row in self.metrics],
            "this_epoch": self.this_epoch.to_json(),
            "first_fit": asdict(self.first_fit),
            "kept_epoch": self.kept_epoch,
            "n_updates": optimiser.n_updates,
            "n_averaged": optimiser.n_averaged,
            "rate_factor": optimiser.rate_factor,
            "hidden": model.hidden,
            "image_shape": model.image_shape,
            "columns": model.columns,
            "focus": model.focus and asdict(model.focus),
        }
        arrays = {
            **_with_prefix("current", optimiser.parameters),
            **_with_prefix("velocity", optimiser.velocity),
            **_with_prefix("squares", optimiser.squares),
            **_with_prefix("average", optimiser.average),
            **_with_prefix("fast", optimiser.fast),
            **{f"model_{name}": values for name, values in model._arrays().items()},
            **{name: values for name, values in rates.items() if values is not None},
        }
        for layer, directions in zip(_LAYERS, optimiser.directions or (), strict=False):
            arrays |= {f"{layer}_{name}": x for name, x in vars(directions).items()}
        stored = self._as_checkpoint(facts, arrays)
        return with_trail(stored, self.trail, model.trajectory)

    @classmethod
    def from_checkpoint(cls, stored: Checkpoint) -> TrainingState:
        """The inverse of `to_checkpoint`."""
        facts, arrays = stored.facts, stored.arrays
        velocity, squares, average, fast = (
            _parameters_under(prefix, arrays) if f"{prefix}_weights" in arrays else None
            for prefix in ("velocity", "squares", "average", "fast")
        )
        (trail, trajectory), directions = trail_in(stored), None
        if "visible_vectors" in arrays:
            visible, hidden = (
                Directions(arrays[f"{layer}_vectors"], arrays[f"{layer}_scales"])
                for layer in _LAYERS
            )
            directions = visible, hidden
        return cls(
            trail=trail,
            **cls._shared_fields(stored),
            optimiser=OptimiserState(
                _parameters_under("current", arrays),
                velocity,
                squares,
                average,
                arrays.get("hidden_centres"),
                facts["n_updates"],
                facts["n_averaged"],
                fast,
                directions,
                facts["rate_factor"],
                arrays.get("stretched"),
            ),
            kept_epoch=facts["kept_epoch"],
            model=rbm_in(
                arrays,
                "model_",
                **{name: arrays[name] for name in RBM_RATES if name in arrays},
                **units_in(stored),
                trajectory=trajectory,
                image_shape=facts["image_shape"],
                columns=facts["columns"],
                focus=Focus(**facts["focus"]) if facts["focus"] else None,
            ),
            metrics=tuple(EpochMetrics(**row) for row in facts["metrics"]),
            this_epoch=Diagnostics.from_json(facts["this_epoch"]),
            first_fit=Fit(**facts["first_fit"]),
        )


def _with_prefix(prefix: str, values: Arrays | None) -> dict[str, Array]:
    return {f"{prefix}_{name}": x for name, x in zip(_PARAMETERS, values or (), strict=False)}


def _parameters_under(prefix: str, arrays: dict[str, Array]) -> Arrays:
    return tuple(arrays[x] for name in _PARAMETERS if (x := f"{prefix}_{name}") in arrays)
