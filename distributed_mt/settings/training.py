"""The settings of a training run."""

from __future__ import annotations

from dataclasses import dataclass

from .chains import ChainSettings


@dataclass(frozen=True, kw_only=True)
class TrainSettings(ChainSettings):
    """The resolved settings of a training run. The defaults are what version 1 did."""

    n_hidden: int
    epochs: int
    batch_size: int
    learning_rate: float
    momentum: float
    weight_decay: float
    l1: float = 0.0
    reweight: float | None = None
    optimiser: str = "sgd"
    centred: bool = False
    schedule: str = "linear"
    average: float = 0.0
    keep_best: bool = False
    finds_beta_min: bool = False
    fast_learning_rate: float | None = None

    def steps_per_epoch(self, n_rows: int) -> int:
        """The number of minibatches, of which the last may be short."""
        return -(-n_rows // self.batch_size)

    def l1_in(self, epoch: int) -> float:
        """The L1 penalty of an epoch: none for the first fifth of them, and all from half way.

        Under the whole penalty, weights that start small would never leave zero.
        """
        return self.l1 * min(1.0, max(0.0, ((epoch + 1) / self.epochs - 0.2) / 0.3))

    def rate_in(self, epoch: int) -> float:
        """The learning rate of an epoch counted from 0. The paper's falls linearly."""
        return self.learning_rate * (1 if self.schedule == "constant" else 1 - epoch / self.epochs)

    def averages_in(self, epoch: int) -> bool:
        """Whether an epoch is among the last, whose parameters are averaged."""
        return epoch >= self.epochs - round(self.average * self.epochs)
