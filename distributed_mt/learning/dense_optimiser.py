"""Gradient ascent for continuous units, which have shapes as well as weights and biases."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..kernels.bits import SHARE
from ..kernels.dense import PAIR_UNIT
from ..kernels.gradient import ONE
from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..models.dense_visible import SUMS_SPREAD
from ..models.parameters import Panels, padded_units
from ..models.target import GradientSums
from ..settings.training import TrainSettings
from .coordinates import Coordinates
from .gain import excess_gain
from .optimiser import Optimiser, OptimiserState

MAX_PRECISION = 400.0
"""A visible unit's variance given the hidden ones stays above 1 / this of its column's."""

_MAX_SLOPE = 1.0  # a larger gradient is clipped, and then fits the optimiser's integers
_MAX_SHAPE_STEP, _MAX_INPUT_CHANGE = 0.05, 3.0
_PRECISION_RATE, _SIDE_RATE, _GAUGE_RATE = 0.3, 0.1, 0.05
_MAX_ASYMMETRY = 16.0  # of the precisions on the two sides


class DenseOptimiser(Optimiser):
    """The weights and biases move as in `Optimiser`, and the shapes by plain, scaled steps.

    A continuous hidden unit's scale is a gauge, and is kept where its variance on the data is 1.
    """

    _max_hidden_scale = 8.0  # units that are seldom on vary little, and need longer steps

    def __init__(
        self, state: OptimiserState, settings: TrainSettings, coordinates: Coordinates,
        rates: Array, threads: Threads,
    ) -> None:  # fmt: skip
        coding = coordinates.coding
        super().__init__(
            state, settings, coding, 0 * rates if coding.is_continuous else rates, threads
        )
        self._coordinates, self.shapes = coordinates, state.parameters[3].copy()
        self._precision, self._hidden_shapes = coordinates.split(self.shapes)
        self._mean_shapes = None if state.average is None else state.average[3].copy()
        self._stretched = state.stretched
        variance = coding.n_units if coding.is_continuous else (rates * (1 - rates)).sum()
        self._row_length = math.sqrt(variance)
        self._gradient = Panels.zeros(coding.n_bits, settings.n_hidden, np.int32)

    @property
    def result_shapes(self) -> Array:
        """The shapes that go with `result`."""
        return self.shapes if self._mean_shapes is None else self._mean_shapes

    def ascend(self, sums: GradientSums, epoch: int) -> None:
        """Take a step, given the `DenseStatistics` of the data less those of the chains."""
        settings, n_hidden = self._settings, self.parameters.n_hidden
        pace = self._rate_factor * settings.rate_in(epoch) / settings.learning_rate
        pace *= min(1.0, settings.learning_rate / 0.01)
        pairs, visible, hidden = sums[0].reshape(self._gradient.pairs.shape), *sums[1:]
        on_data, moments = (x.reshape(4, -1) / SHARE for x in (hidden[1], hidden[1] - hidden[0]))
        slopes, growth = (visible[1] - visible[0]) / SHARE, None
        if self._coding.is_continuous:
            pairs, slopes, growth = self._standardised(pairs, slopes, moments[0])
        if len(self._hidden_shapes):
            trusted = self._trusted_share(pairs, settings.rate_in(epoch) * self._rate_factor)
            if trusted < 1:
                pairs, slopes, moments = (trusted * x for x in (pairs, slopes, moments))
        limit = int(_MAX_SLOPE * PAIR_UNIT)
        np.clip(pairs, -limit, limit, out=self._gradient.pairs, casting="unsafe")
        self._gradient.pairs[...] *= ONE // PAIR_UNIT
        units = padded_units(slopes[: self._coding.n_bits], moments[0, :n_hidden], 0.0)
        self._gradient.units[:] = ONE * units.clip(-_MAX_SLOPE, _MAX_SLOPE)
        self.move(self._gradient, hidden[1, : on_data.shape[1]] // (SHARE // ONE), epoch, 0.0)
        if growth is not None:
            self._sharpen(_factors(_PRECISION_RATE * pace * growth))
        if len(self._hidden_shapes) > 1:
            self._move_sides(moments[:, :n_hidden], _SIDE_RATE * pace)
        if len(self._hidden_shapes):
            variances = (on_data[1] - np.square(on_data[0]))[:n_hidden]
            self._rescale(_factors(_GAUGE_RATE * pace * (variances - 1) / (variances + 1)))
            if self._coding.is_continuous:
                self._keep_normalisable(on_data[0, :n_hidden])
        if (share := self._update_average(epoch)) is None:
            self._mean_shapes = None
        else:
            mean = self.result_shapes
            self._mean_shapes = mean + np.float32(share) * (self.shapes - mean)

    def state(self) -> OptimiserState:
        state = super().state()
        return replace(
            state,
            parameters=(*state.parameters, self.shapes.copy()),
            average=state.average and (*state.average, self.result_shapes.copy()),
            stretched=self._stretched,
        )

    def _trusted_share(self, pairs: Array, rate: float) -> float:
        """The share of a step that changes no hidden unit's input by too much.

        A continuous unit's gradient has no bound, so one step that overshoots would feed the next.
        """
        longest = np.sqrt(np.square(pairs, dtype=np.float32).sum(axis=1).max()) / PAIR_UNIT
        rate *= 1 if self._directions is None else self._max_hidden_scale
        change = rate * float(longest) * self._row_length
        return _MAX_INPUT_CHANGE / max(change, _MAX_INPUT_CHANGE)

    def _standardised(
        self, pairs: Array, slopes: Array, hidden: Array
    ) -> tuple[Array, Array, Array]:
        """The gradients of the weights, of the visible biases, and of the log precisions.

        The sums are of the target's features, which are (standardised value - centre) / spread.
        """
        parameters, count, by_row = self.parameters, len(self._precision), self.parameters.by_row
        bias = parameters.biases()[0]
        centres, spreads = bias / self._precision, 1 / np.sqrt(self._precision)
        first, second = slopes.reshape(2, -1)[:, :count] * [[SUMS_SPREAD], [SUMS_SPREAD**2]]
        by_column = (PAIR_UNIT * hidden).astype(np.float32).reshape(len(pairs), 1, -1)
        pairs = pairs.astype(np.float32) * by_row(spreads) + by_column * by_row(centres)
        coupling = (pairs * parameters.pairs).sum(axis=2).sum(axis=0)[:count] / PAIR_UNIT
        return pairs, spreads * first, (coupling - bias * spreads * first - second) / 2

    def _sharpen(self, factors: Array) -> None:
        """Multiply the visible precisions, by shrinking the units about their columns' means.

        That leaves p(h) as it is, which any other way would change steeply.
        """
        factors = np.minimum(factors, MAX_PRECISION / self._precision)
        self._precision *= factors
        factors = np.sqrt(factors)
        self.parameters.pairs[...] *= self.parameters.by_row(factors)
        self.parameters.biases()[0][...] *= factors

    def _move_sides(self, moments: Array, rate: float) -> None:
        """Move the two sides' biases apart or together, and likewise their precisions."""
        (above, gap, below), (mean, square, low, low_square) = self._hidden_shapes, moments
        change = (
            (rate * (mean - 2 * low)).clip(-_MAX_SHAPE_STEP, _MAX_SHAPE_STEP).astype(np.float32)
        )
        self.parameters.biases()[1][...] += change
        gap += 2 * change
        slope = (below * low_square - above * (square - low_square)) / 2
        ratio = above / below
        factors = _factors(rate * slope / 4)
        factors = factors.clip(np.sqrt(1 / _MAX_ASYMMETRY / ratio), np.sqrt(_MAX_ASYMMETRY / ratio))
        above *= factors
        below /= factors

    def _rescale(self, factors: Array) -> None:
        """Divide the hidden units by `factors`, which leaves p(v) as it is."""
        self.parameters.pairs[...] *= self.parameters.by_column(factors)
        self.parameters.biases()[1][...] *= factors
        self._centres[self._split : self._split + len(factors)] /= factors
        self._hidden_shapes[:] *= factors
        self._hidden_shapes[::2] *= factors

    def _keep_normalisable(self, means: Array) -> None:
        """Shrink the weights if a sweep would stretch some direction, as Z is then infinite.

        A rectified unit is counted as if it were always on, so the bound is safe but not tight.
        The visible units keep the inputs that they get from the hidden units' `means`.
        """
        parameters, (n_panels, n_rows, _) = self.parameters, self.parameters.pairs.shape
        rows = parameters.by_row(1 / np.sqrt(self._precision))
        scales = rows * parameters.by_column(1 / np.sqrt(self._hidden_shapes[::2].min(axis=0)))
        weights = (parameters.pairs * scales).swapaxes(0, 1).reshape(n_rows, -1)
        excess, self._stretched = excess_gain(weights, self._stretched, self._threads)
        if excess is not None:
            excess = excess.reshape(n_rows, n_panels, -1).swapaxes(0, 1)
            excess /= np.where(scales > 0, scales, 1)
            parameters.pairs[...] -= excess
            inputs = (excess * parameters.by_column(means)).sum(axis=2).sum(axis=0)
            parameters.biases()[0][...] += inputs[: len(self._precision)]


def _factors(steps: Array) -> Array:
    """About exp(`steps`), for short steps, with no function that differs between machines."""
    steps = steps.clip(-_MAX_SHAPE_STEP, _MAX_SHAPE_STEP)
    return ((2 + steps) / (2 - steps)).astype(np.float32)
