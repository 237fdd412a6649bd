"""Stochastic gradient ascent: plain, preconditioned or by Adam, with penalties and averaging."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..kernels.ascent import (
    Centring,
    Moments,
    UpdateRule,
    WeightStep,
    ascend_biases,
    ascend_weights,
    blend,
    move_centres,
    take_gradient,
)
from ..kernels.bits import WORD
from ..kernels.gauge import fix_gauge
from ..kernels.jit import Array
from ..kernels.memory import aligned
from ..kernels.panels import RoundedWeights, round_panels
from ..kernels.penalties import penalise_squared_l1
from ..kernels.threads import Threads
from ..layers import Layer
from ..models.parameters import Panels, padded_units
from ..settings.training import TrainSettings
from .preconditioner import Preconditioner
from .principal_directions import MAX_VARIANCE, Directions, directions_of

Arrays = tuple[Array, ...]
"""One value for each weight, visible bias and hidden bias, and perhaps the units' shapes."""

_SQUARES_RATE = 0.001  # 1 - β₂ of Adam
_CENTRES_RATE = 0.01
_AVERAGE_EVERY = 4
_MAX_COEFFICIENT = 1e30  # within float32, and enough to diverge


@dataclass(frozen=True, eq=False)
class OptimiserState:
    """All that the optimiser remembers. What the settings have no use for is None.

    Attributes:
        squares: Adam's running mean of the squared gradient.
        average: The mean of the late parameters, over `n_averaged` steps.
        hidden_centres: (hidden,), the running mean of the hidden units on the data.
        fast: The `FastWeights`.
        directions: The principal directions of the visible and of the hidden layer.
        rate_factor: The share of the scheduled rate that is used, after any backing off.
        stretched: Between continuous layers, the hidden directions that a sweep shrinks least.
    """

    parameters: Arrays
    velocity: Arrays | None = None
    squares: Arrays | None = None
    average: Arrays | None = None
    hidden_centres: Array | None = None
    n_updates: int = 0
    n_averaged: int = 0
    fast: Arrays | None = None
    directions: tuple[Directions, Directions] | None = None
    rate_factor: float = 1.0
    stretched: Array | None = None

    @property
    def result(self) -> Arrays:
        """The parameters that learning has arrived at."""
        return self.parameters if self.average is None else self.average


