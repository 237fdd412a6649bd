"""All that the parameter server knows about the parameters that it updates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ..kernels.jit import Array
from ..models.target import TrainableTarget, WeightedChains
from .monitor import Fit
from .optimiser import OptimiserState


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

    def begin(self, step: int) -> None:
        """Start on a step's data term, which needs no chains."""

    def minibatch(self, step: int, count: int) -> Array:
        """The visible units of `count` rows of a step's minibatch."""

    def gradient(self, chains: Sequence[WeightedChains]) -> Any:
        """The step's `GradientSums` over its minibatch and `chains`. More may be added to them."""

    def ascend(self, step: int) -> None:
        """Move the parameters along those sums."""

    def report(self, end_of_epoch: bool) -> LearnerReport:
        """A copy of what it remembers."""
