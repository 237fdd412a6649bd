"""What the roles send each other."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from ...kernels import philox
from ...kernels.jit import Array
from ...learning.learner import LearnerReport
from ...models.target import TrainableTarget, WeightedChains
from ...results.recording import Recording
from ...results.timing import Timing
from ...settings.chains import ChainSettings
from ...tempering.diagnostics import Diagnostics
from ...tempering.gaps import Gaps
from ...tempering.moves import Move
from ...tempering.paths.path import Path
from ...tempering.state import ChainState


@dataclass(frozen=True, eq=False)
class Sampler:
    """What every role of a run is told: how its chains move, and along which path.

    Attributes:
        cache_bytes: What a worker may spend on caches.
        ceilings: Energies under which the cold draws are counted, as in `Phases`.
    """

    settings: ChainSettings
    path: Path
    move: Move
    cache_bytes: int = 0
    ceilings: tuple[float, ...] = ()


@dataclass(frozen=True)
class Slots:
    """A rectangle of chains: some ladders, at some adjacent temperatures."""

    ladders: range
    temperatures: range

    def __len__(self) -> int:
        return len(self.ladders) * len(self.temperatures)

    def streams(self) -> Array:
        """Each chain's random stream, ladders varying slowest."""
        return self._streams

    @cached_property
    def _streams(self) -> Array:
        return philox.streams(self.ladders, self.temperatures)


@dataclass(frozen=True, eq=False)
class Swept:
    """From a replica group to its coordinator.

    Attributes:
        states: (ladder, temperature, ...).
        scores: (ladder, temperature, ...), as the path gives them.
        accepted: How many of their tempered transitions were accepted, if they make any.
    """

    states: Array
    scores: Array
    accepted: int | None = None


@dataclass(frozen=True, eq=False)
class Broadcast:
    """From the parameter server to the replica groups: what the next step is to sample.

    Attributes:
        rows: That step's minibatch, for a method that starts from it.
        batch: That step's whole minibatch, if the groups are to sum its statistics.
    """

    target: TrainableTarget
    rows: Array | None = None
    batch: Array | None = None


@dataclass(frozen=True, eq=False)
class Exchanged:
    """From a coordinator to a replica group: the chains that the exchanges put in its slots.

    Attributes:
        states: (ladder, temperature, ...).
        sources: (ladder, temperature), the temperature that each came from.
        weights: (ladder, temperature), each one's weight within its ladder.
    """

    slots: Slots
    states: Array
    sources: Array
    weights: Array

    def weighted(self, step: int, settings: ChainSettings) -> WeightedChains:
        """These chains' part of the gradient's model term, which counts negatively."""
        dither = philox.uniforms(settings.seed, philox.ROUNDING, step, self.slots.streams(), 1)
        weights = self.weights.reshape(-1) / -settings.n_ladders
        return WeightedChains(self.states.reshape(len(weights), -1), weights, dither[:, 0])


@dataclass(frozen=True, eq=False)
class LadderReport:
    """From a coordinator to the driver: its ladders now, and what they did since it last asked."""

    state: ChainState
    diagnostics: Diagnostics
    gaps: Gaps
    recording: Recording | None

    @classmethod
    def side_by_side(cls, reports: list[LadderReport]) -> LadderReport:
        """Merge the reports of different ladders, in order."""
        recordings = [report.recording for report in reports if report.recording is not None]
        return cls(
            ChainState.join([report.state for report in reports]),
            Diagnostics.side_by_side(report.diagnostics for report in reports),
            Gaps.total(report.gaps for report in reports),
            Recording.side_by_side(recordings) if recordings else None,
        )


@dataclass(frozen=True, eq=False)
class Outcome:
    """From some roles to the driver, after a segment: the time they worked, and their state.

    A server's seconds `ahead` began during the sweeps, and are not in its `timing`.
    """

    timing: Timing
    ladders: LadderReport | None = None
    learner: LearnerReport | None = None
    ahead: float = 0.0
