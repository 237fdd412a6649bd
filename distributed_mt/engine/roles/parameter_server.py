"""The role that learns."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...data import Data
from ...kernels.jit import Array
from ...kernels.threads import Threads
from ...learning.batches import Batches
from ...learning.fast_weights import FastWeights
from ...learning.monitor import Fit, Probe
from ...learning.optimiser import Optimiser, OptimiserState
from ...models.fixed_point import FieldOverflowError
from ...models.parameters import Panels
from ...models.rbm_statistics import Accumulator, Factors
from ...models.rbm_target import RBMTarget, Rounded
from ...models.reference import Reference
from ...results.timing import Stopwatch, Timing
from ...settings.training import TrainSettings
from ...tempering.methods import method_named
from .data_term import DataTerm
from .messages import Dealt, Lesson


@dataclass(frozen=True, eq=False)
class ServerReport:
    """From the parameter server to the driver.

    Attributes:
        overflowed: Whether the parameters outgrew what can be sampled. Learning stopped there.
        fits: Of the training data and of any validation data, at the end of an epoch.
        hidden_rates: The hidden units' means on the training data, likewise.
    """

    optimiser: OptimiserState
    overflowed: bool
    fits: tuple[Fit, ...] = ()
    hidden_rates: Array | None = None


class ParameterServer:
    """Adds the data term to the chains' weighted statistics (eq. 2), and updates the model.

    Steps must come in order, after a first `lesson`. `rates` are the means of the data's bits, and
    `remote` says whether the chains are in other processes.
    """

    def __init__(
        self,
        settings: TrainSettings,
        state: OptimiserState,
        reference: Reference,
        data: Data,
        rates: Array,
        probes: tuple[Probe, ...],
        threads: Threads,
        remote: bool,
    ) -> None:
        self._settings = settings
        self._reference = reference
        self._probes = probes
        self._threads = threads
        self._batches = Batches(data, settings)
        self._optimiser = Optimiser(state, settings, data.coding, rates, threads)
        self._accumulator = Accumulator(data.coding.n_bits, settings.n_hidden, threads)
        self._gradient = Panels.zeros(data.coding.n_bits, settings.n_hidden, np.int32)
        self._fast = None
        if settings.fast_learning_rate is not None:
            self._fast = FastWeights(state, settings, data.coding, rates, threads)
        self._sends_rows = method_named(settings.method, settings.pairing).starts_from_data
        self._round(None)
        self._overflowed = False
        self._updating = Stopwatch()
        self._data_term = DataTerm(self._batches, self._gradient, threads, remote=remote)

    def lesson(self, step: int) -> Lesson:
        """Begin a step, and return what the chains need for it."""
        if not self._overflowed:
            self._data_term.begin(step, self._target)
        if not self._sends_rows:
            return Lesson(self._sampled)
        # An epoch's last minibatch may be short, and is then repeated to the usual size.
        count = min(self._settings.n_chains, self._settings.batch_size)
        return Lesson(
            self._sampled, self._batches.at(step).visible.take(range(count), 0, mode="wrap")
        )

    def update(self, step: int, *model_term: Dealt | Panels) -> Lesson:
        """Make a step's update, and return the next step's lesson.

        The model term arrives as weighted chains, as sums of their statistics, or as both.
        """
        if self._overflowed:
            return self.lesson(step + 1)
        with self._updating:
            factors = [
                part.factors(step, self._settings, self._target.n_visible)
                for part in model_term
                if isinstance(part, Dealt)
            ]
            on_data, epoch = self._data_term.finish(), step // self._batches.per_epoch
            if factors:
                self._accumulator.add(self._sampled, Factors.join(factors), self._gradient)
            for part in model_term:
                if isinstance(part, Panels):
                    self._gradient.add(part)
            if self._fast is not None:
                self._fast.step(self._gradient, on_data)
            rounded = self._optimiser.step(self._gradient, on_data, epoch, 1 / self._target.quantum)
            try:
                self._round(rounded)
            except FieldOverflowError:
                self._overflowed = True
            return self.lesson(step + 1)

    def report(self, end_of_epoch: bool) -> ServerReport:
        """What the server remembers, and at the end of an epoch how well the model fits."""
        with self._updating:
            state, target = self._optimiser.state(), self._target
            if self._fast is not None:
                state = replace(state, fast=self._fast.state())
            if not end_of_epoch or self._overflowed:
                return ServerReport(state, self._overflowed)
            if state.average is not None:
                result = self._optimiser.result
                target = RBMTarget.from_parameters(result, self._reference, self._threads)
            fits = tuple(probe.fit(target, self._threads) for probe in self._probes)
            rates = self._probes[0].hidden_rates(target, self._threads)
            return ServerReport(state, self._overflowed, fits, rates)

    def busy(self) -> Timing:
        """The time spent working since the last call."""
        return Timing(update=self._updating.collect())

    def _round(self, ready: Rounded | None) -> None:
        """Bring up to date the model, and the one that the chains sample."""
        parameters, rest = self._optimiser.parameters, (self._reference, self._threads)
        self._target = self._sampled = RBMTarget.from_parameters(parameters, *rest, ready)
        if self._fast is not None:
            self._sampled = RBMTarget.from_parameters(self._fast.added_to(parameters), *rest)
