"""The parameters of an RBM in training."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..kernels.jit import Array
from ..kernels.panels import RoundedWeights
from ..kernels.threads import Threads
from ..models.fixed_point import FieldOverflowError
from ..models.parameters import Panels
from ..models.rbm_trainable import TrainableRBM, weighted_states
from ..models.reference import Reference
from ..models.target import GradientSums, WeightedChains
from ..settings.training import TrainSettings
from .batches import Batches, TrainingRows
from .fast_weights import FastWeights
from .gradient_terms import GradientTerms
from .learner import DataTermPlace, LearnerReport
from .monitor import Probe
from .optimiser import Optimiser, OptimiserState
from .principal_directions import ROWS_FOR_HIDDEN, are_due


class RBMLearner:
    """Implements `Learner`.

    `rates` are the means of the data's bits.
    """

    def __init__(
        self,
        settings: TrainSettings,
        threads: Threads,
        state: OptimiserState,
        reference: Reference,
        rows: TrainingRows,
        rates: Array,
        probes: tuple[Probe, ...],
        place: DataTermPlace,
    ) -> None:
        self.overflowed, self._preconditions = False, settings.optimiser == "preconditioned"
        self._reference, self._probes, self._threads = reference, probes, threads
        self._batches, self._place = Batches(rows, settings), place
        data = rows.data
        self._optimiser = Optimiser(state, settings, data.coding, rates, threads)
        self._gradient = Panels.zeros(data.coding.n_bits, settings.n_hidden, np.int32)
        self._fast = None
        if settings.fast_learning_rate is not None:
            self._fast = FastWeights(state, settings, data.coding, rates, threads)
        self._refresh_targets(None)
        self._terms = GradientTerms(self._batches, self._gradient, threads, place)

    @property
    def sampled(self) -> TrainableRBM:
        return self._sampled

    def keep_model_in(self, zeros_like: Callable[[Array], Array]) -> None:
        self._optimiser.rounded = zeros_like(self._optimiser.rounded)

    def begin(self, step: int) -> None:
        self._terms.begin(step, self._target)

    def during_sweeps(self, step: int) -> None:
        self._terms.during_sweeps()

    def minibatch(self, step: int, count: int) -> Array:
        # An epoch's last minibatch may be short, and is then repeated to the full size.
        return self._batches.at(step).visible.take(range(count), 0, mode="wrap")

    def rows_to_share(self, step: int) -> Array | None:
        is_shared = self._place is DataTermPlace.ON_THE_WORKERS
        return self._batches.at(step).visible if is_shared else None

    def ascend(
        self, step: int, chains: Sequence[WeightedChains], sums: Sequence[GradientSums]
    ) -> None:
        on_data = self._terms.finish(self._sampled, weighted_states(self._sampled, chains))
        for pairs, units, on_their_rows in sums:
            pairs = pairs.reshape(self._gradient.pairs.shape)
            self._gradient.add(replace(self._gradient, pairs=pairs, units=units))
            on_data += on_their_rows
        epoch = step // self._batches.per_epoch
        if self._preconditions and are_due(step):
            rows = self._probes[0].some_rows(ROWS_FOR_HIDDEN, 0)
            means = self._optimiser.parameters.hidden_means(rows, self._threads)
            self._optimiser.refresh_directions(means)
        if self._fast is not None:
            self._fast.step(self._gradient, on_data)
        rounded = self._optimiser.step(self._gradient, on_data, epoch, 1 / self._target.quantum)
        try:
            self._refresh_targets(rounded)
        except FieldOverflowError:
            self.overflowed = True

    def report(self, end_of_epoch: bool) -> LearnerReport:
        state, target = self._optimiser.state(), self._target
        if self._fast is not None:
            state = replace(state, fast=self._fast.state())
        if not end_of_epoch or self.overflowed:
            return LearnerReport(state, self.overflowed)
        if state.average is not None:
            target = self._target_of(self._optimiser.result)
        fits, rates = zip(*(x.measure(target, self._threads) for x in self._probes), strict=True)
        return LearnerReport(state, self.overflowed, fits, rates[0])

    def _refresh_targets(self, rounded: RoundedWeights | None) -> None:
        """Bring up to date the model, and the one that the chains sample."""
        parameters = self._optimiser.parameters
        self._target = self._sampled = self._target_of(parameters, rounded)
        if self._fast is not None:
            self._sampled = self._target_of(self._fast.added_to(parameters))

    def _target_of(self, parameters: Panels, rounded: RoundedWeights | None = None) -> TrainableRBM:
        return TrainableRBM.from_parameters(parameters, self._reference, self._threads, rounded)