class Optimiser:
    """velocity ← momentum × velocity + gradient - weight_decay × weights, then a step along it.

    The gradient includes that of the L1² penalty, so every optimiser ends where that balances.
    Adam divides that step by the gradient's running root mean square. Each weight then moves
    towards 0 by rate × l1, and those of a categorical unit are shifted to sum to 0 over its states.

    A centred step is the same step in a model whose units have their means subtracted (Montavon
    and Müller). There, a change of the weights leaves the units' mean inputs as they are.
    """

    _max_hidden_scale = 1.0

    def __init__(
        self,
        state: OptimiserState,
        settings: TrainSettings,
        coding: Layer,
        visible_centres: Array,
        threads: Threads,
    ) -> None:
        self.parameters = Panels.from_arrays(*state.parameters[:3])
        self._velocity = self._stored_or_zeros(state.velocity, bool(settings.momentum))
        self._squares = self._stored_or_zeros(state.squares, settings.optimiser == "adam")
        self._average = None if state.average is None else Panels.from_arrays(*state.average[:3])
        self._n_updates, self._n_averaged = state.n_updates, state.n_averaged
        self._settings, self._coding, self._threads = settings, coding, threads
        n_panels, self._split, _ = self.parameters.pairs.shape
        hidden = np.zeros(self.parameters.n_hidden)
        hidden = hidden if state.hidden_centres is None else state.hidden_centres
        self._centres = padded_units(visible_centres, hidden, 0.0)
        self.rounded = aligned(self.parameters.pairs.shape, np.int32, zeroed=True)
        self._row_sums, row_shifts = np.zeros((2, n_panels, self._split), np.float32)
        self._column_sums, column_shifts = np.zeros((2, n_panels, WORD), np.float32)
        self._bias_gradient = np.zeros_like(self.parameters.units)
        self._centring = Centring(self._centres, row_shifts, column_shifts)
        velocity, squares = self._velocity, self._squares
        self._weight_moments = Moments(velocity.pairs.reshape(-1), squares.pairs.reshape(-1))
        self._bias_moments = Moments(velocity.units, squares.units)
        self._rate_factor, self._directions = state.rate_factor, state.directions
        self._preconditioner = state.directions and Preconditioner(*state.directions, threads)

    def refresh_directions(self, means: Array) -> None:
        """Fit the preconditioner to the hidden units' `means` on some rows, which it uses up."""
        assert self._directions is not None
        visible, previous = self._directions
        seed, most = self._settings.seed, self._max_hidden_scale
        hidden = directions_of(means, MAX_VARIANCE / most, previous, seed, self._threads)
        hidden = Directions(hidden.vectors, most * hidden.scales)
        self._directions = visible, hidden
        self._preconditioner = Preconditioner(visible, hidden, self._threads)

    def step(self, gradient: Panels, on_data: Array, epoch: int, scale: float) -> RoundedWeights:
        """Move the parameters along the int32 `gradient`, which is left at zero.

        `on_data` is the data's part of the hidden biases' gradient. Returns the new weights
        rounded at `scale`, in the array `rounded`.
        """
        rounded = self.move(gradient, on_data, epoch, scale)
        self._update_average(epoch)
        return rounded

    def move(self, gradient: Panels, on_data: Array, epoch: int, scale: float) -> RoundedWeights:
        """`step`, without the averaging. With a `scale` of 0, nothing is rounded."""
        settings, coding, split = self._settings, self._coding, self._split
        weights, biases = self.parameters.pairs, self.parameters.units
        self._n_updates += 1
        rule, slopes = self._rule(epoch), self._bias_gradient
        if settings.centred:
            move_centres(self._centres, on_data, max(_CENTRES_RATE, 1 / self._n_updates))
        if settings.l1_squared:
            self._penalise(gradient)
        if self._preconditioner is not None:
            centres = self._centres if settings.centred else np.zeros_like(self._centres)
            self._preconditioner.apply(gradient, centres)
        take_gradient(gradient.units, slopes)
        rounded = RoundedWeights(self.rounded, scale, self._row_sums, self._column_sums)
        threshold, centring = rule.l1_threshold, self._centring
        if coding.is_one_hot:  # the penalty is applied along with the gauge
            rule, unrounded = rule._replace(l1_threshold=0.0), rounded._replace(scale=0.0)

        def step_share(_: int, part: slice) -> None:
            step = WeightStep(weights, part.start, part.stop, coding.n_bits, gradient.pairs, slopes)
            ascend_weights(step, self._weight_moments, rule, centring, rounded)

        def step_in_gauge(_: int, part: slice) -> None:
            n_units, n_states = coding.n_units, coding.bits_per_unit
            for panel in range(part.start, part.stop):  # each stays in the cache for all three
                step = WeightStep(weights, panel, panel + 1, coding.n_bits, gradient.pairs, slopes)
                ascend_weights(step, self._weight_moments, rule, centring, unrounded)
                fix_gauge(weights, panel, panel + 1, n_units, n_states, threshold, centring)
                if scale:
                    round_panels(weights, panel, panel + 1, rounded)

        task = step_in_gauge if coding.is_one_hot else step_share
        self._threads.split(len(weights), task, cost=16 * WORD * split)
        ascend_biases(biases, slopes, self._bias_moments, rule, centring)
        return rounded

    def state(self) -> OptimiserState:
        """A copy of the optimiser's state."""
        settings, hidden = (
            self._settings,
            slice(self._split, self._split + self.parameters.n_hidden),
        )
        return OptimiserState(
            self.parameters.to_arrays(),
            self._velocity.to_arrays() if settings.momentum else None,
            self._squares.to_arrays() if settings.optimiser == "adam" else None,
            None if self._average is None else self._average.to_arrays(),
            self._centres[hidden].copy() if settings.centred else None,
            self._n_updates,
            self._n_averaged,
            directions=self._directions,
            rate_factor=self._rate_factor,
        )

    @property
    def result(self) -> Panels:
        """The averaged parameters if there are any, or else the latest ones."""
        return self.parameters if self._average is None else self._average

    def _penalise(self, gradient: Panels) -> None:
        weights, coding = self.parameters.pairs, self._coding
        # A spin's own weights are half those of its bit.
        factor = (
            min(self._settings.l1_squared, _MAX_COEFFICIENT) / coding.n_bits / coding.mean_span**2
        )
        self._threads.split(
            len(weights),
            lambda _, part: penalise_squared_l1(
                weights, part.start, part.stop, factor, gradient.pairs
            ),
            cost=4 * weights[0].size,
        )

    def _stored_or_zeros(self, stored: Arrays | None, is_used: bool) -> Panels:
        if stored is not None:
            return Panels.from_arrays(*stored)
        shape = (self.parameters.n_visible, self.parameters.n_hidden) if is_used else (0, 0)
        return Panels.zeros(*shape, np.float32)

    def _rule(self, epoch: int) -> UpdateRule:
        settings, count = self._settings, self._n_updates
        rate, momentum = settings.rate_in(epoch) * self._rate_factor, settings.momentum
        weight_decay = min(settings.weight_decay, _MAX_COEFFICIENT)
        l1_threshold = min(rate * settings.l1_in(epoch), _MAX_COEFFICIENT)
        squares_rate = _SQUARES_RATE if settings.optimiser == "adam" else 0.0
        velocity_correction = (1 - momentum) / (1 - momentum**count)
        squares_correction = 1 / (1 - (1 - _SQUARES_RATE) ** count)
        return UpdateRule(
            min(rate, _MAX_COEFFICIENT), momentum, weight_decay, l1_threshold,
            squares_rate, velocity_correction, squares_correction, settings.centred,
        )  # fmt: skip

    def _update_average(self, epoch: int) -> float | None:
        """Returns this step's share in the average, or None if there is no average."""
        if not self._settings.averages_in(epoch):
            self._average, self._n_averaged = None, 0  # a run that was extended starts anew
            return None
        share = 0.0
        if self._average is None:
            self._average = Panels.from_arrays(*self.parameters.to_arrays())
        elif not self._n_averaged % _AVERAGE_EVERY:
            share = 1 / (1 + self._n_averaged // _AVERAGE_EVERY)
            blend(self._average.pairs.reshape(-1), self.parameters.pairs.reshape(-1), share)
            blend(self._average.units, self.parameters.units, share)
        self._n_averaged += 1
        return share
