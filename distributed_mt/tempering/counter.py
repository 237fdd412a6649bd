"""Follows the chains through each step's exchanges, for the diagnostics."""

from __future__ import annotations

import numpy as np
from numba import boolean, float64, int16, int64

from ..kernels.jit import Array, kernel, reads, writes
from .diagnostics import EFFECTIVE_UNIT, WEIGHT_UNIT, Diagnostics, steps_remembered


class Counter:
    """The counts of some ladders. `from_hot` is as in `ChainState`."""

    def __init__(self, ladders: range, from_hot: Array) -> None:
        self._from_hot = np.array(from_hot, order="C")
        count = from_hot.shape[1]
        self._spare = np.empty(count, np.bool_)
        is_followed = ladders.start == 0 and count > 1
        self._ring = np.empty((steps_remembered(count) if is_followed else 0, count), np.int16)
        self._reset()

    @property
    def from_hot(self) -> Array:
        """A copy, which later steps leave alone."""
        return self._from_hot.copy()

    def count(self, sources: Array, weights: Array) -> None:
        """Add a step that ended in this `Arrangement`."""
        returns, effective = _follow(
            sources, weights, self._from_hot, self._spare, self._weight_sums, self._ring,
            self._n_steps,
        )  # fmt: skip
        self._n_steps += 1
        self._returns += returns
        self._effective_sum += effective

    def count_untempered(self) -> None:
        """Add a step of ladders with one temperature, in which every chain counts in full."""
        self._n_steps += 1
        self._effective_sum += len(self._from_hot) * EFFECTIVE_UNIT

    def collect(self, proposals: Array, swaps: Array) -> Diagnostics:
        """The counts since the last call, together with those of the exchange rule."""
        recent = np.arange(max(0, self._n_steps - len(self._ring)), self._n_steps)
        counts = Diagnostics(
            proposals, swaps, self._returns, self._n_steps, self._effective_sum,
            weight_sums=self._weight_sums, sources=self._ring.take(recent, axis=0, mode="wrap"),
        )  # fmt: skip
        self._reset()
        return counts

    def _reset(self) -> None:
        self._weight_sums = np.zeros(len(self._spare), np.int64)
        self._returns = self._n_steps = self._effective_sum = 0


@kernel(
    reads(int64, 2), reads(float64, 2), writes(boolean, 2), writes(boolean, 1), writes(int64, 1),
    writes(int16, 2), int64,
)  # fmt: skip
def _follow(
    sources: Array, weights: Array, from_hot: Array, before: Array, weight_sums: Array,
    ring: Array, step: int,
) -> tuple[int, int]:  # fmt: skip
    """Move `from_hot` with the chains. Returns the step's returns and its effective chains."""
    returns, effective, count = 0, 0, sources.shape[1]
    for ladder in range(len(sources)):
        for slot in range(count):
            before[slot] = from_hot[ladder, slot]
        squares = 0.0
        for slot in range(count):
            source, weight = sources[ladder, slot], weights[ladder, slot]
            from_hot[ladder, slot] = before[source]
            weight_sums[source] += int(weight * WEIGHT_UNIT + 0.5)
            squares += weight * weight
        effective += int(EFFECTIVE_UNIT / squares + 0.5)
        returns += int(from_hot[ladder, 0])
        from_hot[ladder, 0], from_hot[ladder, count - 1] = False, True
    if len(ring):
        for slot in range(count):
            ring[step % len(ring), slot] = sources[0, slot]
    return returns, effective
