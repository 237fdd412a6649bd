"""What the roles send each other."""

from __future__ import annotations

from dataclasses import dataclass

from ...kernels import philox
from ...kernels.bits import words
from ...kernels.jit import Array
from ...models.rbm_statistics import Factors
from ...models.rbm_target import RBMTarget
from ...results.recording import Recording
from ...settings.chains import ChainSettings
from ...tempering.diagnostics import Diagnostics
from ...tempering.gaps import Gaps
from ...tempering.state import ChainState


@dataclass(frozen=True)
class Slots:
    """A rectangle of chains: some ladders, at some adjacent temperatures."""

    ladders: range
    temperatures: range

    def __len__(self) -> int:
        return len(self.ladders) * len(self.temperatures)

    def streams(self) -> Array:
        """Each chain's random stream, ladders varying slowest."""
        return philox.streams(self.ladders, self.temperatures)


@dataclass(frozen=True, eq=False)
class Swept:
    """From a replica group to its coordinator.

    Attributes:
        states: (ladder, temperature, word).
        energies: (ladder, temperature), their energy U.
        accepted: How many of their tempered transitions were accepted, if they make any.
    """

    states: Array
    energies: Array
    accepted: int | None = None


@dataclass(frozen=True, eq=False)
class Lesson:
    """From the parameter server to the replica groups: what the next step is to sample.

    Attributes:
        rows: (row, word), that step's minibatch, for a method that starts from it.
    """

    target: RBMTarget
    rows: Array | None = None


@dataclass(frozen=True, eq=False)
class Dealt:
    """From a coordinator to a replica group: the chains that the exchanges put in its slots.

    Attributes:
        states: (ladder, temperature, word).
        sources: (ladder, temperature), the temperature that each came from.
        weights: (ladder, temperature), each one's weight within its ladder.
    """

    slots: Slots
    states: Array
    sources: Array
    weights: Array

    def factors(self, step: int, settings: ChainSettings, n_visible: int) -> Factors:
        """These chains' part of the gradient's model term, which counts negatively."""
        visible = self.states[:, :, : words(n_visible)].reshape(len(self.slots), -1)
        dither = philox.uniforms(settings.seed, philox.ROUNDING, step, self.slots.streams(), 1)
        return Factors.of(visible, self.weights.reshape(-1) / -settings.n_ladders, dither[:, 0])


@dataclass(frozen=True, eq=False)
class LadderReport:
    """From a coordinator to the driver: its ladders now, and what they did since it last asked."""

    state: ChainState
    diagnostics: Diagnostics
    gaps: Gaps
    recording: Recording | None
