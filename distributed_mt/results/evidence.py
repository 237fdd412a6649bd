"""The measurements of a run from which its verdict is reached."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from ..adaptation.phases import Phases
from ..evaluation.estimate import Estimate
from ..kernels.jit import Array
from ..settings.chains import ChainSettings
from ..settings.training import TrainSettings
from ..tempering.diagnostics import WEIGHT_UNIT, Diagnostics
from .precision import Cells


@dataclass(frozen=True, eq=False, kw_only=True)
class Comparison:
    """A model's samples set against data.

    Attributes:
        differences: (bit,), how far each frequency in the samples is from that in the data.
        standard_errors: (bit,), the size of the differences that chance alone would make.
        has_uneven_weights: Whether the samples' importance weights were too uneven to use.
        is_of_real_values: Whether those are of means instead, in units of two standard deviations,
            as the range of an evenly divided bit is.
        why_missing: The reason, if there are no samples or no data to compare.
    """

    differences: Array = field(default_factory=lambda: np.empty(0))
    standard_errors: Array = field(default_factory=lambda: np.empty(0))
    has_uneven_weights: bool = False
    is_of_real_values: bool = False
    why_missing: str | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Coverage:
    """A sampling run set against the phases that probes found.

    Attributes:
        visits: (batch, group, phase), the cold draws at or below each phase's energy.
        log_partition: The ladder's own estimate, if it has one.
    """

    phases: Phases
    visits: Cells
    log_partition: Estimate | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Evidence:
    """What was measured in the period that is judged: after warm-up, or in the latest epochs.

    Attributes:
        length: The number of draws from each ladder so far, or of epochs.
        period: The period in words, such as "after warm-up".
        period_share: The period's share of all the steps that the chains made on this model.
        returns: How often a chain reached the cold end from the hot end in the period.
        acceptance: The share of exchanges, or of tempered transitions, that were accepted in it.
        hot_beta: The β of the hot end. If tuning moved it, this is the coldest that it was.
        r_hats: The R-hat of each mean that has one, as a flat array.
        missed_share, drift: In training on the trajectory, the worst of these metrics from the
            kept epoch on.
        rate_share: Likewise, the share of the scheduled learning rate that was used.
        coverage: None unless an Ising model or a `CustomModel` was probed for phases.
        comparison: None unless a report has made one.
    """

    settings: ChainSettings
    status: str
    diagnostics: Diagnostics
    length: int
    period: str
    period_share: float = 1.0
    returns: int
    acceptance: float = math.nan
    hot_beta: float
    r_hats: Array = field(default_factory=lambda: np.empty(0))
    missed_share: float = 0.0
    drift: float = 0.0
    rate_share: float = 1.0
    coverage: Coverage | None = None
    comparison: Comparison | None = None

    @property
    def is_training(self) -> bool:
        """Whether the run trained a model, as opposed to sampling one."""
        return isinstance(self.settings, TrainSettings)

    @property
    def has_ladder(self) -> bool:
        """Whether the chains exchange rungs."""
        return self.settings.n_temperatures > 1

    @property
    def has_reservoir(self) -> bool:
        """Whether they only swap with draws of the last rung, and so never cross a ladder."""
        return self.is_training and self.settings.is_on_trajectory

    def crossing_rates(self) -> Array:
        """(gap,): the swaps across each gap of the ladder, for each ladder and step.

        A swap of distant temperatures crosses every gap between them. The result is empty if no
        step has been counted on the ladder as it stands.
        """
        counts, swaps = self.diagnostics, self.diagnostics.swap_matrix
        # A ladder's weights sum to 1 in each step, and they are counted over the same steps as the
        # swaps, whereas `n_steps` goes on through changes of length. Old files have no weights.
        n_steps = counts.weight_sums.sum() / WEIGHT_UNIT or counts.n_steps * self.settings.n_ladders
        if len(swaps) != self.settings.n_temperatures or not n_steps:
            return np.empty(0)
        upward = np.triu(swaps, 1)
        return np.cumsum(upward.sum(axis=1) - upward.sum(axis=0))[:-1] / n_steps
