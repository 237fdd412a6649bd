"""`similarity_weights`, and the options that weigh rows."""

from __future__ import annotations

import logging
import numbers
import os
import warnings
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..data import Data
from ..data.readers import as_data
from ..engine.progress import Progress, notices
from ..errors import InputError
from ..kernels.jit import Array
from ..learning.similarity import count_neighbours
from ..runtime.placement import Placement
from ..storage.files import DAMAGE, PathLike

_LONG = 10**11  # comparisons of two values: a few seconds


def similarity_weights(
    data: Data | ArrayLike | PathLike,
    *,
    identity: float = 0.8,
    n_workers: int | None = None,
    progress: bool = True,
) -> Array:
    """(rows,): 1 / the number of rows that share at least `identity` of each row's values.

    A row counts itself, and a gap is a value like any other. The weights' sum is the effective
    number of sequences. Weights that the data already has are multiplied in. The time grows with
    the square of the number of distinct rows.
    """
    identity = checked_identity("identity", identity)
    threads = Placement(n_workers=n_workers).local_threads()
    with notices(progress):
        data = as_data(data)
        bar = Progress(
            "Comparing rows", 0, 100, shown=progress and len(data) ** 2 * data.n_units > _LONG
        )
        with closing(bar):
            counts = count_neighbours(
                data, identity, threads, lambda x: bar.update(int(100 * x), "")
            )
    return (1.0 if data.weights is None else data.weights) / np.maximum(counts, 1)


def checked_identity(name: str, value: Any) -> float:
    """A share of the units, above 0 and up to 1."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 < float(value) <= 1:
        raise InputError(
            f"{name}={value!r} is not valid; give the share of values that two similar rows have "
            f"in common, above 0 and up to 1, such as {name}=0.8"
        )
    return float(value)


def weighted(data: Data, row_weights: Any, reweight: float | None, *, progress: bool) -> Data:
    """`data` with the weights that the options of `train` give it."""
    if row_weights is not None:
        if data.weights is not None:
            raise InputError(
                "the data already has weights, from weight_column; leave row_weights out"
            )
        is_path = isinstance(row_weights, str | os.PathLike)
        data = data.with_weights(_read_weights(row_weights) if is_path else row_weights)
    if reweight is not None:
        weights = similarity_weights(data, identity=reweight, progress=progress)
        logging.getLogger("distributed_mt").info(
            "After reweighting, the %s rows weigh %s.", f"{len(data):,}", f"{weights.sum():,.1f}"
        )
        data = data.with_weights(weights)
    return data


def _read_weights(path: PathLike) -> Array:
    try:
        if os.fspath(path).endswith(".npy"):
            return np.load(path, allow_pickle=False)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # an empty file is refused for its length
            return np.loadtxt(path, ndmin=1, encoding="utf-8-sig")
    except DAMAGE as error:
        raise InputError(
            f"cannot read row_weights from {path} ({error}); give a .npy file, or text with one "
            "number on each line and no header"
        ) from error
