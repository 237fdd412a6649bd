"""The options of `resume`."""

# ruff: noqa: RUF009 (`option` and `same_as` return a dataclass field)

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .common import OutputOptions, PlacementOptions, ProgressOptions
from .declaring import Options, checked_when_read, option, same_as
from .sampling import DrawOptions
from .training import TrainOptions


@dataclass(frozen=True, kw_only=True)
class StoredRunOptions(Options):
    """What may be changed in a stored run, and what its folder may be unable to supply."""

    epochs: int | None = same_as(
        TrainOptions, "epochs", default=None,
        help="A new total, to extend training. The learning rate then follows the new total",
    )  # fmt: skip
    n_draws: int | None = same_as(
        DrawOptions, "n_draws", default=None, help="A new total, to extend sampling"
    )
    data: Any = option(
        None, checked_when_read,
        "The same training data, if it did not come from a file or has moved",
    )  # fmt: skip
    validation: Any = option(
        None, checked_when_read,
        "The same validation data, if it did not come from a file or has moved",
    )  # fmt: skip
    model: Any = option(
        None, checked_when_read,
        "The same sampled model, if it is a `CustomModel` or the folder's copy is lost",
        metavar="MODEL",
    )  # fmt: skip
    callback: Any = same_as(TrainOptions, "callback")
    checkpoint_every: float | None = same_as(
        OutputOptions, "checkpoint_every", default=None, when_left_out="as before"
    )


@dataclass(frozen=True, kw_only=True)
class ResumeOptions(ProgressOptions, PlacementOptions, StoredRunOptions):
    """The options of `resume`."""
