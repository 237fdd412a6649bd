"""The role that learns."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...kernels.jit import Array
from ...kernels.threads import Threads
from ...learning.learner import Learner, LearnerReport
from ...models.target import GradientSums, WeightedChains
from ...results.timing import Stopwatch, Timing
from ...settings.training import TrainSettings
from ...tempering.methods import method_named
from .messages import Broadcast


class ParameterServer:
    """Adds the chains' weighted statistics to the data term (eq. 2), and updates the model.

    Steps must come in order, after a first `broadcast`. The learner is built here, in the server's
    own process, as `learner(settings, threads, *arguments)`.
    """

    def __init__(
        self,
        settings: TrainSettings,
        threads: Threads,
        learner: Callable[..., Learner],
        *arguments: Any,
    ) -> None:
        self._settings = settings
        self._learner = learner(settings, threads, *arguments)
        self._sends_rows = method_named(settings.method, settings.pairing).starts_from_data
        self._updating, self._ahead = Stopwatch(), Stopwatch()

    def keep_model_in(self, zeros_like: Callable[[Array], Array]) -> None:
        """Let each update write the model to memory from which it is sent without a copy."""
        self._learner.keep_model_in(zeros_like)

    def broadcast(self, step: int) -> Broadcast:
        """Begin a step, and return what the chains need for it."""
        learner, settings = self._learner, self._settings
        if not learner.overflowed:
            learner.begin(step)
        n_rows = min(settings.n_chains, settings.batch_size)
        rows = learner.minibatch(step, n_rows) if self._sends_rows else None
        return Broadcast(learner.sampled, rows, learner.rows_to_share(step))

    def during_sweeps(self, step: int) -> None:
        """Work ahead on a step's update, once its broadcast is on the way to other processes."""
        if not self._learner.overflowed:
            with self._ahead:
                self._learner.during_sweeps(step)

    def update(self, step: int, *terms: WeightedChains | GradientSums) -> Broadcast:
        """Make a step's update, and return the next step's broadcast.

        The model term arrives as weighted chains, or as sums of their statistics.
        """
        if self._learner.overflowed:
            return self.broadcast(step + 1)
        with self._updating:
            chains = [term for term in terms if isinstance(term, WeightedChains)]
            sums = [term for term in terms if not isinstance(term, WeightedChains)]
            self._learner.ascend(step, chains, sums)
            return self.broadcast(step + 1)

    def report(self, end_of_epoch: bool) -> LearnerReport:
        """What the learner remembers, and at the end of an epoch how well the model fits."""
        with self._updating:
            return self._learner.report(end_of_epoch)

    def busy(self) -> Timing:
        """The time spent working since the last call."""
        return Timing(update=self._updating.collect())

    def seconds_ahead(self) -> float:
        """The time spent in `during_sweeps` since the last call, which `busy` leaves out."""
        return self._ahead.collect()
