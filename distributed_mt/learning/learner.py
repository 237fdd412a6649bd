"""All that the parameter server knows about the parameters that it updates."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from ..kernels.jit import Array
from ..models.target import GradientSums, TrainableTarget, WeightedChains
from .monitor import Fit
from .optimiser import OptimiserState


class DataTermPlace(Enum):
    """Where and when the gradient's data term is summed. That changes no bit."""

    WITH_THE_CHAINS = auto()  # in one pass, or on a spare thread of their process
    DURING_THE_SWEEPS = auto()  # which are in other processes
    ON_THE_WORKERS = auto()


@dataclass(frozen=True, eq=False)
class LearnerReport:
    """What a learner remembers and, at the end of an epoch, how well its model fits.

    Attributes:
        overflowed: Whether the parameters outgrew what can be sampled. Learning stopped there.
        fits: Those of the training data and of any validation data.
        hidden_rates: The hidden units' means on the training data.
    """

    optimiser: OptimiserState
    overflowed: bool
    fits: tuple[Fit, ...] = ()
    hidden_rates: Array | None = None


class Learner(Protocol):
    """A model's parameters, with its data and its optimiser. Steps come in order."""

    overflowed: bool

    @property
    def sampled(self) -> TrainableTarget:
        """The model that the chains are to follow."""

    def keep_model_in(self, zeros_like: Callable[[Array], Array]) -> None:
        """Offer the memory for the largest array of `sampled`, if each update writes over that."""

    def begin(self, step: int) -> None:
        """Get ready for a step's data term, which needs no chains."""

    def during_sweeps(self, step: int) -> None:
        """Use the time of a step's sweeps. If they are remote, it comes before every `ascend`."""

    def minibatch(self, step: int, count: int) -> Array:
        """The visible units of `count` rows of a step's minibatch."""

    def rows_to_share(self, step: int) -> Array | None:
        """The visible units of a step's whole minibatch, if the workers are to sum its term."""

    def ascend(
        self, step: int, chains: Sequence[WeightedChains], sums: Sequence[GradientSums]
    ) -> None:
        """Move the parameters along the data term plus the statistics of `chains`, plus `sums`."""

    def report(self, end_of_epoch: bool) -> LearnerReport:
        """A copy of what it remembers."""
