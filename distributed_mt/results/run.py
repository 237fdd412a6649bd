"""The result of training."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields

import numpy as np
import pyarrow as pa

from ..kernels.jit import Array
from ..models.rbm import RBM
from ..settings.training import TrainSettings
from ..tempering.diagnostics import Diagnostics
from .evidence import Evidence
from .summary import chain_lines, reservoir_lines, time_lines
from .timing import Timing
from .verdict import judge


@dataclass(frozen=True, kw_only=True)
class EpochMetrics:
    """One row of `Run.metrics`. `learning.monitor.Fit` and `Diagnostics` define the measures."""

    epoch: int
    seconds: float
    learning_rate: float
    pseudo_likelihood: float
    free_energy: float
    validation_pseudo_likelihood: float | None
    validation_free_energy: float | None
    acceptance: float | None
    returns: int
    effective_chains: float
    n_temperatures: int | None = None
    beta_min: float | None = None
    validation_likelihood: float | None = None
    likelihood: float | None = None
    n_rungs: int | None = None
    log_partition_drift: float | None = None
    missed_share: float | None = None


def metrics_table(rows: Sequence[EpochMetrics]) -> pa.Table:
    """A row per epoch."""
    schema = pa.schema(
        (field.name, pa.int64() if str(field.type).startswith("int") else pa.float64())
        for field in fields(EpochMetrics)
    )
    return pa.Table.from_pylist([asdict(row) for row in rows], schema)


@dataclass(frozen=True)
class Epoch:
    """What a callback gets: an epoch's number, counted from 1, and its model and metrics."""

    number: int
    model: RBM
    metrics: EpochMetrics


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Run:
    """A training run.

    Attributes:
        model: The model after the last good epoch or, with `keep_best`, the best one.
        kept_epoch: The number of that epoch.
        settings: The settings, with every default resolved and the ladder as it ended.
        metrics: A pyarrow table with a row per epoch; see `EpochMetrics`.
        diagnostics: The exchanges, over the whole run.
        timing: Where the time went.
        status: "finished", "stopped" (by the callback) or "diverged". One opened with `load` may
            also be "running", "interrupted", "failed" or, if its writer vanished, "killed".
        out: The run's folder, if it has one.
    """

    model: RBM
    kept_epoch: int
    settings: TrainSettings
    metrics: pa.Table
    diagnostics: Diagnostics
    timing: Timing
    status: str
    out: str | None

    def __repr__(self) -> str:
        epochs = f"{self.metrics.num_rows} of {self.settings.epochs} epochs"
        return f"Run({self.model}, {self.settings.method}, {epochs}, {self.status})"

    @property
    def doubts(self) -> list[str]:
        """Each sign that late training did not mix or lost a mode, with what to do about it."""
        return judge(self._evidence).doubts

    def summary(self) -> str:
        """A few lines on the fit, the mixing and where the time went."""
        lines = [
            f"Trained: {self.model} by {self.settings.method}, "
            f"{self.metrics.num_rows} of {self.settings.epochs} epochs, {self.status}"
        ]
        if self.settings.keep_best and self.kept_epoch < self.metrics.num_rows:
            lines.append(f"Kept:    epoch {self.kept_epoch}, the best on validation data")
        for last in self.metrics.to_pylist()[: self.kept_epoch][-1:]:
            name = "pseudo_likelihood" if last.get("likelihood") is None else "likelihood"
            fit = f"Fit:     {name.replace('_', '-')} {last[name]:.2f} nats per row"
            held_out = last[f"validation_{name}"]
            lines.append(fit if held_out is None else f"{fit}, {held_out:.2f} on validation data")
        if self.settings.is_on_trajectory:
            lines += self._trajectory_lines()
        else:
            lines += chain_lines(self.settings, self.diagnostics)
            lines += [f"Doubt:   {doubt}" for doubt in self.doubts]
        times = time_lines(self.timing, could_use_ladders=False, n_steps=self.diagnostics.n_steps)
        return "\n".join(lines + times)

    def _trajectory_lines(self) -> list[str]:
        evidence = self._evidence
        verdict, lines = judge(evidence), reservoir_lines(self.settings, self.diagnostics)
        if self.kept_epoch:
            lines.append(
                f"Rungs:   {len(self.model.trajectory):,} before the model, with a drift in log Z "
                f"of up to {evidence.drift:.2f} nats"
            )
        lines += [f"Doubt:   {doubt}" for doubt in verdict.doubts]
        return lines + [f"Caveat:  {caveat}" for caveat in verdict.caveats]

    @property
    def _evidence(self) -> Evidence:
        """Only the last quarter of the epochs is judged, since a young model mixes easily."""
        returns, acceptance, hot_betas = (
            self._metric(name)[3 * self.metrics.num_rows // 4 :]
            for name in ("returns", "acceptance", "beta_min")
        )
        count, path = len(returns), self.settings.path
        scheduled = self.settings.rate_in(self.metrics.num_rows - 1)
        return Evidence(
            settings=self.settings,
            status=self.status,
            diagnostics=self.diagnostics,
            length=self.metrics.num_rows,
            period="in the last epoch" if count == 1 else f"in the last {count:,} epochs",
            returns=int(returns.sum()),
            acceptance=float(acceptance.mean()) if count else np.nan,
            hot_beta=path[-1] if path else float(np.nanmax([self.settings.betas[-1], *hot_betas])),
            missed_share=self._worst("missed_share"),
            drift=self._worst("log_partition_drift"),
            rate_share=self._metric("learning_rate")[-1] / scheduled if count else 1.0,
        )

    def _worst(self, name: str) -> float:
        """The largest size of a metric from the kept epoch on, or 0 if it was not measured."""
        return float(np.nanmax(np.abs([0, *self._metric(name)[max(0, self.kept_epoch - 1) :]])))

    def _metric(self, name: str) -> Array:
        """(epoch,): a column of the metrics, with NaN for what was not measured."""
        if name not in self.metrics.column_names:
            return np.full(self.metrics.num_rows, np.nan)
        return np.array(self.metrics[name].to_pylist(), np.float64)
