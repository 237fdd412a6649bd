"""The gradient's data term, which needs no chains and so need not wait for them."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..models.parameters import Panels
from ..models.rbm_statistics import Accumulator, WeightedStates
from ..models.rbm_target import RBMTarget
from .batches import Batches

# In additions: up to here, one thread is done about when the caller's exchanges are.
MAX_COST_FOR_ONE_THREAD = 40_000_000


class DataTerm:
    """Adds each step's minibatch to the gradient's `sums`. Steps must come in order.

    If the chains are `remote`, that is done while they sweep. Otherwise their sweeps have all the
    threads, and it is done during their exchanges, which leave the spare threads idle.
    """

    def __init__(self, batches: Batches, sums: Panels, threads: Threads, *, remote: bool) -> None:
        self._batches, self._sums, self._threads = batches, sums, threads
        self._helper = ThreadPoolExecutor(1) if remote else None
        self._on_all, self._on_one = (
            Accumulator(sums.n_visible, sums.n_hidden, x) for x in (threads, Threads())
        )
        self._step = 0
        self._wait: Callable[[], Array] | None = None

    def begin(self, step: int, target: RBMTarget) -> None:
        """Note a step's model. The sums must be left alone until `finish`."""
        self._step, batch = step, self._batches.at(step)
        add = partial(_add, target, batch, self._sums)
        if self._helper is not None:
            self._wait = self._helper.submit(add, self._on_all).result
        elif 2 * target.chain_cost * len(batch.weights) <= MAX_COST_FOR_ONE_THREAD:
            self._wait = self._threads.later(partial(add, self._on_one))
        else:
            self._wait = partial(add, self._on_all)

    def finish(self) -> Array:
        """See the term into the sums. Returns its part of the hidden biases' gradient."""
        assert self._wait is not None
        self._batches.at(self._step + 1)  # drawn now, while another thread may be adding
        return self._wait()


def _add(target: RBMTarget, batch: WeightedStates, sums: Panels, accumulator: Accumulator) -> Array:
    accumulator.add(target, batch, sums)
    return accumulator.collect_positive()
