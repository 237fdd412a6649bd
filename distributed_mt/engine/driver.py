"""Drives a job to its end, whatever happens to the workers.

The job advances in segments of a second or more, and after each the driver holds its whole state.
Random numbers are keyed by step, so there is one way to recover from any loss: host the roles
again on what is left, and go on from that state.
"""

from __future__ import annotations

import contextlib
import logging
import time
from typing import Protocol

from ..errors import ClusterError
from ..kernels.jit import load_kernels
from ..kernels.threads import Threads
from ..runtime.base import ClusterFullError, Demand, Runtime, WorkerLostError
from ..runtime.in_process import InProcess
from ..runtime.opening import open_runtime
from ..runtime.placement import Placement
from ..signals import termination_as_interrupt, uninterrupted
from .progress import Progress, long_wait

_log = logging.getLogger("distributed_mt")

MAX_FAILURES = 5
"""Failures in a row, with no step gained between them, after which a job is given up."""
MAX_RESTARTS = 30
"""The limit on failures that each gain some steps, but never `_HEALTHY_SECONDS` of running."""
_HEALTHY_SECONDS = 60.0


class Job(Protocol):
    """A computation in numbered steps."""

    label: str
    steps: range
    """All of its steps, those of earlier attempts included."""
    n_chains: int
    checkpoint_every: float

    @property
    def step(self) -> int:
        """The first step that has not been made."""

    def next_stop(self) -> int:
        """The step before which the next segment must end. `step` itself when the job is over."""

    def demand(self, layout: str) -> Demand:
        """How many workers the job can use."""

    def launch(self, runtime: Runtime, layout: str) -> None:
        """Host the roles as of `step`, on the runtime's workers."""

    def advance(self, steps: range) -> bool:
        """Make some steps. The state then moves on all at once, or else stays as it was.

        Returns whether the roles are now out of date, as they are after tuning.
        """

    def progress_note(self) -> str:
        """A few words for the progress bar."""

    def save_progress(self) -> None:
        """Store whatever is due between two segments."""

    def finish(self) -> None:
        """Store the job, which has come to its end."""

    def abort(self, error: BaseException) -> None:
        """Store what can be stored of the job, which `error` has ended."""


def segment_seconds(n_chains: int, n_actors: int) -> float:
    """How long a segment should take, for the calls and the fetched state to be a small part.

    `n_actors` counts the workers in other processes.
    """
    return (3.0 + n_actors / 10 if n_actors else 1.0) + n_chains / 100_000


def drive(job: Job, placement: Placement, *, progress: bool) -> None:
    """Run `job` until it is over. However it ends, it gets to store its state."""
    with termination_as_interrupt(), contextlib.ExitStack() as cleanup:
        try:
            if job.step < job.next_stop():
                runtime = cleanup.enter_context(contextlib.closing(open_runtime(placement)))
                _Driver(job, runtime, placement.layout, progress).run()
        except BaseException as error:
            with uninterrupted():
                job.abort(error)
            raise
        with uninterrupted():
            job.finish()


class _Driver:
    def __init__(self, job: Job, runtime: Runtime, layout: str, progress: bool) -> None:
        self._job, self._runtime, self._layout = job, runtime, layout
        self._shows_progress = progress
        self._progress: Progress | None = None
        self._failures = self._restarts = 0
        self._healthy_since = time.monotonic()
        self._failed_at: float | None = None

    def run(self) -> None:
        try:
            while self._job.step < self._job.next_stop():
                try:
                    self._attempt()
                except WorkerLostError as loss:
                    self._count_failure(loss)
                except ClusterFullError as full:
                    _log.warning(
                        "The cluster has no CPU free, so this runs on the %d that its Ray task or "
                        "actor holds. To wait for workers instead, give n_workers.", full.n_cpus,
                    )  # fmt: skip
                    self._runtime = InProcess(Threads(full.n_cpus))
        finally:
            if self._progress is not None:
                self._progress.close()

    def _attempt(self) -> None:
        """Allocate workers, and advance until the job is over or the cluster has grown."""
        job = self._job
        with long_wait("Compiling kernels"):
            load_kernels()
        self._runtime.allocate(job.demand(self._layout))
        self._launch()
        self._save_progress()
        if self._progress is None:
            done = job.step - job.steps.start
            self._progress = Progress(job.label, done, len(job.steps), shown=self._shows_progress)
        length, n_actors = 1, len(self._runtime.worker_nodes) if self._runtime.remote else 0
        seconds = min(segment_seconds(job.n_chains, n_actors), job.checkpoint_every)
        while job.step < (stop := job.next_stop()):
            steps, began = range(job.step, min(stop, job.step + length)), time.monotonic()
            is_outdated = job.advance(steps)
            steps_per_second = len(steps) / max(time.monotonic() - began, 1e-6)
            length = max(1, min(8 * length, int(steps_per_second * seconds)))
            self._note_success()
            self._progress.update(job.step - job.steps.start, job.progress_note())
            self._save_progress()
            if job.step < job.steps.stop and self._runtime.has_grown():
                _log.warning("The cluster has more room; spreading out from step %d.", job.step)
                return
            if is_outdated and job.step < job.next_stop():
                self._launch()

    def _launch(self) -> None:
        with self._runtime.hosting():
            self._job.launch(self._runtime, self._layout)

    def _save_progress(self) -> None:
        with uninterrupted():
            self._job.save_progress()

    def _count_failure(self, loss: WorkerLostError) -> None:
        self._failures += 1
        self._failed_at = self._failed_at or time.monotonic()
        healthy_for = time.monotonic() - self._healthy_since if self._failures == 1 else 0
        self._restarts = 1 if healthy_for > _HEALTHY_SECONDS else self._restarts + 1
        if self._failures >= MAX_FAILURES or self._restarts >= MAX_RESTARTS:
            raise ClusterError(
                f"giving up at step {self._job.step} after {self._restarts} failures in a row, "
                f"the last because {loss}"
            ) from loss.__cause__
        _log.warning("Starting again from step %d, because %s.", self._job.step, loss)

    def _note_success(self) -> None:
        if self._failed_at is not None:
            _log.warning("Recovered after %.1f s.", time.monotonic() - self._failed_at)
            self._healthy_since = time.monotonic()
        self._failures, self._failed_at = 0, None
