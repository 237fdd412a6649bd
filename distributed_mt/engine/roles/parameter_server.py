"""The role that learns."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...kernels.threads import Threads
from ...learning.learner import Learner, LearnerReport
from ...models.target import GradientSums
from ...results.timing import Stopwatch, Timing
from ...settings.training import TrainSettings
from ...tempering.methods import method_named
from .messages import Broadcast, Exchanged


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
        self._updating = Stopwatch()

    def broadcast(self, step: int) -> Broadcast:
        """Begin a step, and return what the chains need for it."""
        learner, settings = self._learner, self._settings
        if not learner.overflowed:
            learner.begin(step)
        if not self._sends_rows:
            return Broadcast(learner.sampled)
        rows = learner.minibatch(step, min(settings.n_chains, settings.batch_size))
        return Broadcast(learner.sampled, rows)

    def update(self, step: int, *model_term: Exchanged | GradientSums) -> Broadcast:
        """Make a step's update, and return the next step's broadcast.

        The model term arrives as weighted chains, or as sums of their statistics.
        """
        learner = self._learner
        if learner.overflowed:
            return self.broadcast(step + 1)
        with self._updating:
            chains = [
                part.weighted(step, self._settings)
                for part in model_term
                if isinstance(part, Exchanged)
            ]
            gradient = learner.gradient(chains)
            for part in model_term:
                if not isinstance(part, Exchanged):
                    gradient.add(part)
            learner.ascend(step)
            return self.broadcast(step + 1)

    def report(self, end_of_epoch: bool) -> LearnerReport:
        """What the learner remembers, and at the end of an epoch how well the model fits."""
        with self._updating:
            return self._learner.report(end_of_epoch)

    def busy(self) -> Timing:
        """The time spent working since the last call."""
        return Timing(update=self._updating.collect())
