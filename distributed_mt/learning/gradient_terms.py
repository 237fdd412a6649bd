"""When, and on which threads, the two terms of the gradient are summed."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..models.parameters import Panels
from ..models.rbm_statistics import Accumulator, WeightedStates
from ..models.rbm_target import RBMTarget
from .batches import Batches
from .learner import DataTermPlace

# In additions: up to here, one thread is done about when the caller's exchanges are.
MAX_COST_FOR_ONE_THREAD = 40_000_000


class GradientTerms:
    """Adds each step's minibatch and chains to the gradient's `sums`. Steps must come in order.

    The minibatch need not wait for the chains. If they are remote, it is added while they sweep.
    Otherwise their sweeps have all the threads, and a small one is added during their exchanges,
    which leave the spare threads idle. Failing that, both terms share one pass over the weights.
    """

    def __init__(
        self, batches: Batches, sums: Panels, threads: Threads, place: DataTermPlace
    ) -> None:
        self._batches, self._sums, self._threads = batches, sums, threads
        self._place = place
        self._on_all, self._on_one = (
            Accumulator(sums.n_visible, sums.n_hidden, x) for x in (threads, Threads())
        )
        self._wait: Callable[[], Array] | None = None

    def begin(self, step: int, target: RBMTarget) -> None:
        """Note a step's model. The sums must be left alone until `finish`."""
        self._step, self._target, self._batch = step, target, self._batches.at(step)
        self._wait = None
        if self._place is not DataTermPlace.WITH_THE_CHAINS:
            self._wait = self._on_all.collect_positive
        elif self._threads.count > 1 and (
            2 * target.chain_cost * len(self._batch.weights) <= MAX_COST_FOR_ONE_THREAD
        ):
            add = partial(_add, target, self._batch, self._sums, self._on_one)
            self._wait = self._threads.later(add)

    def during_sweeps(self) -> None:
        """Add the minibatch, if this is the time for it, and draw the next."""
        if self._place is DataTermPlace.DURING_THE_SWEEPS:
            self._on_all.add(self._target, self._batch, self._sums)
        self._batches.at(self._step + 1)

    def finish(self, sampled: RBMTarget, chains: list[WeightedStates]) -> Array:
        """See both terms into the sums. Returns the data's part of the hidden biases' gradient."""
        if self._wait is not None:
            self._batches.at(self._step + 1)  # drawn now, while another thread may be adding
            on_data = self._wait()
        elif sampled is self._target:
            rows = WeightedStates.join([self._batch, *chains])
            self._on_all.add(sampled, rows, self._sums, after_sweep=True)
            return self._on_all.collect_positive()
        else:
            on_data = _add(self._target, self._batch, self._sums, self._on_all)
        if chains:
            self._on_all.add(sampled, WeightedStates.join(chains), self._sums, after_sweep=True)
        return on_data


def _add(target: RBMTarget, batch: WeightedStates, sums: Panels, accumulator: Accumulator) -> Array:
    accumulator.add(target, batch, sums)
    return accumulator.collect_positive()
