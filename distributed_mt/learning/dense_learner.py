"""The parameters of an RBM with continuous units in training."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..models.dense_rbm import DenseRBM
from ..models.dense_statistics import DenseStatistics
from ..models.reference import Reference
from ..models.target import GradientSums, WeightedChains
from ..settings.training import TrainSettings
from .batches import Batches, TrainingRows
from .coordinates import Coordinates
from .dense_optimiser import DenseOptimiser
from .learner import DataTermPlace, LearnerReport
from .leverage import damped_weights, stretched_means
from .monitor import Probe
from .optimiser import OptimiserState
from .principal_directions import ROWS_FOR_HIDDEN, are_due

_MAX_PARAMETER = 1e6


class DenseLearner:
    """Implements `Learner`, with the arguments of `RBMLearner` and the run's `coordinates`."""

    def __init__(
        self, settings: TrainSettings, threads: Threads, coordinates: Coordinates,
        state: OptimiserState, reference: Reference, rows: TrainingRows, rates: Array,
        probes: tuple[Probe, ...], place: DataTermPlace,
    ) -> None:  # fmt: skip
        self.overflowed, self._preconditions = False, settings.optimiser == "preconditioned"
        self._coordinates, self._reference, self._probes = coordinates, reference, probes
        self._batches, self._threads = Batches(rows, settings), threads
        self._damps = self._preconditions and coordinates.coding.is_continuous
        self._place = DataTermPlace.WITH_THE_CHAINS if self._damps else place
        self._optimiser = DenseOptimiser(state, settings, coordinates, rates, threads)
        self._statistics = DenseStatistics(threads)
        self._refresh_target()

    @property
    def sampled(self) -> DenseRBM:
        return self._target

    def keep_model_in(self, zeros_like: Callable[[Array], Array]) -> None:
        pass  # each step's model is new

    def begin(self, step: int) -> None:
        pass

    def during_sweeps(self, step: int) -> None:
        if self._place is DataTermPlace.DURING_THE_SWEEPS:
            batch = self._batches.at(step).visible
            no_chains = WeightedChains.join([], batch)
            self._statistics.add(self._target, no_chains, batch, range(len(batch)))

    def minibatch(self, step: int, count: int) -> Array:
        return self._batches.at(step).visible.take(range(count), 0, mode="wrap")

    def rows_to_share(self, step: int) -> Array | None:
        is_shared = self._place is DataTermPlace.ON_THE_WORKERS
        return self._batches.at(step).visible if is_shared else None

    def ascend(
        self, step: int, chains: Sequence[WeightedChains], sums: Sequence[GradientSums]
    ) -> None:
        batch = self._batches.at(step).visible
        is_due = self._place is DataTermPlace.WITH_THE_CHAINS and not self._damps
        rows = range(len(batch) if is_due else 0)
        if self._damps:
            weights = damped_weights(*self._both_layers(batch))
            chains = [*chains, WeightedChains(batch, weights, np.full(len(batch), 0.5))]
        self._statistics.add(self._target, WeightedChains.join(chains, batch), batch, rows)
        total = self._statistics.collect()
        for part in sums:
            for ours, theirs in zip(total, part, strict=True):
                ours += theirs.reshape(ours.shape)
        if self._preconditions and are_due(step):
            some = self._probes[0].some_rows(ROWS_FOR_HIDDEN, 0)
            self._optimiser.refresh_directions(
                stretched_means(*self._both_layers(some)) if self._damps else self._means(some)
            )
        with np.errstate(all="ignore"):
            self._optimiser.ascend(total, step // self._batches.per_epoch)
        others = (self._optimiser.parameters.units, self._optimiser.shapes)
        self.overflowed = not all(np.abs(x).max() < _MAX_PARAMETER for x in others)
        if not self.overflowed:
            self._refresh_target()

    def report(self, end_of_epoch: bool) -> LearnerReport:
        optimiser, state = self._optimiser, self._optimiser.state()
        if not end_of_epoch or self.overflowed:
            return LearnerReport(state, self.overflowed)
        target = self._coordinates.dense_target(
            optimiser.result, optimiser.result_shapes, self._reference
        )
        fits, rates = zip(*(x.measure(target, self._threads) for x in self._probes), strict=True)
        return LearnerReport(state, False, fits, rates[0])

    def _means(self, rows: Array) -> Array:
        return np.ascontiguousarray(self._target.moments(rows)[:, 0])

    def _both_layers(self, rows: Array) -> tuple[Array, Array]:
        return self._coordinates.standardised(rows), self._means(rows)

    def _refresh_target(self) -> None:
        parameters, shapes = self._optimiser.parameters, self._optimiser.shapes
        self._target = self._coordinates.dense_target(parameters, shapes, self._reference)
