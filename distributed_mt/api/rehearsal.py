"""What `train` makes of some options, found out before the real run."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np

from .. import checks
from ..errors import DivergenceError
from ..learning.settings import TrainSettings
from ..results.run import Epoch
from .training import train

OPTIONS = inspect.signature(train).parameters


def rehearsed(n_rows: int, *, validated: bool = False, **options: Any) -> TrainSettings:
    """The settings for `n_rows` of data, from a step or two of the smallest model that there is.

    `options` say how chains move and how the model learns. It raises what `train` would for them.
    """
    batch_size = options.get("batch_size", OPTIONS["batch_size"].default)
    one_batch = max(2, checks.whole_number("batch_size", batch_size))  # with both values in it
    rows = np.arange(min(n_rows, one_batch))[:, None] % 2
    try:
        return train(
            rows, n_hidden=1, validation=rows if validated else None, callback=_stop,
            n_workers=1, progress=False, **options,
        ).settings  # fmt: skip
    except DivergenceError as error:  # which says little about the real model
        return error.run.settings


def _stop(_: Epoch) -> None:
    raise StopIteration
